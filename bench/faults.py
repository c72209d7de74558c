"""Kills the daemon with SIGKILL at random moments under mixed writes, and checks that nothing is lost. Linux only.

    python -m bench.faults [KILLS [SEED [FOLDER]]]

1,000 kills by default. SIGTERM skips to the final checks. FOLDER, which must be new, keeps the data and the log.
A SIGKILL leaves the kernel's cache alone, so this shows atomicity and recovery, and not that a card honours a sync.
"""

import ctypes
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from bench import audit
from bench.common import report, wait_for_the_queue
from bench.writers import Writer
from tests.support.daemon import Daemon
from tests.support.models import MODELS_FOLDER
from tests.support.waiting import until

WRITERS = 4
# Starting is mostly imports; recovering runs from the opening of the database to the first call.
MOMENTS = {"starting": 1, "recovering": 2, "serving": 7}
MEAN_LIFE_SECONDS, LONGEST_LIFE_SECONDS, RECOVERY_SECONDS = 0.9, 8, 0.1
# The writers pause between writes, so that indexing keeps up, but not in the last moments: the kill lands in a write.
MEAN_PAUSE_SECONDS, FLAT_OUT_SECONDS = 0.5, 0.15
KILLS_BETWEEN_INTEGRITY_CHECKS = 10
DYING_SECONDS = 5
PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def adopting_orphans():
    """Within the block, whatever a killed child leaves becomes a child of this process, however new it is."""
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def survivors(earlier, seconds=DYING_SECONDS):
    """Ends, and names, the descendants that do not die by themselves and are not among the `earlier` ones."""
    deadline = time.monotonic() + seconds
    while orphans := set(psutil.Process().children(recursive=True)) - earlier:
        _, alive = psutil.wait_procs(orphans, timeout=0.02)
        for process in alive if time.monotonic() > deadline else ():
            with suppress(psutil.NoSuchProcess):
                yield f"left behind: {' '.join(process.cmdline())}"
                process.kill()
                process.wait()


class Run:
    def __init__(self, folder, seed, models=MODELS_FOLDER):
        self.home, self.temporary = folder / "home", folder / "tmp"
        self.temporary.mkdir(parents=True)
        self.daemon = Daemon(self.home, models, "--body", "sim", TMPDIR=str(self.temporary))
        self.chance = random.Random(seed)
        self.writers = [Writer(f"{seed} {number}") for number in range(WRITERS)]
        self.faults, self.kills, self.writes, self.cut = {}, Counter(), Counter(), Counter()
        self._start_seconds = 1.0
        self._verified = set()

    def note(self, faults):
        for fault in faults:
            if fault not in self.faults:
                self.faults[fault] = self.kills.total()
                print(f"After kill {self.kills.total()}: {fault}", flush=True)

    def kill_once(self, moment=None):
        moment = moment or self.chance.choices(list(MOMENTS), MOMENTS.values())[0]
        earlier = set(psutil.Process().children(recursive=True))
        with adopting_orphans():
            try:
                self._serve() if moment == "serving" else self._begin(moment)
            finally:
                self.daemon.process.kill()
            if self.daemon.process.wait() != -signal.SIGKILL:
                self.note([f"the daemon ended by itself, with status {self.daemon.process.returncode}"])
            self.kills[moment] += 1
            self.note(survivors(earlier))
        if self.kills["serving"]:
            self.check_contents()
            if self.kills.total() % KILLS_BETWEEN_INTEGRITY_CHECKS == 0:
                self.note(audit.integrity(self.home))

    def check_contents(self):
        contents = audit.Contents(self.home)
        self.note(audit.cut_writes(contents, self.writers, self.cut))
        self.note(audit.acknowledged(contents, self.writers))
        self.note(audit.files(self.home, self._verified))
        return contents

    def finish(self):
        """Lets the daemon catch up, asks it for everything, stops it, and returns how many records it was asked for."""
        try:
            self.daemon.start()
            until(lambda: not self.daemon.get("/api/reminders")["reminders"], what="every reminder to fire")
            wait_for_the_queue(self.daemon)
            self.note(f"status says: {problem}" for problem in self.daemon.get("/api/status")["problems"])
            ids = self.check_contents().ids
            self.note(audit.unfound(self.daemon, ids))
        finally:
            self.daemon.stop()
        self._verified.clear()
        self.check_contents()
        self.note(audit.integrity(self.home))
        self.note(audit.strays(self.home, self.temporary))
        self.note(audit.traces(self.home, self.writers))
        if tracebacks := self.daemon.log.read_text().count("Traceback"):
            self.note([f"the log has {tracebacks} tracebacks"])
        return len(ids)

    def _begin(self, moment):
        process = self.daemon.launch()
        if moment == "recovering":
            while process.poll() is None and not _has_open(process, "metadata.db"):
                time.sleep(0.003)
        time.sleep(self.chance.uniform(0, RECOVERY_SECONDS if moment == "recovering" else self._start_seconds))

    def _serve(self):
        began = time.monotonic()
        self.daemon.start()
        self._start_seconds = time.monotonic() - began
        life = min(self.chance.expovariate(1 / MEAN_LIFE_SECONDS), LONGEST_LIFE_SECONDS)
        hurry, killed = threading.Event(), threading.Event()
        threads = [threading.Thread(target=self._write, args=(writer, hurry, killed)) for writer in self.writers]
        for thread in threads:
            thread.start()
        time.sleep(max(0, life - FLAT_OUT_SECONDS))
        hurry.set()
        time.sleep(min(life, FLAT_OUT_SECONDS))
        killed.set()
        self.daemon.process.kill()
        for thread in threads:
            thread.join()
        self.daemon.http.close()

    def _write(self, writer, hurry, killed):
        while not killed.is_set():
            try:
                writer.write(self.daemon.http, write := writer.choose())
                self.writes.update([write.kind])
            except (httpx2.TransportError, AssertionError) as error:
                if isinstance(error, AssertionError) or not killed.is_set():
                    self.note([f"a write failed: {error!r}"])
                return
            hurry.wait(random.expovariate(1 / MEAN_PAUSE_SECONDS))


def _has_open(process, name):
    with suppress(OSError):
        return any(link.readlink().name == name for link in Path(f"/proc/{process.pid}/fd").iterdir())


def _listed(counts):
    return f"{counts.total():,}: " + ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def main(kills=1000, seed=1, folder=None):
    interrupted = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: interrupted.set())
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
        run = Run(Path(folder or scratch).absolute(), seed)
        run.daemon.json("models")
        while run.kills.total() < int(kills) and not interrupted.is_set():
            run.kill_once()
            if run.kills.total() % 50 == 0:
                report(f"{time.strftime('%H:%M')}, {run.kills.total()} kills", f"{len(run.faults)} faults")
        report("kills", _listed(run.kills))
        report("acknowledged writes", _listed(run.writes))
        report("writes that a kill cut short", _listed(run.cut))
        report("records asked for, by keyword and by meaning", f"{run.finish():,}")
        report("times that Chroma was rebuilt", run.daemon.log.read_text().count("rebuilding"))
        report("faults", len(run.faults))
    sys.exit(bool(run.faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
