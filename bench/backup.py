"""Backing up, restoring and merging a year's memory by the commands, while notes are being stored.

    python -m bench.backup [FOLDER]

FOLDER keeps the large memory between runs, as for bench.soak.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from bench import large
from bench.common import fresh_daemon, pss_megabytes, report, spread
from tests.support.daemon import Daemon
from tests.support.models import MODELS_FOLDER


def timed(name, daemon, *arguments):
    began = time.perf_counter()
    command = [*daemon.command, *map(str, arguments), "--json"]
    facts = json.loads(subprocess.run(command, env=daemon.environment, stdout=subprocess.PIPE, check=True).stdout)
    report(name, f"{time.perf_counter() - began:.1f} s")
    return facts


@contextmanager
def storing_notes(daemon):
    waits, memory, done = [], [], threading.Event()

    def store():
        for number in itertools.takewhile(lambda _: not done.wait(0.2), itertools.count()):
            began = time.perf_counter()
            daemon.post("/api/memories", {"description": f"Stored meanwhile, number {number}"})
            waits.append(time.perf_counter() - began)
            if number % 10 == 0:
                memory.append(pss_megabytes(daemon))

    (thread := threading.Thread(target=store)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    report("  storing a note meanwhile", spread(waits))
    report("  all processes (PSS), at most", f"{max(memory):.0f} MB")


def main():
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as name:
        scratch = Path(name)
        kept, archive = sys.argv[1] if sys.argv[1:] else None, scratch / "backup.tar"
        with large.year_daemon(kept) as daemon, storing_notes(daemon):
            saved = timed("backup, verified", daemon, "backup", archive)
        report("  the archive", f"{saved['memories']:,} memories, {saved['bytes'] / 1e6:.0f} MB")
        restored = timed("restore", Daemon(scratch / "restored", MODELS_FOLDER), "restore", archive)
        assert restored["memories"] == saved["memories"]
        with fresh_daemon("--body", "none") as daemon:
            for title, outcome in (("merge into an empty memory", "added"), ("the same merge again", "known")):
                with storing_notes(daemon):
                    assert timed(title, daemon, "restore", archive, "--merge")[outcome] == saved["memories"]


if __name__ == "__main__":
    main()
