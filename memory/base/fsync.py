"""Making a file, or a folder's list of names, survive a power cut."""

import os
from pathlib import Path


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
