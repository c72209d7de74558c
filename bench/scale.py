"""The cost of a search and of a write at 100,000 memories, beside MemPalace if PEER_PYTHON is set.

    python -m bench.scale FOLDER [THOUSANDS]

Times are CPU time of the daemon and its workers together. A message is stored and indexed before every search, and
the two programs take turns, so that both meet the same load. FOLDER keeps both programs' memories between runs.
"""

import sqlite3
import statistics
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np

from bench import large, peer, sets
from bench.common import data_folder, fresh_daemon, json_lines, processes, pss_megabytes, report, wait_for_the_queue
from memory.models.loaded import IDLE_SECONDS
from memory.vectors.vector_table import matrix
from tests.support.waiting import until

QUESTIONS, WRITES = 100, 500
PROJECT = "project-3"
SEARCHES = {
    "no filter": lambda _: {},
    "--type message": lambda _: {"type": "message"},
    "--project": lambda _: {"project": PROJECT},
    "--project, another each time": lambda number: {"project": f"project-{number % large.PROJECTS}"},
}


def cpu_clock(daemon):
    """Reads the processes' own clocks, which are finer than the ticks in /proc."""
    clocks = [(~process.pid << 3) | 2 for process in processes(daemon)]
    return lambda: sum(map(time.clock_gettime, clocks))


def search_cost(daemon, text, **filters):
    clock = cpu_clock(daemon)
    before = clock()
    assert daemon.search(text, **filters)
    return clock() - before


def median_ms(daemon, questions, **filters):
    return f"{statistics.median(search_cost(daemon, text, **filters) for text in questions) * 1000:.0f} ms"


def compare(daemon, db, call_peer, questions, filters_for):
    """Engram's cost for each question, and the peer's with its faster strategy."""
    ours, theirs = [], []
    for number, text in enumerate(questions):
        filters = filters_for(number)
        message = {"type": "message", "description": f"Parcel {time.time()} came", "session": "parcels"}
        message |= {"project": filters.get("project", PROJECT), "timestamp": large.START.isoformat()}
        daemon.post("/api/memories", message)
        until(lambda: not db.execute("SELECT 1 FROM jobs WHERE kind = 'text'").fetchall())
        ours.append(search_cost(daemon, text, **filters))
        if call_peer:
            call_peer("add", message)
            theirs.append(call_peer("search", text, filters.get("project"), "vector")["cpu"])
    return ours, theirs


def in_ms(costs):
    return f"median {statistics.median(costs) * 1000:.1f} ms, mean {statistics.mean(costs) * 1000:.1f} ms"


def measure_searches(daemon, db, call_peer):
    questions = [asked.text for asked in sets.locomo()[1]][::15][:QUESTIONS]
    compare(daemon, db, call_peer, ["a dog on a beach", *questions[:5]], SEARCHES["no filter"])
    for name, filters_for in SEARCHES.items():
        ours, theirs = compare(daemon, db, call_peer, questions, filters_for)
        report(f"  search, {name}", in_ms(ours))
        if theirs:
            report("    MemPalace", f"{in_ms(theirs)}; ratio {statistics.median(ours) / statistics.median(theirs):.2f}")
    captions = [photo["captions"][0] for photo in json_lines(data_folder("photos") / "captions.jsonl")[:20]]
    report("  search for a picture, no filter", in_ms(compare(daemon, db, None, captions, SEARCHES["no filter"])[0]))


def measure_writes(daemon):
    clock = cpu_clock(daemon)
    before = clock()
    for _ in range(WRITES):
        daemon.post("/api/memories", {"description": f"Parcel {time.time()} came", "session": "parcels"})
    wait_for_the_queue(daemon)
    time.sleep(5)
    report("  a write, indexing included", f"{(clock() - before) / WRITES * 1000:.1f} ms")


def running_peer(folder, db, share):
    if not peer.PYTHON:
        return nullcontext()
    records = large.texts()[: int(large.TEXTS * share)]
    known = dict(
        db.execute("SELECT ref, data FROM records JOIN placements ON record = seq JOIN vectors USING (passage)")
    )
    np.save(folder / "vectors.npy", matrix(known[record["ref"]] for record in records))
    return peer.running(records, folder / "vectors.npy", folder / "palace")


def main(kept, thousands=100):
    folder, share = Path(kept).absolute() / f"{thousands}k", int(thousands) / 100
    large.grow(folder / "home", share)
    with (
        fresh_daemon("--body", "sim", folder=folder, detectors=True) as daemon,
        closing(sqlite3.connect(folder / "home" / "metadata.db")) as db,
    ):
        report("memories", f"{sum(daemon.get('/api/status')['counts'].values()):,}")
        until(lambda: any(child.cmdline()[-1] == "index" for child in daemon.children()))
        daemon.post("/api/look")
        time.sleep(15)
        with running_peer(folder, db, share) as call_peer:
            measure_searches(daemon, db, call_peer)
        measure_writes(daemon)
        daemon.post("/api/look")
        wait_for_the_queue(daemon)
        report("  all processes (PSS), with every model loaded", f"{pss_megabytes(daemon):.0f} MB")
        time.sleep(2 * IDLE_SECONDS + 5)
        report("  the same at rest", f"{pss_megabytes(daemon):.0f} MB")
        parcels = db.execute("SELECT id FROM records WHERE session = 'parcels'")
        daemon.post("/api/forget", {"ids": [memory_id for (memory_id,) in parcels]})


if __name__ == "__main__":
    main(*sys.argv[1:])
