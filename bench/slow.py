"""The main job, with the daemon and its workers held to a twentieth of a core. Linux only, as root.

    python -m bench.slow [STEP...] [--minutes 60] [--share 0.05] [--keep FOLDER]

The steps are first-start, look, search, hook, voice, reminder, wake-word, import, watch and doctor; by default all.
Each run has a daemon and a cgroup of its own, so several can go side by side. `first-start` downloads the models.

This script stands where systemd would, with the unit's limits, and where Claude would, which waits a minute for a tool.
Clients run at full speed, as on a laptop; only the doctor is throttled too. The exit status is 1 if there is a fault.
"""

import argparse
import asyncio
import json
import re
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import psutil

from bench.common import data_folder, report
from bench.throttle import throttled
from memory.store.jobs import OF_A_GLANCE
from tests.support.daemon import ENGRAM, Daemon, call
from tests.support.models import MODELS_FOLDER
from tests.support.sound import RATE, Room, decoded
from tests.support.waiting import until
from tests.support.window import Window

UNIT = (Path(__file__).parents[1] / "systemd/engram.service").read_text(encoding="utf-8")
START_LIMIT, STOP_LIMIT, WATCHDOG_LIMIT = (
    int(re.search(rf"(?m)^{name}=(\d+)$", UNIT)[1]) for name in ("TimeoutStartSec", "TimeoutStopSec", "WatchdogSec")
)
TOOL_LIMIT, HOOK_LIMIT, QUEUE_LIMIT = 60, 15, 3 * 3600
FILES = ("text.pdf", "handbook.docx", "phone.jpg", "scanned.pdf", "screenshot-app.png", "jfk.flac")
CONVERSATIONS = 20
NOTE = "The spare key is with the neighbours at number 12"
STEP_SETTINGS = {"watch": {"ENGRAM_WATCH__ENABLED": "true"}, "wake-word": {"ENGRAM_HEARING__WAKE_WORD": "alexa"}}


class Supervisor:
    """Takes what the daemon tells systemd, and notes each worker that it starts."""

    def __init__(self, folder, throttle):
        self.environment = {"NOTIFY_SOCKET": str(folder / "notify"), "WATCHDOG_USEC": f"{WATCHDOG_LIMIT}000000"}
        self.workers, self.longest_silence, self.fed_at = {}, 0, None
        self._throttle = throttle
        self._channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._channel.bind(self.environment["NOTIFY_SOCKET"])
        self._channel.settimeout(0.5)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self):
        while True:
            with suppress(TimeoutError):
                message = self._channel.recv(4096)
                if b"READY=1" in message or (self.fed_at and b"WATCHDOG=1" in message):
                    self.fed_at = time.monotonic()
                elif b"STOPPING=1" in message:
                    self.fed_at = None
            if fed_at := self.fed_at:
                self.longest_silence = max(self.longest_silence, time.monotonic() - fed_at)
            with suppress(psutil.Error, OSError):
                for pid in set(self._throttle.pids()) - self.workers.keys():
                    if "_child.py" in " ".join(command := psutil.Process(pid).cmdline()):
                        self.workers[pid] = command[-1]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posted.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response_only(204)
        self.end_headers()


