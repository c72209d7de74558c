"""Whether this machine is a Pi, and which process may use its devices."""

import errno
import socket
from pathlib import Path

from body.errors import DriverError

BOARD_MODEL = Path("/proc/device-tree/model")
CPU_INFO = Path("/proc/cpuinfo")
# An abstract socket has no file, so owners, modes and systemd's PrivateTmp do not matter, and it ends with its process.
LOCK_ADDRESS = "\0engram-body"


def is_raspberry_pi() -> bool:
    # A container hides the device tree, but still shows the model in cpuinfo.
    return any("Raspberry Pi" in read_text(path) for path in (BOARD_MODEL, CPU_INFO))


def lock_devices() -> socket.socket:
    """Takes the machine-wide lock, held until the result is closed. Raises DriverError if it cannot be taken."""
    lock = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    try:
        lock.bind(LOCK_ADDRESS)
    except OSError as error:
        lock.close()
        if error.errno == errno.EADDRINUSE:
            raise DriverError(
                "another Engram daemon on this machine has the devices; use that one, or stop it "
                "(the service: `sudo systemctl stop engram`)"
            ) from error
        raise DriverError(f"the devices cannot be locked ({error}); off a Raspberry Pi, use --body sim") from error
    return lock


def read_text(path: Path) -> str:
    """A system file's text, or "" if it cannot be read."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip("\0\n ")
    except OSError:
        return ""
