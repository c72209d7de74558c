"""A reindex, and the index on a Chroma server, with a large memory.

    python -m bench.growing FOLDER/100k

That is a memory which `bench.scale` has kept; a copy of it is used. Times are elapsed, unless they say CPU.
"""

import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench import sets
from bench.common import cpu_seconds, fresh_daemon, pss_megabytes, report, spread
from bench.scale import median_ms
from memory.vectors.chroma.backend import progress
from memory.vectors.chroma.sync import WORTH_A_WRITE
from tests.support.chroma import ChromaRun
from tests.support.waiting import until

QUESTIONS = 40
PATIENCE_SECONDS = 3600


def timed(action, *arguments):
    began = time.monotonic()
    action(*arguments)
    return time.monotonic() - began


def top_ten(daemon, questions):
    return [[hit["id"] for hit in daemon.search(text, limit=10)] for text in questions]


def compare(name, before, after):
    same = sum(old == new for old, new in zip(before, after, strict=True))
    shared = sum(len(set(old) & set(new)) for old, new in zip(before, after, strict=True)) / sum(map(len, before))
    report(name, f"{same} of {len(before)} lists the same; {shared:.1%} of the hits")


def is_filled(daemon):
    """But for a trickle, which is saved up for minutes."""
    with closing(sqlite3.connect(daemon.home / "metadata.db")) as db:
        held = progress(db)
        unsent = Counter(
            model for key, model in db.execute("SELECT id, model FROM vectors") if key > held.get(model, 0)
        )
    return max(unsent.values(), default=0) < WORTH_A_WRITE


def problems(daemon):
    return " ".join(daemon.get("/api/status")["problems"])


def write(daemon):
    """An event that is like all the others, so that it changes no answer."""
    daemon.post("/api/memories", {"type": "touch", "description": "A tap"})


def at_rest(daemon, questions):
    answers = top_ten(daemon, questions)
    report("  search over text, CPU", median_ms(daemon, questions, type="message"))
    report("  any search", spread([timed(daemon.search, text) for text in questions]))
    report("  all processes (PSS)", f"{pss_megabytes(daemon):.0f} MB")
    return answers


def reindex(daemon, questions, before):
    cpu = cpu_seconds(daemon)
    seconds = timed(lambda: daemon.http.post("/api/reindex", timeout=PATIENCE_SECONDS).raise_for_status())
    report("A reindex", f"{seconds:.0f} s; {cpu_seconds(daemon) - cpu:.0f} CPU s")
    compare("  answers afterwards", before, top_ten(daemon, questions))
    writes, searches = [], []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(daemon.http.post, "/api/reindex", timeout=PATIENCE_SECONDS)

        def search():
            while not running.done():
                searches.append(timed(daemon.search, questions[len(searches) % len(questions)]))
                time.sleep(1)

        searching = pool.submit(search)
        while not running.done():
            writes.append(timed(write, daemon))
            time.sleep(0.1)
        searching.result()
        running.result().raise_for_status()
    report("  writes during another", spread(writes))
    report("  searches during it", spread(searches))


def kill_a_reindex(daemon, questions, before):
    for seconds in (0.5, 2, 6, 30):
        with ThreadPoolExecutor() as pool:
            pool.submit(daemon.http.post, "/api/reindex", timeout=PATIENCE_SECONDS)
            time.sleep(seconds)
            daemon.kill()
        daemon.start()
        compare(f"  answers after a SIGKILL {seconds} s into one", before, top_ten(daemon, questions))
    report(
        "  what the next one has to repair",
        daemon.http.post("/api/reindex", timeout=PATIENCE_SECONDS).json()["repaired"],
    )


def outage(daemon, questions, name, begin, end):
    begin()
    first, *rest = [timed(daemon.search, text) for text in questions[:15]]
    report(f"  {name}: the first search; later ones", f"{first * 1000:.0f} ms; {spread(rest)}")
    report(f"  {name}: writes", spread([timed(write, daemon) for _ in range(50)]))
    assert "cannot be used" in problems(daemon)
    end()
    report(f"  {name}: in use again after", f"{timed(until, lambda: not problems(daemon), 300):.0f} s")


def main(kept):
    questions = [asked.text for asked in sets.locomo()[1]][::15][:QUESTIONS]
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
        shutil.copytree(Path(kept) / "home", Path(scratch) / "home")
        with fresh_daemon("--body", "none", folder=scratch) as daemon:
            write(daemon)
            until(lambda: is_filled(daemon), PATIENCE_SECONDS)
            time.sleep(20)
            report(
                "With the index in the data folder", f"{sum(daemon.get('/api/status')['counts'].values()):,} memories"
            )
            before = at_rest(daemon, questions)
            reindex(daemon, questions, before)
            kill_a_reindex(daemon, questions, before)

        server = ChromaRun(Path(scratch) / "server").start()
        try:
            with fresh_daemon("--body", "none", folder=scratch, ENGRAM_INDEX__URL=server.url) as daemon:
                began = time.monotonic()
                while (daemon.home / "chroma").exists() or not is_filled(daemon):
                    time.sleep(1)
                report("On a server, filled in", f"{time.monotonic() - began:.0f} s; {cpu_seconds(daemon):.0f} CPU s")
                compare("  answers there", before, at_rest(daemon, questions))
                send = server.process.send_signal
                outage(daemon, questions, "frozen", lambda: send(signal.SIGSTOP), lambda: send(signal.SIGCONT))
                outage(daemon, questions, "killed", server.kill, server.start)
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
