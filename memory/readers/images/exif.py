"""Opens a picture without decoding it, and reads the time and place in its EXIF."""

import contextlib
import pkgutil
import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from memory.readers import limits
from memory.readers.formats import format_of

# The libraries for these take the whole file into memory to read its header.
OPENED_WHOLE = ("webp", "avif", "heic")
OFFSET_HOURS = (*range(-12, 15), -9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
MAX_FIX_AGE = timedelta(minutes=10)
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
    tags = {**exif, **sub_tags(exif, ExifTags.IFD.Exif)}
    for date_tag, offset_tag in DATES:
        with contextlib.suppress(ValueError):  # a camera whose clock was never set writes zeros or blanks
            year, month, day, hour, minute, second = map(int, re.findall(r"\d{1,4}", str(tags.get(date_tag)))[:6])
            clock = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
            return clock.replace(tzinfo=_zone(str(tags.get(offset_tag))) or _zone_by_gps(clock, gps_time(exif)))
    return None


def gps_time(exif: Image.Exif) -> datetime | None:
    gps = sub_tags(exif, ExifTags.IFD.GPSInfo)
    with contextlib.suppress(KeyError, TypeError, ValueError, ArithmeticError):
        year, month, day = map(int, re.findall(r"\d+", str(gps[ExifTags.GPS.GPSDateStamp])))
        hours, minutes, seconds = map(float, gps[ExifTags.GPS.GPSTimeStamp])
        return datetime(year, month, day, tzinfo=UTC) + timedelta(hours=hours, minutes=minutes, seconds=int(seconds))
    return None


def sub_tags(exif: Image.Exif, directory: int) -> dict[int, Any]:
    try:
        return exif.get_ifd(directory)
    except Exception:  # noqa: BLE001 - as above
        return {}


def position(exif: Image.Exif) -> tuple[float, float] | None:
    gps = sub_tags(exif, ExifTags.IFD.GPSInfo)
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


def _zone_by_gps(clock: datetime, fix: datetime | None) -> timezone | None:
    """The offset that makes the camera's clock agree with the satellites' UTC. None if the fix is too old to tell."""
    if fix is None:
        return None
    offset = min((timedelta(hours=hours) for hours in OFFSET_HOURS), key=lambda offset: abs(clock - fix - offset))
    return timezone(offset) if abs(clock - fix - offset) <= MAX_FIX_AGE else None


def _degrees(parts: Any, side: object) -> float:
    degrees = sum(float(part) / 60.0**place for place, part in enumerate(parts))
    return -degrees if str(side).upper().startswith(("S", "W")) else degrees
