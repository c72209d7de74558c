"""Starting again in the same process and on the same port, so that a restored backup can replace the memory."""

import fcntl
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from engram.client.local import START_LOCK


class Restart:
    def __init__(self, home: Path, *, by_systemd: bool) -> None:
        self.wanted = threading.Event()
        self._home = home
        self._by_systemd = by_systemd

    def ask(self) -> None:
        if not self._by_systemd:
            # Kept through the restart, or a client would start a daemon of its own in the gap.
            lock = os.open(self._home / START_LOCK, os.O_WRONLY | os.O_CREAT, 0o600)
            os.set_inheritable(lock, True)
            with suppress(BlockingIOError):  # This process has it already.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self.wanted.set()

    def exec_if_wanted(self, port: int) -> None:
        """Call once all is closed. systemd has been told that this daemon is stopping, and starts the next itself."""
        if self.wanted.is_set() and not self._by_systemd:
            arguments, same_port = sys.orig_argv[1:], ["--port", str(port)]
            os.execv(sys.executable, [sys.executable, *arguments, *([] if arguments[-2:] == same_port else same_port)])
