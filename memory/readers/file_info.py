"""What a file is, from its headers alone."""

import contextlib
import io
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from memory.readers import limits, signatures
from memory.readers.documents import zip_xml
from memory.readers.formats import PHOTO, format_of
from memory.readers.images import exif
from memory.readers.images.metadata import PictureMetadata
from memory.readers.recordings import mp4_headers

PDF_END_BYTES = 1_000_000


@dataclass(frozen=True)
class FileInfo:
    """`taken_at` is naive unless the file records an offset. `refusal` says which limit the file exceeds."""

    type: str
    extension: str
    taken_at: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    refusal: str | None = None


def identify(path: Path, filename: str) -> FileInfo:
    """The name only chooses among text formats. Damaged content never raises; the reader says what is wrong.

    Raises:
        OSError: if the file cannot be opened.
    """
    return with_headers(path, by_signature(path, filename))


def by_signature(path: Path, filename: str) -> FileInfo:
    """The part of `identify` that runs no format's parser, and so is safe in the daemon."""
    with path.open("rb") as file, contextlib.suppress(Exception):
        return _info(signatures.extension_of(file, filename.rpartition(".")[2].lower()))
    return FileInfo("file", "bin")


def stored_extension(path: Path, filename: str | None) -> str:
    """That of a stored file. An earlier release gave "txt" or "bin" to the formats that it did not know."""
    if path.suffix in (".txt", ".bin"):
        with contextlib.suppress(OSError):  # which the reader reports
            if (info := by_signature(path, filename or "")).type == "document":
                return info.extension
    return path.suffix[1:]


def has_headers(info: FileInfo) -> bool:
    """Whether `with_headers` would parse the file."""
    row = format_of(info.extension)
    return info.extension in ("zip", "pdf") or row.decoder == "mov" or row.reader == PHOTO


def with_headers(path: Path, info: FileInfo) -> FileInfo:
    """The part of `identify` for a worker."""
    # Parsers raise nearly anything at damaged headers, and what was learnt before that still holds.
    with path.open("rb") as file, contextlib.suppress(Exception):
        if info.extension == "zip":
            info = _info(*zip_xml.examine(file))
        elif info.extension == "pdf":
            info = _info("pdf", _page_refusal(file))
        elif format_of(info.extension).decoder == "mov":
            info = _with_position(info, mp4_headers.position(file))
        elif format_of(info.extension).reader == PHOTO:
            if info.extension in exif.OPENED_WHOLE and path.stat().st_size > limits.WHOLE_BYTES:
                return info
            try:
                image = exif.open_picture(file, info.extension)
            except Image.DecompressionBombError:
                return replace(info, refusal=f"it is past the limit of {limits.PIXELS // 1_000_000} megapixels")
            info = replace(info, refusal=exif.refusal(image.size, info.extension))
            metadata = PictureMetadata(image)
            info = replace(info, taken_at=metadata.taken_at())
            info = _with_position(info, metadata.position())
    return info


def _info(extension: str, refusal: str | None = None) -> FileInfo:
    return FileInfo(format_of(extension).type, extension, refusal=refusal)


def _with_position(info: FileInfo, position: tuple[float, float] | None) -> FileInfo:
    # A phone without a fix writes zeros.
    if position and any(position) and abs(position[0]) <= 90 and abs(position[1]) <= 180:
        return replace(info, lat=round(position[0], 6), lon=round(position[1], 6))
    return info


def _page_refusal(file: BinaryIO) -> str | None:
    """Finds the page count where it is written uncompressed near either end. The reader applies the limit anyway."""
    size = file.seek(0, io.SEEK_END)
    for start in {0, max(0, size - PDF_END_BYTES)}:
        file.seek(start)
        for entry in file.read(PDF_END_BYTES).split(b"endobj"):
            count = re.search(rb"/Type\s*/Pages\b", entry) and re.search(rb"/Count\s+(\d{1,12})", entry)
            if count and int(count[1]) > limits.PAGES:
                return f"it has {int(count[1]):,} pages, and the limit is {limits.PAGES:,}"
    return None
