"""What a Markdown note says about itself: its properties, date, tags and links."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

# No key is standard. These are compared without case, spaces, hyphens and underscores.
DATE_KEYS = ("date", "created", "datecreated", "createddate", "creationdate", "createdat", "createdon", "createdtime")
PLACE_KEYS = ("coordinates", "location", "place")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FRONT_MATTER = re.compile(r"\s{0,10}(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_PROPERTY = re.compile(r"""["']?(\w[\w -]{0,60}?)["']?[ \t]{0,8}[:=](.*)""")
_LIST_ITEM = re.compile(r""""[^"]*"|'[^']*'|\[\[[^][]*\]\]|[^,\s][^,]*""")
_FENCE = re.compile(r"[ \t>]*+(?:[-*+] )?(`{3,}+(?!.*`)|~{3,})")
_NOT_PROSE = re.compile(r"``[^\n]{1,2000}?``|`[^`\n]{1,2000}`|%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_WIKILINK = re.compile(r"(!?)\[\[([^][\n]{1,500})\]\]")
_LINK = re.compile(r"(!?)\[[^][\n]{0,500}\]\((?:<([^<>\n]{1,500})>|((?:[^()\n]|\([^()\n]{0,99}\)){1,500}+))\)")
_TAG = re.compile(r"(?<!\S)#((?:[\w/\u0300-\u036f\u0900-\u0dff\u2600-\u27bf\ufe0f\U0001f300-\U0001faff-]){1,200})")
_NUMBER_OR_COLOUR = re.compile(r"[\d/_-]+|(?=.*\d)[0-9a-fA-F]{6}")
_MONTH_NAME = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_CLOCK = r"(?:\D{1,5}(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? ?(?P<half>[ap]m)?)?"
_DATES = [
    re.compile(pattern + _CLOCK, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"{_MONTH_NAME} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -]{_MONTH_NAME},?[ -](?P<year>\d{{4}})",
        # Only where day and month cannot be swapped.
        r"(?<!\d)(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})",
        r"(?<!\d)(?P<month>\d\d?)[-/.](?P<day>1[3-9]|[23]\d)[-/.](?P<year>\d{4})",
        r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:\d{4}|\d{6})?$",
    )
]


@dataclass(frozen=True)
class Link:
    target: str  # without its heading, block or label
    is_embed: bool


class Note:
    """Of a note that is not Unicode, a tag or label with letters beyond ASCII may be misread, and is left out."""

    def __init__(self, text: str, *, is_unicode: bool = True) -> None:
        self._is_unicode = is_unicode
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        front = _FRONT_MATTER.match(text)
        self._front = (front and front[2]) or ""
        self._properties = _properties(self._front)
        self._prose = _NOT_PROSE.sub(" ", "\n".join(_outside_code_blocks(text[front.end() if front else 0 :])))

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self._properties.get(key, ())]

    def label(self, *keys: str) -> str | None:
        """A property that has one value, as Obsidian shows it."""
        found = next(filter(None, map(self.values, keys)), [])
        if len(found) != 1 or not (self._is_unicode or found[0].isascii()):
            return None
        target, _, shown = found[0].strip("[]").partition("|")
        return shown or (target.rpartition("/")[2] if found[0].startswith("[[") else target)

    def date(self) -> datetime | None:
        """Naive, unless it was written with an offset."""
        return next(filter(None, map(_date, self.values(*DATE_KEYS))), None)

    def position(self) -> tuple[float, float] | None:
        for written in (*map(self.values, PLACE_KEYS), self.values("latitude", "lat", "longitude", "lon", "lng")):
            with suppress(ValueError):
                lat, lon = map(float, ",".join(written).split(","))
                if (lat or lon) and abs(lat) <= 90 and abs(lon) <= 180:
                    return lat, lon
        return None

    def tags(self) -> list[str]:
        listed = [tag.strip(" #[]") for value in self.values("tags", "tag") for tag in re.split(r",| (?=#)", value)]
        inline = _TAG.findall(_WIKILINK.sub("_", self._prose))
        inline = [tag.rstrip("/") for tag in inline if not _NUMBER_OR_COLOUR.fullmatch(tag)]
        return [tag for tag in dict.fromkeys([*listed, *inline]) if tag and (self._is_unicode or tag.isascii())]

    def links(self) -> list[Link]:
        # In a table the bar before a label is escaped.
        found = [
            Link(re.split(r"\\?\||#", target)[0].strip(), bool(mark))
            for mark, target in _WIKILINK.findall(f"{self._front}\n{self._prose}")
        ]
        for mark, bracketed, plain in _LINK.findall(self._prose):
            target = bracketed or plain.partition(' "')[0].strip()
            if not re.match(r"[A-Za-z][\w+.-]*:|//", target):
                found.append(Link(unquote(target.partition("#")[0]), bool(mark)))
        return [link for link in dict.fromkeys(found) if link.target]


def _properties(front: str) -> dict[str, list[str]]:
    """Top-level keys with their values. Real notes hold invalid YAML, so a line that is not understood is skipped."""
    found: dict[str, list[str]] = {}
    with suppress(ValueError, RecursionError, AttributeError):
        for key, value in json.loads(front).items():
            found[_key(key)] = [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]
        return found
    values: list[str] = []
    for line in front.splitlines():
        if match := _PROPERTY.fullmatch(line):
            found[_key(match[1])] = values = _values(match[2].strip())
        elif line.lstrip().startswith("- "):
            values += _values(line.strip()[2:].strip())
        elif line.strip():
            values = []
    return found


def _key(written: str) -> str:
    return re.sub(r"[ _-]", "", written.lower())


def _values(written: str) -> list[str]:
    written = written if written.startswith(("#", '"', "'")) else written.partition(" # ")[0].rstrip()
    is_list = written.startswith("[") and not written.startswith("[[")
    items = _LIST_ITEM.findall(written[1:].removesuffix("]")) if is_list else [written]
    return [item for item in (item.strip().strip("\"'") for item in items) if item not in ("", "null", "~")]


def _outside_code_blocks(body: str) -> Iterator[str]:
    opening = ""
    for line in body.split("\n"):
        fence = _FENCE.match(line)
        if opening:
            opening = "" if fence and fence[1].startswith(opening) else opening
        elif fence:
            opening = fence[1]
        else:
            yield line


def _date(written: str) -> datetime | None:
    written = written.strip("[] ")[:100]
    if re.fullmatch(r"1\d{9}(\d{3})?", written):  # Unix time, which Dendron writes in milliseconds
        return datetime.fromtimestamp(int(written[:10]), UTC)
    if re.match(r"\d{4}-\d\d-\d\d", written):
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", written))
    for found in filter(None, (pattern.search(written) for pattern in _DATES)):
        month = int(found["month"]) if found["month"].isdigit() else MONTHS.index(found["month"].casefold()) + 1
        hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"].lower() == "pm")
        with suppress(ValueError):
            return datetime(int(found["year"]), month, int(found["day"]), hour, minute, second)  # noqa: DTZ001
    return None
