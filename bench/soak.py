"""Eight clients on a year's memory with all features on: errors, and whether anything grows. Linux only.

    python -m bench.soak [MINUTES [FOLDER]]

Ten minutes by default. Building the year takes half an hour; FOLDER keeps it, and the soak works on a copy.
"""

import asyncio
import base64
import random
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress

import psutil

from bench import large, sets
from bench.common import cpu_seconds, data_folder, processes, pss_megabytes, report, spread
from bench.writers import Writer, picture, sentence
from tests.support.daemon import call

HTTP_CLIENTS, MCP_CLIENTS = 4, (("http", "auto"), ("http", "legacy"), ("stdio", "auto"), ("stdio", "legacy"))
MEAN_PAUSE_SECONDS, SAMPLE_SECONDS, PARTS = 1.0, 5, 5
START = f"{large.START:%Y-%m-%d}"
# How far the median of the last fifth may stand above that of the second; the first is for warming up.
SLACK = {"PSS, MB": 25, "descriptors": 8, "threads": 4, "processes": 0, "write-ahead log, MB": 8}
BUDGETS = {"PSS, MB": 750, "PSS with the heavy worker, MB": 1500}


class Soak:
    def __init__(self, daemon, minutes):
        self.daemon = daemon
        self.questions = [asked.text for asked in sets.locomo()[1]]
        self.times, self.errors, self.samples = defaultdict(list), Counter(), defaultdict(list)
        self._end = time.monotonic() + minutes * 60

    async def run(self):
        await asyncio.gather(
            *(self._over_http(number) for number in range(HTTP_CLIENTS)),
            *(self._over_mcp(*way) for way in MCP_CLIENTS),
            self._back_up(),
            self._sample(),
        )

    async def _repeat(self, chance, step):
        """`step` gives the name of a call, and the call."""
        while time.monotonic() < self._end:
            await self._time(*step())
            await asyncio.sleep(chance.expovariate(1 / MEAN_PAUSE_SECONDS))

    async def _time(self, name, pending):
        began = time.monotonic()
        try:
            await pending
        except Exception as error:  # noqa: BLE001 - counted, and the soak goes on
            self.errors[f"{name}: {error!r:.200}"] += 1
        self.times[name].append(time.monotonic() - began)

    async def _back_up(self):
        def download():
            with self.daemon.http.stream("GET", "/api/backup") as response:
                assert sum(map(len, response.raise_for_status().iter_raw()))

        await asyncio.sleep((self._end - time.monotonic()) * 0.45)
        await self._time("a backup", asyncio.to_thread(download))

    async def _over_http(self, number):
        writer = Writer(number)
        chance, http = writer.chance, self.daemon.http

        def ask(method, path, given):
            response = http.request(method, path, **{"params" if method == "GET" else "json": given})
            assert response.status_code == 200, f"{response.status_code} {response.text[:200]}"

        def step():
            if chance.random() < 0.35:
                write = writer.choose()
                return f"write: {write.kind}", asyncio.to_thread(writer.write, http, write)
            name, *request = chance.choice(self._requests(chance))
            return name, asyncio.to_thread(ask, *request)

        await self._repeat(chance, step)

    def _requests(self, chance):
        question, project = chance.choice(self.questions), f"project-{chance.randrange(large.PROJECTS)}"
        window = {"session": f"window-{chance.randrange(200)}", "project": {"key": project, "name": project}}
        room = {"temperature_c": chance.uniform(19, 22), "humidity_pct": 45}
        return [
            ("search", "GET", "/api/search", {"q": question}),
            ("search in a project", "GET", "/api/search", {"q": question, "project": project}),
            ("search in a month", "GET", "/api/search", {"q": question, "at": f"2025-{chance.randint(1, 10):02}"}),
            ("search by keyword", "GET", "/api/search", {"q": question, "mode": "metadata"}),
            ("search for the last picture", "GET", "/api/search", {"q": "When did you last see a dog?"}),
            ("status", "GET", "/api/status", {}),
            ("projects", "GET", "/api/projects", {}),
            ("climate of the year", "GET", "/api/climate", {"from": START}),
            ("timeline of the year", "GET", "/api/timeline", {"from": START}),
            ("viewer's stream", "GET", "/api/stream", {"limit": 50}),
            ("viewer's feed, one second", "GET", "/api/live", {}),
            ("start context", "POST", "/api/conversations/context", window),
            ("recall for a prompt", "POST", "/api/conversations/recall", window | {"prompt": question}),
            ("a reading", "POST", "/sim/climate", room),
        ]

    async def _over_mcp(self, transport, mode):
        chance, seen = random.Random(f"{transport} {mode}"), []
        async with self.daemon.client(transport, mode) as client:

            async def use(tool, arguments):
                text = await call(client, tool, **arguments)
                if tool == "search":
                    seen[:] = re.findall(r"\b(?:message|image)_[0-9a-f]{12}", text)[:3] or seen

            def step():
                tool, arguments = chance.choice(self._tools(chance, seen))
                return f"tool: {tool}", use(tool, arguments)

            await self._repeat(chance, step)

    def _tools(self, chance, seen):
        tools = [
            *[("search", {"query": chance.choice(self.questions)})] * 4,
            *[("remember", {"text": sentence(chance)})] * 2,
            ("working_memory", {"project": "project-1", "replace": sentence(chance)}),
            ("climate", {"since": chance.choice([START, "yesterday"])}),
            ("wait_for_event", {"timeout_seconds": 0}),
            ("status", {}),
            ("sense", {}),
            ("wag", {}),
            ("set_mood", {"mood": "happy"}),
            *([("get", {"ids": seen}), ("timeline", {"id": seen[0]}), ("trace", {"from_id": seen[0]})] if seen else []),
        ]
        rare = [
            ("look", {}),
            ("speak", {"text": "Hello", "interrupt": True}),
            ("ingest", {"filename": "drawing.jpg", "data": base64.b64encode(picture(chance)).decode()}),
        ]
        return rare if chance.random() < 0.04 else tools

    async def _sample(self):
        while time.monotonic() < self._end:
            with suppress(psutil.Error):  # A worker has just ended.
                for name, value in (await asyncio.to_thread(self._measure)).items():
                    self.samples[name].append(value)
            await asyncio.sleep(SAMPLE_SECONDS)

    def _measure(self):
        """The heavy worker comes and goes, and so counts only where it is named."""
        everyone = processes(self.daemon)
        lasting = [process for process in everyone if process.cmdline()[-1:] != ["heavy"]]
        return {
            "PSS, MB": pss_megabytes(self.daemon, lasting),
            "PSS with the heavy worker, MB": pss_megabytes(self.daemon, everyone),
            "descriptors": sum(process.num_fds() for process in lasting),
            "threads": sum(process.num_threads() for process in lasting),
            "processes": len(lasting),
            "write-ahead log, MB": (self.daemon.home / "metadata.db-wal").stat().st_size / 1e6,
            "jobs waiting": self.daemon.get("/api/status")["pending"],
        }


