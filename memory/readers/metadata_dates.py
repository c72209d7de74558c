"""Dates as the metadata of documents, pictures and recordings spell them."""

import contextlib
import email.utils
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone

EARLIEST_YEAR = 1800
# What an unset clock, a reproducible build, or a template of Office, python-docx or python-pptx leaves behind.
PLACEHOLDERS = (
    "1899-12-3", "1900-01-01", "1904-01-01", "1969-12-31", "1970-01-01", "1980-01-01", "2000-01-01T00:00:00",
    "2006-08-16T00:00:00", "2006-09-16T00:00:00", "2013-01-27T09:14:16", "2013-01-27T09:15:58",
    "2013-12-23T23:15:00", "2015-06-05T18:17:20", "2015-06-05T18:19:34",
)  # fmt: skip
# ISO 8601 and its relatives: EXIF's colons, and PDF's "D:20190304101500+01'00'".
_NUMERIC = re.compile(
    r"""(?:D:)?(\d{4})[-:/.]?(\d\d)[-:/.]?(\d\d)(?:[T\ ]?(\d\d?)[-:]?(\d\d)(?:[-:]?(\d\d))?(?:[.,]\d+)?)?(?!\d)
        \ ?(?:(?P<utc>Z|UTC|GMT(?![-+]))|(?:GMT)?(?P<sign>[-+])(?P<hours>\d\d)[:']?(?P<minutes>\d\d)?)?""",
    re.VERBOSE,
)
_TWELVE_HOUR = re.compile(r"(?<![\d:])(1[0-2]|0?[1-9])((?::\d\d){1,2})\s?([AP])\.?M\b\.?", re.IGNORECASE)


def first_date(candidates: Iterable[object], earliest_year: int = EARLIEST_YEAR) -> datetime | None:
    """The first that names a day and is no placeholder. Naive, unless it has an offset."""
    for candidate in filter(None, candidates):
        with contextlib.suppress(ValueError, OverflowError):
            moment = _parse(str(candidate).strip())
            if moment.year >= earliest_year and not moment.isoformat().startswith(PLACEHOLDERS):
                return moment
    return None


def _parse(text: str) -> datetime:
    text = _TWELVE_HOUR.sub(lambda clock: f"{int(clock[1]) % 12 + 12 * (clock[3] in 'Pp'):02}{clock[2]}", text)
    if not (match := _NUMERIC.match(text)):
        return email.utils.parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    zone = UTC if match["utc"] else None
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        zone = timezone(offset if match["sign"] == "+" else -offset)
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)
