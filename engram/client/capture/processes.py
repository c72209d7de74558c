"""The processes around a hook: Claude Code above it, and those that it leaves at work in the background."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# The project's folder is the working directory, and nothing in it may be imported: hence -P and a named root.
RUN = "import sys; sys.path.insert(0, sys.argv[1]); from engram.client.capture import {0}; {0}.run()"


def start(module: str) -> None:
    """Calls `run` of a module of this package, in a process that shares no pipe with Claude Code."""
    command = [sys.executable, "-P", "-c", RUN.format(module), str(Path(__file__).parents[3])]
    if sys.platform == "linux":  # Importing subprocess would take a tenth of a hook's time.
        quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in range(3)]
        with suppress(NotImplementedError):
            os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)
            return
    import subprocess

    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    nowhere = subprocess.DEVNULL
    subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True, creationflags=flags
    )


def entrypoint() -> str:
    """`cli` in a terminal window, something else when headless, and empty if Claude Code did not call."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")


def is_alive(pid: int) -> bool:
    try:
        if sys.platform == "win32":  # There `os.kill` has no harmless signal.
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            try:
                return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
            finally:
                _winapi.CloseHandle(handle)
        os.kill(pid, 0)
    except OSError:
        return False
    return True
