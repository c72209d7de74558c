"""The child's side of a worker. Run as a script, with the pipe's and the lifeline's descriptors."""

import contextlib
import fcntl
import os
import pkgutil
import signal
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any


def die_with_parent(lifeline: int) -> None:
    """Kills this whole process group when the parent's end of the lifeline closes."""
    if sys.platform == "linux":
        # The kernel sends the signal itself, so this works while a library holds the GIL. PR_SET_PDEATHSIG would
        # miss grandchildren, and fires when the thread that started us ends.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def wait_for_close() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait_for_close, daemon=True).start()


def die_first_when_memory_is_short() -> None:
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")


def serve(pipe: "Connection[Any, Any]") -> None:
    sys.path[:] = pipe.recv()
    target, args, expendable, awaited = pipe.recv()
    if expendable:
        die_first_when_memory_is_short()
        os.nice(0 if awaited else 10)
    served = None
    try:
        while True:
            method, arguments = pipe.recv()
            try:
                if served is None:
                    served = pkgutil.resolve_name(target)(*args)
                pipe.send((True, getattr(served, method)(*arguments)))
            except Exception as error:  # noqa: BLE001 - the parent decides what a failure means
                pipe.send((False, (str(error) or type(error).__name__, type(error).__name__)))
    finally:
        if close := getattr(served, "close", None):
            close()


if __name__ == "__main__":
    for descriptor in map(int, sys.argv[1:3]):
        os.set_inheritable(descriptor, False)
    die_with_parent(int(sys.argv[2]))
    with contextlib.suppress(EOFError, OSError):  # The parent has gone, perhaps in the middle of a message.
        serve(Connection(int(sys.argv[1])))
    # Exit hooks of hardware libraries can hang or crash, and close() has already run.
    sys.stdout.flush()
    os._exit(0)
