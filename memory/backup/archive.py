"""The archive: a plain tar file that is written and read as a stream, and ends in the SHA-256 of all before it.

Members: the manifest, the settings, the database, the files, a list of damaged files, and that checksum (the seal).
"""

import hashlib
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from memory.base.fsync import sync_path
from memory.errors import BadInput
from memory.settings import MEGABYTE
from memory.store.data_folder import DATABASE, SAVED_SETTINGS

FORMAT = 1
MANIFEST, DAMAGE_LIST, SEAL = "engram-backup.json", "harmed.json", "seal.sha256"
ASSET = re.compile(r"assets/[0-9]{4}/[0-9]{2}/([0-9a-f]{64})\.[a-z0-9]{1,10}")
DERIVED = re.compile(r"derived/[0-9]{1,16}/[0-9]{1,18}/(?:thumbnail|[0-9]{1,9})\.jpg")
BLOCK = tarfile.BLOCKSIZE
CHUNK_BYTES = MEGABYTE
MAX_JSON = 64 * MEGABYTE
FOREIGN = "It is not a backup made by `engram backup`."


class BadArchive(BadInput):
    def __init__(self, reason: str) -> None:
        super().__init__(f"The archive is refused, and nothing was changed. {reason}")


def damaged(how: str) -> BadArchive:
    return BadArchive(f"It is damaged: {how}. Use another copy.")


class Writer:
    def __init__(self, modified: float) -> None:
        self._modified = int(modified)
        self._hash = hashlib.sha256()

    def member(self, name: str, size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
        yield self._hashed(_header(name, size, self._modified))
        yield from map(self._hashed, chunks)
        yield self._hashed(bytes(-size % BLOCK))

    def text(self, name: str, text: str) -> Iterator[bytes]:
        return self.member(name, len(encoded := text.encode()), [encoded])

    def seal(self) -> bytes:
        return _seal(self._hash.hexdigest())

    def _hashed(self, chunk: bytes) -> bytes:
        self._hash.update(chunk)
        return chunk


def is_sealed(file: BinaryIO) -> bool:
    seal_bytes, digest, end = len(_seal("0" * 64)), hashlib.sha256(), b""
    while chunk := file.read(CHUNK_BYTES):
        digest.update((end := end + chunk)[:-seal_bytes])
        end = end[-seal_bytes:]
    return end == _seal(digest.hexdigest())


def unpack(chunks: Iterable[bytes], folder: Path, require_space: Callable[[int], None]) -> set[str]:
    """Writes and syncs the members, and returns the files that were already damaged when the backup was made.

    Raises:
        BadArchive: unless every byte is as it was written.
    """
    stream = _Stream(chunks)
    require_space(_manifest(stream)["bytes"])
    damaged_files: set[str] = set()
    altered: set[str] = set()
    while True:
        digest = stream.hash.hexdigest()
        member = _member(header := stream.take(BLOCK))
        if member.name == SEAL:
            break
        if member.name == DAMAGE_LIST:
            damaged_files = _names(_json(stream, member))
            continue
        asset = ASSET.fullmatch(member.name)
        if not (asset or DERIVED.fullmatch(member.name) or member.name in (DATABASE, SAVED_SETTINGS)):
            raise BadArchive(f"It holds {member.name!r}, which no backup does.")
        require_space(member.size)
        sha256 = _write(stream, member.size, folder / member.name)
        if asset and asset[1] != sha256:
            altered.add(member.name)
    seal = _seal(digest)
    if header + stream.take(len(seal) - BLOCK) != seal or not stream.is_over():
        raise damaged("its checksum does not match")
    if altered - damaged_files:
        raise damaged(f"{min(altered - damaged_files)} is altered")
    for parent, _, _ in os.walk(folder):
        sync_path(Path(parent))
    return damaged_files


class _Stream:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.hash = hashlib.sha256()
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def pieces(self, size: int) -> Iterator[memoryview]:
        while size:
            if self.is_over():
                raise damaged("it is cut short")
            piece, self._rest = self._rest[:size], self._rest[size:]
            self.hash.update(piece)
            size -= len(piece)
            yield piece

    def take(self, size: int) -> bytes:
        return b"".join(self.pieces(size))

    def is_over(self) -> bool:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        return not self._rest


def _header(name: str, size: int, modified: int) -> bytes:
    info = tarfile.TarInfo(name)
    info.size, info.mtime, info.mode = size, modified, 0o600
    return info.tobuf(tarfile.GNU_FORMAT)  # This format fits a size over 8 GB into one block.


def _seal(digest: str) -> bytes:
    """With the two blank blocks that end a tar file."""
    return _header(SEAL, len(digest), 0) + digest.encode().ljust(3 * BLOCK, b"\0")


def _member(header: bytes) -> tarfile.TarInfo:
    try:
        member = tarfile.TarInfo.frombuf(header, "utf-8", "replace")
    except (tarfile.TarError, ValueError):
        raise damaged("a file's header cannot be read") from None
    if member.type != tarfile.REGTYPE or member.size < 0:
        raise BadArchive(f"It holds {member.name!r}, which is not a plain file.")
    return member


def _manifest(stream: _Stream) -> dict[str, Any]:
    try:
        member = _member(stream.take(BLOCK))
    except BadArchive:
        raise BadArchive(FOREIGN) from None
    manifest = _json(stream, member) if member.name == MANIFEST else None
    if not isinstance(manifest, dict) or type(manifest.get("format")) is not int:
        raise BadArchive(FOREIGN)
    if manifest["format"] > FORMAT:
        raise BadArchive("It was made by a newer Engram. Upgrade Engram.")
    if type(manifest.get("bytes")) is not int:
        raise damaged(f"{MANIFEST} gives no size")
    return manifest


def _json(stream: _Stream, member: tarfile.TarInfo) -> object:
    if member.size > MAX_JSON:
        raise damaged(f"{member.name} is too large")
    text = stream.take(member.size + -member.size % BLOCK)[: member.size]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise damaged(f"{member.name} cannot be read") from None


def _names(listed: object) -> set[str]:
    if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
        raise damaged(f"{DAMAGE_LIST} cannot be read")
    return set(listed)


def _write(stream: _Stream, size: int, path: Path) -> str:
    """Returns its SHA-256."""
    if path.exists():
        raise damaged(f"it holds {path.name} twice")
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("xb") as file:
        for piece in stream.pieces(size):
            digest.update(piece)
            file.write(piece)
        file.flush()
        os.fsync(file.fileno())
    stream.take(-size % BLOCK)
    return digest.hexdigest()
