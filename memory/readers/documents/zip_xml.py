"""Documents that are zip archives of XML. Nothing is unpacked to disk, and no entity is expanded."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.formats import FORMATS
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

ZIP_MARKS = {row.zip_mark: row.extension for row in FORMATS.values() if row.zip_mark}
DIRECTORY_BYTES = 8_000_000
INDEX_BYTES = 8_000_000


def examine(file: BinaryIO) -> tuple[str, str | None]:
    """An archive's extension and, if it is a document past the limits, why. Other archives are never unpacked."""
    if not zipfile.is_zipfile(file):
        return _cut_off_extension(file), None
    if _directory_bytes(file) > DIRECTORY_BYTES:
        return "zip", None
    with zipfile.ZipFile(file) as archive:
        extension = _extension(archive)
        return extension, None if extension == "zip" else _refusal(archive)


def open_package(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    if refusal := _refusal(archive):
        archive.close()
        raise Unreadable(refusal)
    return archive


def index(archive: zipfile.ZipFile, name: str) -> list[Element]:
    """Every element of a small part, such as a list of slides; none if there is no such part."""
    from defusedxml.ElementTree import fromstring

    if name not in archive.NameToInfo:
        return []
    if archive.getinfo(name).file_size > INDEX_BYTES:
        raise Unreadable(f"its list of contents is larger than {INDEX_BYTES // 1_000_000} MB")
    with archive.open(name) as part:
        return list(fromstring(part.read(INDEX_BYTES)).iter())


def named(elements: list[Element], name: str) -> Iterator[Element]:
    return (element for element in elements if local(element.tag) == name)


def set_title_and_date(builder: ResultBuilder, elements: list[Element]) -> None:
    builder.set_title(title(elements))
    builder.result.taken_at = date(elements)


def title(elements: list[Element]) -> str | None:
    return next((element.text for element in named(elements, "title")), None)


def date(elements: list[Element]) -> datetime | None:
    """When it was made, or else last saved, by the names that Office, OpenDocument, EPUB and SVG use."""
    made = (
        element.text for name in ("created", "creation-date", "date", "modified") for element in named(elements, name)
    )
    saved = (element.text for element in named(elements, "meta") if element.get("property") == "dcterms:modified")
    return first_date([*made, *saved])


def local(name: str) -> str:
    """Without its namespace, which differs between versions of a format."""
    return name.rpartition("}")[2]


def resolve(source: str, target: str) -> str:
    """The part that a link in the part `source` points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(target))).lstrip("/")


def _directory_bytes(file: BinaryIO) -> int:
    """Asked first, because zipfile builds an object for every entry."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 66_000))
    tail = file.read()
    if (end := tail.rfind(b"PK\x06\x06")) >= 0:
        return int.from_bytes(tail[end + 40 : end + 48], "little")
    end = tail.rfind(b"PK\x05\x06")
    return int.from_bytes(tail[end + 12 : end + 16], "little")


def _extension(archive: zipfile.ZipFile) -> str:
    names = archive.NameToInfo
    if "mimetype" in names and _is_streamed(names["mimetype"]):
        with archive.open("mimetype") as part:
            return ZIP_MARKS.get(part.read(100).strip().removesuffix(b"-template"), "zip")
    if "[Content_Types].xml" in names:
        for mark, extension in ZIP_MARKS.items():
            if any(name.startswith(mark.decode()) for name in names):
                return extension
    return "zip"


def _cut_off_extension(file: BinaryIO) -> str:
    """By the first entries' names, so that a document without its end is reported as damaged."""
    file.seek(0)
    head = file.read(65_536)
    found = (extension for mark, extension in ZIP_MARKS.items() if b"mimetype" + mark in head or mark + b".xml" in head)
    return next(found, "zip")


def _is_streamed(entry: zipfile.ZipInfo) -> bool:
    """zipfile unpacks these piece by piece and stops at the declared size. It has no such bound for bzip2 or LZMA."""
    return entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _refusal(archive: zipfile.ZipFile) -> str | None:
    entries = archive.infolist()
    if len(entries) > limits.PACKED_FILES:
        return f"it holds {len(entries):,} files, and the limit is {limits.PACKED_FILES:,}"
    if (size := sum(entry.file_size for entry in entries)) > limits.UNPACKED_BYTES:
        return f"it unpacks to {size // 10**6:,} MB, and the limit is {limits.UNPACKED_BYTES // 10**6:,} MB"
    if not all(map(_is_streamed, entries)):
        return "it is packed by a method that documents do not use, whose unpacking cannot be limited"
    return None