def medians(values):
    size = len(values) / PARTS
    return [statistics.median(values[round(part * size) : round((part + 1) * size)]) for part in range(PARTS)]


def excesses(samples):
    for name, slack in SLACK.items():
        if (parts := medians(samples[name]))[-1] > parts[1] + slack:
            yield f"{name} grew from {parts[1]:.0f} to {parts[-1]:.0f}"
    for name, budget in BUDGETS.items():
        if max(samples[name]) > budget:
            yield f"{name} reached {max(samples[name]):.0f}, over {budget}"


def main(minutes=10, kept=None):
    with large.year_daemon(kept, "--camera-source", str(data_folder("photos") / "images")) as daemon:
        status = daemon.get("/api/status")
        report("memories, readings", f"{sum(status['counts'].values()):,}, {status['readings']:,}")
        report("from start to the first answered call", daemon.start_up)
        soak, cpu = Soak(daemon, float(minutes)), cpu_seconds(daemon)
        asyncio.run(soak.run())
        report("calls, and CPU time", f"{sum(map(len, soak.times.values())):,} in {cpu_seconds(daemon) - cpu:.0f} s")
        for name, times in sorted(soak.times.items()):
            report(f"  {name} ({len(times)})", spread(times))
        for name, values in soak.samples.items():
            parts = " ".join(f"{median:.0f}" for median in medians(values))
            report(f"{name}: median of each fifth", f"{parts}; most {max(values):.0f}")
        faults = [f"{count} times {error}" for error, count in soak.errors.items()]
        faults += [*excesses(soak.samples), *daemon.get("/api/status")["problems"]]
        faults += re.findall(r"Traceback.*?\n(\S.*?)\n", daemon.log.read_text(), re.DOTALL)
    report("faults", "\n".join([str(len(faults)), *faults]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