class SlowRun:
    def __init__(self, folder, throttle, room, options):
        self.folder, self.throttle, self.room, self.options = folder, throttle, room, options
        self.supervisor = Supervisor(folder, throttle)
        self.models = folder / "models" if "first-start" in options.steps else MODELS_FOLDER
        self.faults, self.daemon, self.settings = [], None, None
        self.webhook = HTTPServer(("127.0.0.1", 0), Webhook)
        self.webhook.posted = []
        threading.Thread(target=self.webhook.serve_forever, daemon=True).start()

    def expect(self, holds, fault):
        if not holds:
            self.faults.append(fault)
            print(f"  FAULT: {fault}", flush=True)

    @contextmanager
    def timed(self, name, limit=float("inf")):
        began = time.monotonic()
        yield
        seconds = time.monotonic() - began
        report(f"  {name}", f"{seconds:.1f} s")
        self.expect(seconds <= limit, f"{name} took {seconds:.0f} s, over {limit}")

    def start(self, settings):
        if settings == self.settings:
            return
        self.stop()
        camera = ["--body", "sim", "--camera-source", str(data_folder("photos") / "images")]
        environment = self.room.environment | self.supervisor.environment | settings
        environment["ENGRAM_OUTREACH__WEBHOOK_URL"] = f"http://127.0.0.1:{self.webhook.server_port}/"
        command = [*self.throttle.prefix, *self.room.command]
        self.daemon = Daemon(self.folder / "home", self.models, *camera, command=command, detectors=True, **environment)
        with self.timed("start", START_LIMIT):
            self.daemon.start(3 * START_LIMIT)
            until(lambda: self.supervisor.fed_at, what="the daemon to tell systemd that it is ready")
        self.settings, self.window = settings, Window(self.folder, self.daemon.url, self.daemon.token)

    def stop(self):
        if self.daemon and self.daemon.process.poll() is None:
            with self.timed("stop", STOP_LIMIT):
                self.daemon.process.terminate()
                self.daemon.process.wait(10 * STOP_LIMIT)

    def tool(self, label, name, **arguments):
        async def use():
            async with self.daemon.client() as client:
                with self.timed(label, TOOL_LIMIT):
                    return await call(client, name, **arguments)

        text = asyncio.run(use())
        with (self.folder / "answers.log").open("a", encoding="utf-8") as answers:
            print(f"{label}: {text}\n", file=answers)
        return text

    def laptop(self, *arguments):
        with self.timed(f"engram {arguments[0]}"):
            client = Daemon(self.window.home, self.models, **self.window.environment)
            done = client.run(*map(str, arguments), "--json", seconds=QUEUE_LIMIT)
        assert done.returncode == 0, done.stdout[-500:] + done.stderr
        return json.loads(done.stdout)

    def wait_for(self, name, condition):
        """Asks seldom, since each answer takes from the daemon's share."""
        with self.timed(name):
            limit = time.monotonic() + QUEUE_LIMIT
            while not condition(self.daemon.get("/api/status")):
                assert time.monotonic() < limit, f"still waiting for {name}"
                time.sleep(10)

    def settle(self, name):
        self.wait_for(name, lambda status: not status["pending"])

    def first_start(self):
        self.tool("remember, with no model yet", "remember", text="The boiler was serviced in March")
        found = self.tool("search, with no model yet", "search", query="boiler")
        self.expect("serviced" in found and "only keywords" in found, f"no word of the missing model: {found}")
        self.tool("look, with no model yet", "look")
        self.settle("until the models are prepared and that look is examined")
        self.expect(self.daemon.search("heating repair")[:1], "nothing is found by meaning after the first start")

    def look(self):
        for turn in ("first", "second"):
            self.tool(f"{turn} look", "look")
        self.tool("search straight after a look", "search", query="Did you see a bear?")
        self.settle("until both are examined")

    def search(self):
        self.tool("remember", "remember", text=NOTE)
        self.settle("until it is indexed")
        for turn in ("first", "second"):
            found = self.tool(f"{turn} search for a note", "search", query="How do I get in if I am locked out?")
        self.expect(NOTE in found, f"the note is not found by its meaning: {found}")
        for turn in ("first", "second"):
            found = self.tool(f"{turn} search for a picture", "search", query="a photo of a living room")
        self.expect("look" not in self.options.steps or "image_" in found, f"the look is not found: {found}")
        self.tool("search for a rare thing", "search", query="Where is my theodolite?")

    def hook(self):
        self.daemon.post("/api/memories", {"description": "The staging database listens on port 6543"})
        self.settle("until a note is indexed")
        with self.timed("session start", HOOK_LIMIT):
            self.expect(self.window.hook("SessionStart", source="startup"), "a conversation began with no context")
        recalled, waits = 0, []
        for _ in range(10):
            time.sleep(10)
            window = Window(self.folder, self.daemon.url, self.daemon.token)  # A window is told each thing once.
            began = time.monotonic()
            recalled += "6543" in window.prompt("Which port does the staging database listen on?")
            waits.append(time.monotonic() - began)
            window.reply("Let me see.")
            self.window.notices += window.notices
        report("  ten prompts", f"at most {max(waits):.1f} s; {recalled} got the note")
        self.expect(max(waits) < HOOK_LIMIT and recalled, "prompts wait, or get nothing")
        self.expect(not self.window.notices, f"the hooks complained: {set(self.window.notices)}")
        until(lambda: not window.spooled(), 600, what="the spool to empty")
        self.expect(len(self.daemon.search("Let me see", type="message", mode="metadata")), "no reply was captured")

    def tap_twice(self):
        """A real pad's edges carry their own time. Posted ones may arrive too far apart, and are posted again."""

        def is_listening():
            self.room.say(np.zeros(RATE // 2), in_real_time=True)
            return "#00ff50" in self.daemon.get("/api/body")["ring"]

        def is_a_double_tap():
            self.room.clear()
            for _ in range(2):
                threading.Thread(target=self.daemon.post, args=("/sim/touch", {"seconds": 0.05})).start()
                time.sleep(0.4)
            for _ in range(20):
                self.room.clear()
                if is_listening():
                    return True
            return False

        until(is_a_double_tap, 300, what="the ring to show listening")

    def say(self, label, wake_word=()):
        """Plays a person's "set a timer for 3 hours and 10 minutes" in real time."""

        def timers():
            return len(self.daemon.get("/api/reminders")["reminders"])

        before, sound = timers(), np.concatenate([wake_word, decoded(data_folder("speech") / "commands/16.flac")])
        ended = self.room.say(np.trim_zeros(sound, "b"), in_real_time=True)
        report(f"  {label}", f"{self.room.wait_for_answer(1200) - ended:.1f} s")
        self.expect(timers() == before + 1, f"{label}: no timer was set")
        until(lambda: not self.daemon.get("/api/body")["speaking"], 300)

    def voice(self):
        self.tool("speak", "speak", text="Hello")
        until(lambda: not self.daemon.get("/api/body")["speaking"], 300)
        for turn in ("first", "second"):
            self.tap_twice()
            self.say(f"{turn} command, to its answer")

    def reminder(self):
        self.room.clear()
        self.tool("set a reminder", "remind", text="Take the bread out", at="in 20 seconds")
        due = time.time() + 20
        report("  spoken late by", f"{self.room.wait_for_answer(600) - due:.1f} s")
        until(lambda: any(b"bread" in one for one in self.webhook.posted), 600, what="the webhook")
        report("  at the webhook late by", f"{time.time() - due:.1f} s")

    def wake_word(self):
        word = decoded(min((data_folder("speech") / "wake").iterdir()))
        self.room.say(np.zeros(120 * RATE), in_real_time=True)
        self.room.clear()
        self.say("command after the wake word, to its answer", word)

    def import_(self):
        transcripts = sorted(data_folder("coding").glob("projects/*/*.jsonl"))[:CONVERSATIONS]
        stored = self.laptop("import", *transcripts)["stored"]
        files = self.laptop("ingest", *(data_folder("formats") / name for name in FILES))["results"]
        report("  memories and files", f"{stored}, {len(files)}")
        self.tool("look during the import", "look")
        self.tool("search during the import", "search", query="a photo of a kitchen")
        with self.timed("prompt during the import", HOOK_LIMIT):
            self.window.prompt("Which port does the staging database listen on?")
        self.tap_twice()
        self.say("command during the import, to its answer")
        self.settle("until all is read and indexed")
        found = self.tool("search for what was said in a recording", "search", query="ask not what your country")
        self.expect("jfk" in found, f"the recording is not found: {found}")

    def watch(self):
        """Every frame is another photograph, which is the most work that watching can make."""
        self.tool("set a watch", "remind", text="A cat is here", when_seen="a cat")
        began, waiting = time.monotonic(), []
        for minute in range(1, self.options.minutes + 1):
            time.sleep(max(0, began + 60 * minute - time.monotonic()))
            waiting.append((status := self.daemon.get("/api/status"))["pending"])
            if minute == self.options.minutes // 4:
                self.laptop("ingest", data_folder("formats") / "slides.pptx")
            if minute % 10 == 0:
                self.tool(f"look in minute {minute}", "look")
                self.tool(f"search in minute {minute}", "search", query="When did you last see a person?")
                with self.timed(f"prompt in minute {minute}", HOOK_LIMIT):
                    self.window.prompt("Which port does the staging database listen on?")
        report("  pictures kept", status["counts"].get("image", 0))
        report("  jobs waiting, every fifth minute", " ".join(map(str, waiting[4::5])))
        report("  it says", status["notices"])
        # The detectors' queue takes three quarters of an hour to reach its limit.
        sixth = len(waiting) // 6
        self.expect(max(waiting[-sixth:]) <= max(waiting[:-sixth]) + 3, "the queue is still growing")
        with closing(sqlite3.connect(self.daemon.home / "metadata.db")) as db:
            (others,) = db.execute(f"SELECT count(DISTINCT record) FROM jobs WHERE {OF_A_GLANCE} IS NOT 1").fetchone()
        self.expect(others <= 1, f"{others} memories besides watched frames wait, and only the last look should")
        read = self.daemon.search(type="document")
        self.expect(any(hit["filename"] == "slides.pptx" and hit["tags"] for hit in read), "a file waits for ever")

    def doctor(self):
        on_the_pi = Daemon(self.daemon.home, self.models, command=[*self.throttle.prefix, *ENGRAM], detectors=True)
        for option, limit in (((), 600), (("--benchmark",), 135)):
            with self.timed(" ".join(["engram doctor", *option]), limit):
                done = on_the_pi.run("doctor", *option, seconds=1200)
            print(done.stdout)
            self.expect(done.returncode == 0 and "failed:" not in done.stdout, f"the doctor fails: {done.stderr}")

    def run(self):
        for step in self.options.steps:
            print(step, flush=True)
            try:
                self.start(STEP_SETTINGS.get(step, {}))
                STEPS[step](self)
                status = self.daemon.get("/api/status")
                self.expect(not (status["problems"] or status["failed"]), f"problems: {status['problems']}")
            except Exception as error:  # noqa: BLE001 - counted, and the next step is tried
                self.expect(False, f"{step}: {error!r:.600}")
        self.stop()
        silence = self.supervisor.longest_silence
        report("longest that the watchdog went unfed", f"{silence:.0f} s")
        self.expect(silence < WATCHDOG_LIMIT, "systemd would have restarted the daemon")
        report("workers started", dict(Counter(self.supervisor.workers.values())))
        for line in re.findall(r"(?m)^.*(?:WARNING|ERROR|Traceback).*", self.daemon.log.read_text(encoding="utf-8")):
            self.expect(False, f"logged: {line}")
        report("faults", len(self.faults))


STEPS = {
    "first-start": SlowRun.first_start,
    "look": SlowRun.look,
    "search": SlowRun.search,
    "hook": SlowRun.hook,
    "voice": SlowRun.voice,
    "reminder": SlowRun.reminder,
    "wake-word": SlowRun.wake_word,
    "import": SlowRun.import_,
    "watch": SlowRun.watch,
    "doctor": SlowRun.doctor,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", nargs="*", metavar="STEP", default=list(STEPS))
    parser.add_argument("--minutes", type=int, default=60, help="of watching")
    parser.add_argument("--share", type=float, default=0.05, help="of one core")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the memory and the logs")
    options = parser.parse_args()
    if unknown := set(options.steps) - STEPS.keys():
        parser.error(f"there is no step {unknown.pop()}")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(1))  # So that the cgroup is removed.
    with ExitStack() as stack:
        folder = Path(options.keep or stack.enter_context(tempfile.TemporaryDirectory(prefix="engram-"))).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        room = stack.enter_context(closing(Room(folder)))
        run = SlowRun(folder, stack.enter_context(throttled(options.share)), room, options)
        run.run()
    sys.exit(bool(run.faults))


if __name__ == "__main__":
    main()
