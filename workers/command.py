"""Running another program so that it ends with this process, even on SIGKILL."""

import subprocess
from collections.abc import Sequence
from contextlib import closing

from workers._worker import Worker


class CommandRunner:
    """The worker's side. The program is in the worker's process group, and so is killed with it."""

    def run(self, command: Sequence[str], given: bytes, folder: str) -> "subprocess.CompletedProcess[bytes] | OSError":
        try:
            return subprocess.run(command, input=given, capture_output=True, cwd=folder, check=False)
        except OSError as error:
            return error


def run_command(
    command: Sequence[str], given: bytes, folder: str, seconds: float
) -> "subprocess.CompletedProcess[bytes]":
    """Whatever the program has started ends with it.

    Raises:
        OSError: if the program cannot be started.
        WorkerError: if it does not end in time, or its worker dies.
    """
    with closing(Worker("command", "workers.command:CommandRunner")) as worker:
        done: subprocess.CompletedProcess[bytes] | OSError = worker.call(
            "run", command, given, folder, deadline=seconds, exact=True
        )
    if isinstance(done, OSError):
        raise done
    return done
