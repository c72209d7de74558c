"""A backup as a file on the client's disk. The daemon checks what is inside; here it is checked to be whole."""

import hashlib
import io
import json
import sys
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from engram.client.errors import Failure

MANIFEST, DAMAGE_LIST, SEAL = "engram-backup.json", "harmed.json", "seal.sha256"
CHUNK_BYTES = 1 << 20
SEAL_BYTES = 4 * tarfile.BLOCKSIZE
COMPRESSED = (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
ENCRYPTED = b"age-encryption.org/"


def is_encrypted(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(ENCRYPTED)) == ENCRYPTED


def is_backup(path: Path) -> bool:
    """By its first bytes alone."""
    with path.open("rb") as file:
        return file.read(len(MANIFEST) + 1) == MANIFEST.encode() + b"\0"


def verify(path: Path, name: str) -> dict[str, Any]:
    """Returns the archive's summary.

    Raises:
        Failure: if the checksum is wrong. The message calls the file `name`.
    """
    if not path.is_file():
        raise Failure(f"{name} is {'not a file' if path.exists() else 'not there'}. Name a file from `engram backup`.")
    size, digest = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        if not is_backup(path):
            advice = " If it is a compressed one, unpack it first." if file.read(8).startswith(COMPRESSED) else ""
            raise Failure(f"{name} is not a backup made by `engram backup`.{advice}")
        for chunk in chunks(file, max(0, size - SEAL_BYTES)):
            digest.update(chunk)
        seal = file.read()
    _require_seal(seal, digest.hexdigest(), name)
    return summary(path, name)


def verify_stream(file: BinaryIO, name: str) -> dict[str, Any]:
    """As `verify`, for an archive that can be read only once."""
    reader, members = _HashingReader(file), {}
    try:
        with tarfile.open(fileobj=cast(BinaryIO, reader), mode="r|", bufsize=64 << 10) as archive:
            for member in archive:
                if member.name in (MANIFEST, DAMAGE_LIST):
                    members[member.name] = (archive.extractfile(member) or io.BytesIO()).read()
    except tarfile.TarError:
        pass  # The checks below say what is wrong.
    while reader.read(CHUNK_BYTES):
        pass
    if MANIFEST not in members:
        raise Failure(f"{name} is not a backup made by `engram backup`.")
    _require_seal(reader.end, reader.digest.hexdigest(), name)
    with _readable(name):
        return _summary(members[MANIFEST], members[DAMAGE_LIST], reader.size)


def summary(path: Path, name: str) -> dict[str, Any]:
    with _readable(name), tarfile.open(path, "r:") as archive:
        manifest, damaged = ((archive.extractfile(member) or io.BytesIO()).read() for member in (MANIFEST, DAMAGE_LIST))
        return _summary(manifest, damaged, path.stat().st_size)


def _summary(manifest: bytes, damaged: bytes, size: int) -> dict[str, Any]:
    facts = json.loads(manifest)
    counts = {key: int(facts[key]) for key in ("memories", "files")} | {"bytes": size}
    return counts | {"harmed": list(map(str, json.loads(damaged))), "after_damage": bool(facts.get("after_damage"))}


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, LookupError, ValueError, TypeError, OverflowError, RecursionError):
        raise Failure(f"{name} is damaged, or from a newer Engram: its list of contents cannot be read.") from None


def _require_seal(seal: bytes, digest: str, name: str) -> None:
    header = tarfile.TarInfo(SEAL)
    header.size, header.mode = 64, 0o600
    if seal != (header.tobuf(tarfile.GNU_FORMAT) + digest.encode()).ljust(SEAL_BYTES, b"\0"):
        raise Failure(f"{name} is damaged or cut short: its checksum does not match.")


class _HashingReader:
    """Hashes all that is read but its `end`, where the seal should be."""

    def __init__(self, file: BinaryIO) -> None:
        self.digest, self.end, self.size, self._file = hashlib.sha256(), b"", 0, file

    def read(self, size: int) -> bytes:
        unhashed = self.end + (piece := self._file.read(size))
        self.digest.update(unhashed[:-SEAL_BYTES])
        self.end, self.size = unhashed[-SEAL_BYTES:], self.size + len(piece)
        return piece


def contents(facts: dict[str, Any]) -> str:
    memories, files = facts["memories"], facts["files"]
    return f"{memories:,} {'memory' if memories == 1 else 'memories'} and {files:,} file{'' if files == 1 else 's'}"


def caveats(facts: dict[str, Any]) -> list[str]:
    if not facts["harmed"]:
        return []
    return [
        f"Files that were missing or altered when it was made: {len(facts['harmed']):,}. "
        "`engram restore --merge` with an older backup brings them back."
    ]


def chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    while size and (chunk := file.read(min(size, CHUNK_BYTES))):
        size -= len(chunk)
        yield chunk


def with_progress(pieces: Iterable[bytes], doing: str) -> Iterator[bytes]:
    """Passes the pieces on, and shows the megabytes so far on a terminal."""
    if not sys.stderr.isatty():
        yield from pieces
        return
    size = 0
    try:
        for piece in pieces:
            size += len(piece)
            print(f"\r{doing}: {size // 1_000_000:,} MB", end="", file=sys.stderr, flush=True)
            yield piece
    finally:
        print("\r" + " " * (len(doing) + 20), end="\r", file=sys.stderr, flush=True)
