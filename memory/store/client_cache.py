"""What hooks on the daemon's own machine keep in its data folder, and that may quote any memory."""

from contextlib import suppress
from pathlib import Path

# Start contexts, for when the daemon is away, and lines for the owner that name files.
PATTERNS = ("capture/contexts/*", "capture/notices/*")


def drop(home: Path) -> None:
    for pattern in PATTERNS:
        for path in home.glob(pattern):
            if not path.name.startswith("."):  # A hook is still writing that one.
                with suppress(FileNotFoundError, PermissionError):
                    path.unlink()
