"""Opening a zip, unless it is built to exhaust the machine or to name files outside itself."""

import os
import re
import stat
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from engram.client.importing.errors import Unreadable

MAX_ENTRIES, MAX_DIRECTORY_BYTES, MAX_ENTRY_BYTES = 100_000, 32 << 20, 16 << 30
# Text packs about 10 to 1, and a zip bomb 1,000 to 1.
MAX_RATIO, ALWAYS_ALLOWED_BYTES = 200, 128 << 20
ENCRYPTED, UTF8_NAME = 0x1, 0x800
TOO_MANY = f"it has more than {MAX_ENTRIES:,} entries; unpack it and name the folder"


class Allowance:
    """What one zip and the zips within it may still hold."""

    def __init__(self, packed_bytes: int) -> None:
        self.entries, self.bytes = MAX_ENTRIES, ALWAYS_ALLOWED_BYTES + MAX_RATIO * packed_bytes


def open_checked(file: IO[bytes], allowance: Allowance) -> zipfile.ZipFile:
    """Only its list of entries is read. zipfile never gives more bytes of an entry than that list declares."""
    entries, directory_bytes = _declared(file)
    if entries > allowance.entries or directory_bytes > MAX_DIRECTORY_BYTES:
        raise Unreadable(TOO_MANY)
    try:
        archive = zipfile.ZipFile(file)
    except ValueError as error:
        raise zipfile.BadZipFile(error) from None
    for member in archive.infolist():
        allowance.entries -= 1
        allowance.bytes -= member.file_size
        if allowance.entries < 0:
            raise Unreadable(TOO_MANY)
        if member.file_size > MAX_ENTRY_BYTES:
            raise Unreadable(f"its entry {member.filename[:200]} is larger than {MAX_ENTRY_BYTES >> 30} GB")
        if allowance.bytes < 0:
            raise Unreadable(f"it would unpack to more than {MAX_RATIO} times its size, which is too large")
        if re.search(r"^[/\\].|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", member.filename):
            raise Unreadable(f"its entry {member.filename[:200]} names a path outside the zip")
        if member.flag_bits & ENCRYPTED:
            raise Unreadable("it is protected by a password; unpack it and name the folder")
    return archive


def files(archive: zipfile.ZipFile) -> Iterator[tuple[PurePosixPath, zipfile.ZipInfo]]:
    """Without folders and links."""
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & UTF8_NAME:  # macOS and Info-ZIP write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if name and not name.endswith("/") and not stat.S_ISLNK(member.external_attr >> 16):
            yield PurePosixPath(name), member


def _declared(file: IO[bytes]) -> tuple[int, int]:
    """The number of entries and the size of their list, from the end record. zipfile would load that list first."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 16) - 100))
    tail = file.read()
    end = tail.rfind(b"PK\5\6")
    try:
        if end >= 76 and tail.startswith(b"PK\6\6", end - 76):
            return struct.unpack_from("<QQ", tail, end - 44)
        return struct.unpack_from("<HL", tail, end + 10) if end >= 0 else (0, 0)
    except struct.error:
        return 0, 0
