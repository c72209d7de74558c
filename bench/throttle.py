"""A CPU quota for the processes that a benchmark starts, in a cgroup of their own. Linux only, as root."""

import os
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.waiting import until

ROOT = Path("/sys/fs/cgroup")
# Short, so that the processes run slowly and not in bursts. The kernel allows no quota below a millisecond.
PERIOD_MICROSECONDS = 20_000


class Throttle:
    def __init__(self, folder):
        self._members = folder / "cgroup.procs"
        # A command that follows this enters the cgroup before it runs, and its children stay there.
        self.prefix = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(self._members)]

    def pids(self):
        return list(map(int, self._members.read_text().split()))

    def kill_all(self):
        """Returns whether none was left."""
        for pid in (pids := self.pids()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids


@contextmanager
def throttled(share):
    """To that share of one core, for all of them together. Afterwards they are ended and the cgroup is removed."""
    is_v2, quota = (ROOT / "cgroup.controllers").exists(), round(share * PERIOD_MICROSECONDS)
    limits = {"cpu.cfs_period_us": PERIOD_MICROSECONDS, "cpu.cfs_quota_us": quota}
    limits = {"cpu.max": f"{quota} {PERIOD_MICROSECONDS}"} if is_v2 else limits
    folder = (ROOT if is_v2 else ROOT / "cpu") / f"engram-bench-{os.getpid()}"
    try:
        folder.mkdir()
    except OSError as error:
        sys.exit(f"{folder} cannot be made ({error.strerror}). This needs Linux, and root.")
    throttle = Throttle(folder)
    try:
        for name, value in limits.items():
            if not (folder / name).exists():
                sys.exit(f"There is no CPU quota here. `echo +cpu > {ROOT}/cgroup.subtree_control` switches it on.")
            (folder / name).write_text(str(value))
        yield throttle
    finally:
        until(throttle.kill_all, what="the throttled processes to end")
        folder.rmdir()
