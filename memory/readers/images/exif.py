"""Opens a picture without decoding it, and reads the time and place in its EXIF."""

import contextlib
import pkgutil
import re
from datetime import datetime, timedelta, timezone
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from memory.readers import limits
from memory.readers.formats import format_of

# The libraries for these take the whole file into memory to read its header.
OPENED_WHOLE = ("webp", "avif", "heic")
DATES = (
    (ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal),
    (ExifTags.Base.DateTimeDigitized, ExifTags.Base.OffsetTimeDigitized),
)


def open_picture(file: BinaryIO, extension: str) -> Image.Image:
    """Not through `Image.open`, whose process-wide pixel limit is below a 200-megapixel phone's."""
    file.seek(0)
    image: Image.Image = pkgutil.resolve_name(format_of(extension).decoder)(file)
    return image


def refusal(size: tuple[int, int], extension: str) -> str | None:
    limit = limits.JPEG_PIXELS if extension == "jpg" else limits.PIXELS
    if size[0] * size[1] <= limit:
        return None
    return f"it has {size[0]:,} × {size[1]:,} pixels, and the limit is {limit // 1_000_000} megapixels"


def exif_of(image: Image.Image) -> Image.Exif:
    """Empty if the EXIF is damaged; the picture can still be read."""
    try:
        return Image.Image.getexif(image)  # PNG's own method decodes the pixels to look behind them
    except Exception:  # noqa: BLE001 - Pillow's EXIF parser raises nearly anything
        return Image.Exif()


def taken_at(exif: Image.Exif) -> datetime | None:
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    for date_tag, offset_tag in DATES:
        with contextlib.suppress(ValueError):  # a camera whose clock was never set writes zeros or blanks
            year, month, day, hour, minute, second = map(int, re.findall(r"\d{1,4}", str(tags.get(date_tag)))[:6])
            return datetime(year, month, day, hour, minute, second, tzinfo=_zone(str(tags.get(offset_tag))))
    return None


def position(exif: Image.Exif) -> tuple[float, float] | None:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    try:
        return (
            _degrees(gps[ExifTags.GPS.GPSLatitude], gps.get(ExifTags.GPS.GPSLatitudeRef)),
            _degrees(gps[ExifTags.GPS.GPSLongitude], gps.get(ExifTags.GPS.GPSLongitudeRef)),
        )
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None


def _zone(offset: str) -> timezone | None:
    found = re.match(r"([+-])([01]\d):([0-5]\d)", offset)
    return timezone(int(found[1] + "1") * timedelta(hours=int(found[2]), minutes=int(found[3]))) if found else None


def _degrees(parts: Any, side: object) -> float:
    degrees = sum(float(part) / 60.0**place for place, part in enumerate(parts))
    return -degrees if str(side).upper().startswith(("S", "W")) else degrees
