"""Contact cards (vCard 2.1 to 4): each person as a few lines, without pictures and keys."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vobject

from memory.readers.documents import plain
from memory.readers.result import ResultBuilder

CARD_START = re.compile(r"^(?=BEGIN:VCARD\s*$)", re.MULTILINE | re.IGNORECASE)
CARD_END = re.compile(r"^END:VCARD", re.MULTILINE | re.IGNORECASE)
# With the lines that continue it. Programs disagree on how base64 is folded.
BINARY = re.compile(
    r"^(?:\w+\.)?(?:PHOTO|LOGO|SOUND|KEY|X-MS-CARDPICTURE)[;:].*\n(?:[ \t].*\n|[\w+/=]*\n)*",
    re.MULTILINE | re.IGNORECASE,
)
QUOTED_PRINTABLE = re.compile(r"(?<=[;=])quoted-printable(?=[;:])", re.IGNORECASE)
LABELS = {
    "TEL": "Phone",
    "ADR": "Address",
    "ORG": "Organisation",
    "BDAY": "Birthday",
    "URL": "Link",
    "X-ABDATE": "Date",
    "X-ABRELATEDNAMES": "Related",
}
HIDDEN = re.compile(
    "F?N|VERSION|PRODID|UID|REV|CLASS|PROFILE|X-AB(LABEL|UID|ADR|SHOWAS)|X-(MS-OL|IMAGE|EVOLUTION-FILE).*"
)
UNINFORMATIVE_TYPES = {"pref", "voice", "internet", "quoted-printable", "8bit"}


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    head, *cards = CARD_START.split(plain.whole_text(path, builder, is_folded=True))
    builder.add_text(head)
    for number, source in enumerate(cards, 1):
        # vobject knows this encoding only in capitals.
        source = QUOTED_PRINTABLE.sub(lambda name: name[0].upper(), BINARY.sub("", source))
        end = found.end() if (found := CARD_END.search(source)) else len(source)
        source, rest = source[:end], source[end:].strip()
        try:
            lines = list(_lines(vobject.readOne(source, allowQP=True)))
        except (vobject.base.VObjectError, ValueError, TypeError, LookupError):
            builder.report(f"card {number} is damaged, and is kept as written")
            lines = [source]
        else:
            builder.set_title(lines[0] if len(cards) == 1 else f"{len(cards):,} contacts")
        builder.add_text("\n".join([*lines, rest]), f"card {number}" if len(cards) > 1 else None)


def _lines(card: Any) -> Iterator[str]:
    names = [_shown(line.value) for key in ("fn", "n") for line in card.contents.get(key, ())]
    yield (name := next(filter(None, names), ""))
    yield from (other for other in names if _words(other) - _words(name))
    # Apple names a line's kind in another line of the same group.
    kinds = {line.group: line.value.strip("_$!<>") for line in card.contents.get("x-ablabel", ()) if line.group}
    for line in (line for lines in card.contents.values() for line in lines):
        if not HIDDEN.fullmatch(line.name) and (value := _shown(line.value)):
            for year in line.params.get("X-APPLE-OMIT-YEAR", ()):  # 1604 stands for an unknown year.
                value = value.replace(year, "-", 1)
            types = [*line.params.get("TYPE", ()), *line.singletonparams, kinds.get(line.group, "")]
            kind = ", ".join(each.lower() for each in types if each and each.lower() not in UNINFORMATIVE_TYPES)
            label = LABELS.get(line.name) or line.name.removeprefix("X-").capitalize()
            yield f"{label} ({kind}): {value}" if kind else f"{label}: {value}"


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name))


def _shown(value: Any) -> str:
    if isinstance(value, vobject.vcard.Address):
        value = [value.box, value.extended, value.street, value.city, value.region, value.code, value.country]
    if isinstance(value, list):
        return ", ".join(filter(None, map(_shown, value)))
    if isinstance(value, vobject.vcard.Name):
        return " ".join(str(value).split())
    return (
        "" if isinstance(value, bytes) else str(value).strip().removeprefix("tel:").replace("\\:", ":")
    )  # Google escapes colons.
