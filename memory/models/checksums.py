"""Notices a prepared file that has changed since. SD cards rot, and damaged weights give wrong vectors silently."""

import json
import zlib
from pathlib import Path

from memory.models.errors import ModelDamaged

CHECKSUMS = "checksums.json"
BLOCK_BYTES = 1 << 18


def record_checksums(folder: Path) -> None:
    checksums = {file.name: _checksum(file) for file in sorted(folder.iterdir()) if file.name != CHECKSUMS}
    (folder / CHECKSUMS).write_text(json.dumps(checksums, indent=1), encoding="utf-8")


def verify(file: Path) -> None:
    """Reads through `file` and those that share its stem, as a graph's weights do.

    Raises:
        ModelDamaged: if one is missing, unreadable or different.
    """
    try:
        recorded = json.loads(file.with_name(CHECKSUMS).read_bytes())
        names = {file.name, *(name for name in recorded if Path(name).stem == file.stem)}
        intact = all(recorded[name] == _checksum(file.with_name(name)) for name in names)
    except (OSError, ValueError, LookupError, TypeError):
        intact = False
    if not intact:
        raise damaged(file)


def damaged(file: Path) -> ModelDamaged:
    return ModelDamaged(f"The model in {file.parent} is damaged ({file.stem}); it has to be fetched again.")


def _checksum(file: Path) -> int:
    # CRC-32, because this runs at every start and a Pi 4 has no SHA instructions.
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
