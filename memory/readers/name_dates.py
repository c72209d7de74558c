"""The date in a file's name, as cameras, messengers, scanners and people write it."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime

MONTHS = "january february march april may june july august september october november december"
_MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split()) + "|sept"
_YEAR, _MONTH, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>\d\d)", r"(?P<day>\d\d)"
# Between the two there may be "at", "um", "à" or "a las".
_TIME = r"""(?:(?:[-_\ T]|,?[-_\ ]\(?(?:[^\W\d_]{1,3}[\ _]){1,2}|\ \(|\ -\ )?
    (?:(?P<hour>\d\d?)[-_.:h\ ](?P<minute>\d\d)(?:[-_.:m\ ](?P<second>\d\d))?|(?P<clock>\d{6})(?:\d{3})?)(?!\d)
    (?:[\s_]?(?P<half>[ap])\.?m\b)?)?"""
# Eight digits are a date only as a word of their own, or after a device's prefix: not inside a hash or a longer number.
_DEVICE = "img|vid|pano|mvimg|pxl|dsc|scan|screenshot|rec|aud|ptt|doc|gmt|burst"
_PATTERNS = [
    re.compile(pattern + _TIME + r"(?!\d)", re.IGNORECASE | re.VERBOSE)
    for pattern in (
        rf"(?<!\d)(?<!\bv){_YEAR}(?P<gap>[-_.\ ]){_MONTH}(?P=gap){_DAY}",
        rf"(?<!\d){_YEAR}[年년]\ ?(?P<month>\d\d?)[月월]\ ?(?P<day>\d\d?)[日일]",
        rf"""(?<![^\W_])(?<!\d[-_.])(?:{_DEVICE})?(?P<year>199\d|20\d\d){_MONTH}{_DAY}
             (?=(?:T?\d{{6}}(?:\d{{3}})?Z?)?(?![^\W_]))(?![-_]\d{{10}})""",
        rf"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-_\ ]?(?P<month>{_MONTH_NAME})[-_,.\ ]{{0,2}}{_YEAR}",
        rf"(?<![a-z])(?P<month>{_MONTH_NAME})\.?[-_\ ]?(?P<day>\d\d?)(?:st|nd|rd|th)?[-_,\ ]{{1,2}}{_YEAR}",
        rf"(?<!\d)(?<!\d[-.])(?<!\bv)(?P<first>\d\d?)(?P<gap>[-_.])(?P<next>\d\d?)(?P=gap){_YEAR}",
    )
]
_NUMBERED = re.compile(
    r"(?:\#|(?<![a-z])(?:no|nr|number|id|order|serial|sn|ref|ticket|case|part|sku|account|customer|tel))[-_. ]*\d{8,}"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    re.IGNORECASE,
)
_EPOCH_MILLISECONDS = re.compile(r"(?:FB_IMG_|FB_VID_|mmexport|wx_camera_)(1\d{12})(?!\d)")


def date_in(filename: str) -> datetime | None:
    """Naive, unless the device is known to write UTC. None for a date that can be read two ways, as 03-04-2019."""
    name = _NUMBERED.sub("#", re.split(r"[/\\]", filename)[-1])
    if epoch := _EPOCH_MILLISECONDS.match(name):
        return datetime.fromtimestamp(int(epoch[1]) // 1000, UTC)
    return min(_dates(name), key=lambda found: found[0], default=(0, None))[1]


def _dates(name: str) -> Iterator[tuple[int, datetime]]:
    for pattern in _PATTERNS:
        for match in pattern.finditer(name):
            with contextlib.suppress(ValueError):
                parts = match.groupdict()
                moment = _day(parts)
                with contextlib.suppress(ValueError):  # what follows the date may be a counter
                    moment = _at_time(moment, parts)
                    if name.startswith(("PXL_", "GMT")):  # Pixel phones and Zoom
                        moment = moment.replace(tzinfo=UTC)
                yield match.start(), moment


def _day(parts: dict[str, str]) -> datetime:
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["next"])))
        if month != day <= 12:
            raise ValueError("either number could be the month")
    elif parts["month"].isdigit():
        month, day = int(parts["month"]), int(parts["day"])
    else:
        month, day = [name[:3] for name in MONTHS.split()].index(parts["month"][:3].lower()) + 1, int(parts["day"])
    return datetime(int(parts["year"]), month, day)  # noqa: DTZ001 - in the owner's zone


def _at_time(day: datetime, parts: dict[str, str]) -> datetime:
    clock = re.findall("..", parts["clock"] or "") or [parts["hour"] or "", parts["minute"], parts["second"] or "0"]
    hour, minute, second = map(int, clock)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    return day.replace(hour=hour, minute=minute, second=second)
