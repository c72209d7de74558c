"""The few headers of an MP4 or QuickTime file that the daemon needs, found without loading FFmpeg."""

import io
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

MAX_BOXES = 1000
PEEK_BYTES = 16_384
# Whole degrees count only before the closing slash, or a date would pass for a position.
ISO_6709 = re.compile(rb"([+-]\d{1,6}(?:[.,]\d+)?)([+-]\d{1,7}(?:[.,]\d+|(?=(?:[+-][\d.]+)?(?:CRS[\w:]*)?/)))")


def has_pictures(file: BinaryIO) -> bool | None:
    """None if it names no tracks, as when it is cut off."""
    handlers = {box[8:12] for box in _find(file, b"moov", b"trak", b"mdia", b"hdlr")}
    return b"vide" in handlers if handlers else None


def seconds(file: BinaryIO) -> float | None:
    for box in _find(file, b"moov", b"mvhd"):
        if len(box) >= 32:
            scale, length = struct.unpack_from(">IQ", box, 20) if box[0] else struct.unpack_from(">II", box, 12)
            return float(length / scale) if scale and length else None
    return None


def position(file: BinaryIO) -> tuple[float, float] | None:
    """Android writes it in `udta`, Apple among the keys of `meta`, and 3GPP and FFmpeg as numbers in `loci`."""
    keyed = [box for path in ([b"meta"], [b"udta", b"meta"]) for box in _find(file, b"moov", *path)]
    for box in (
        *_find(file, b"moov", b"udta", b"\xa9xyz"),
        *(box for box in keyed if re.search(rb"location|\xa9xyz", box)),
    ):
        if found := ISO_6709.search(box):
            return _degrees(found[1], 2), _degrees(found[2], 3)
    for box in _find(file, b"moov", b"udta", b"loci"):
        numbers = box[6:].partition(b"\0")[2][1:9]  # after the language, the place's name and its role
        if len(numbers) == 8:
            lon, lat = struct.unpack(">ii", numbers)
            return lat / 65536, lon / 65536
    return None


def _degrees(text: bytes, degree_digits: int) -> float:
    """Two or four digits more than the degrees take are minutes and seconds. Phones also leave out leading zeros."""
    number = abs(float(text.replace(b",", b".")))
    digits = len(re.split(rb"[.,]", text)[0]) - 1
    if digits >= degree_digits + 4:
        number = number // 10_000 + number // 100 % 100 / 60 + number % 100 / 3600
    elif digits >= degree_digits + 2:
        number = number // 100 + number % 100 / 60
    return -number if text.startswith(b"-") else number


def _find(file: BinaryIO, *names: bytes) -> list[bytes]:
    """The first bytes of each box (an MP4 section) at this path."""
    spans = [(0, file.seek(0, io.SEEK_END))]
    for name in names:
        spans = [child for span in spans[:32] for child in _children(file, *span, name)]
    found = []
    for start, end in spans[:32]:
        file.seek(start)
        found.append(file.read(min(end - start, PEEK_BYTES)))
    return found


def _children(file: BinaryIO, start: int, end: int, wanted: bytes) -> Iterator[tuple[int, int]]:
    for _ in range(MAX_BOXES):
        if end - start < 8:
            return
        file.seek(start)
        header = file.read(16)
        size, skip = int.from_bytes(header[:4]) or end - start, 8
        if size == 1:
            size, skip = int.from_bytes(header[8:]), 16
        if not skip <= size <= end - start:
            return
        if header[4:8] == wanted:
            yield start + skip, start + size
        start += size
