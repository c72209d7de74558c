"""The cost of a write and of a search at 10,000 and 100,000 memories, beside MemPalace if PEER_PYTHON is set.

    python -m bench.scale FOLDER

Times are CPU time of the daemon and its workers together. FOLDER keeps both memories between runs.
"""

import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from bench import large, peer, sets
from bench.common import fresh_daemon, processes, pss_megabytes, report, wait_for_the_queue
from memory.vectors.vector_table import matrix
from tests.support.waiting import until

QUESTIONS, WRITES = 100, 500


def cpu_clock(daemon):
    """Reads the processes' own clocks, which are finer than the ticks in /proc."""
    clocks = [(~process.pid << 3) | 2 for process in processes(daemon)]
    return lambda: sum(map(time.clock_gettime, clocks))


def median_ms(daemon, questions, rotating=False, **filters):
    clock, costs = cpu_clock(daemon), []
    for number, text in enumerate(questions):
        filters |= {"project": f"project-{number % large.PROJECTS}"} if rotating else {}
        before = clock()
        assert daemon.search(text, **filters)
        costs.append(clock() - before)
    return f"{statistics.median(costs) * 1000:.0f} ms"


def measure(folder, questions):
    with fresh_daemon("--body", "sim", folder=folder) as daemon:
        report("memories", f"{sum(daemon.get('/api/status')['counts'].values()):,}")
        until(lambda: any(child.cmdline()[-1] == "index" for child in daemon.children()))
        daemon.post("/api/look")
        time.sleep(15)
        median_ms(daemon, questions[:5])
        report("  search over text", median_ms(daemon, questions, type="message"))
        report("  the same within a project", median_ms(daemon, questions, project="project-3"))
        report("  the same, in another project each time", median_ms(daemon, questions, rotating=True))
        report("  search over text and pictures", median_ms(daemon, questions))

        clock = cpu_clock(daemon)
        before = clock()
        notes = [
            daemon.post("/api/memories", {"description": f"Parcel {time.time()} came"})["ids"][0] for _ in range(WRITES)
        ]
        wait_for_the_queue(daemon)
        time.sleep(5)
        report("  a write, indexing included", f"{(clock() - before) / WRITES * 1000:.1f} ms")
        report("  all processes (PSS)", f"{pss_megabytes(daemon):.0f} MB")
        daemon.post("/api/forget", {"ids": notes})


def measure_peer(folder, questions):
    records = large.texts()
    with closing(sqlite3.connect(folder / "home" / "metadata.db")) as db:
        known = dict(
            db.execute("SELECT ref, data FROM records JOIN placements ON record = seq JOIN vectors USING (passage)")
        )
    np.save(folder / "vectors.npy", matrix(known[record["ref"]] for record in records))
    asked = [(text, project) for project in (None, "project-3") for text in questions]
    for strategy, answers in peer.ask(records, asked, folder / "vectors.npy").items():
        halves = (answers[: len(questions)], answers[len(questions) :])
        medians = [f"{statistics.median(answer['cpu'] for answer in half) * 1000:.0f} ms" for half in halves]
        report(f"MemPalace, {strategy}: plain / within a project", " / ".join(medians))


def main(kept):
    small, full = Path(kept).absolute() / "10k", Path(kept).absolute() / "100k"
    large.grow(small / "home", 0.1)
    if not full.exists():
        shutil.copytree(small, full)
    large.grow(full / "home", 1)
    questions = [asked.text for asked in sets.locomo()[1]][::15][:QUESTIONS]
    measure(small, questions)
    measure(full, questions)
    if peer.PYTHON:
        measure_peer(full, questions)


if __name__ == "__main__":
    main(*sys.argv[1:])
