"""Rewrites a time as it is spoken into the form that is typed, so that one grammar reads both."""

import re
from collections.abc import Callable

from memory.times.rules import MONTH_NAMES, NUMBER_NAMES, any_of

Rewrites = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]

_NUMBERS = {name: number for number, name in enumerate(NUMBER_NAMES, 1)} | {
    "zero": 0, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
}  # fmt: skip
_ORDINALS = {f"{name}th": number for name, number in _NUMBERS.items() if 3 < number < 20} | {
    "first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12, "twentieth": 20,
    "thirtieth": 30,
}  # fmt: skip
_TENS = any_of(name for name, number in _NUMBERS.items() if number >= 20)
_UNIT = r"(?:second|minute|hour|day|week|fortnight|month|year)"
# In order. Numbers are digits by then.
_REWRITES: Rewrites = (
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
    (r"\bo['’ ]?clock\b", "oclock"),
    (r"\b(\d\d?(?:[:.]\d\d)?) ?([ap])$", r"\1\2m"),
    (r"\b(?:tomm?orr?ow|tmrw?)\b", "tomorrow"),
    (r"\btonite\b", "tonight"),
    (r"\bmid[ -](day|night)\b", r"mid\1"),
    (r"\blunch ?time\b", "noon"),
    (r" ?@ ?", " at "),
    (rf"(\d)-({_UNIT})", r"\1 \2"),
    (
        r"\b(a|\d) hundred(?: (?:and )?(\d\d?))?(?= (?:sec|min|day))",
        lambda found: str(100 * int(found[1].replace("a", "1")) + int(found[2] or 0)),
    ),
    (r"(?:(\d+) ?)?(?:½|\b1/2)(?= ?(?:h|min|day))", lambda found: f"{found[1] or 0}.5"),
    (r"\b(\d+),(\d)(?= ?h)", r"\1.\2"),
    (r"\b(\d+) and a quarter\b", r"\1.25"),
    (r"\bhalf a day\b", "12 hours"),
    (r"\b(\d\d?) (?:oh|o|0) (\d)\b", r"\1:0\2"),
    (r"\b(\d\d?) hundred(?: hours)?\b", r"\1:00"),
    (r"\b(?:a )?couple(?: of)? ", "2 "),
    (r"\b(?:a )?few ", "3 "),
    (r"\b3 quarters of an hour\b", "45 minutes"),
    (r"\b(?:a |1 )?quarter[ -](?:of )?(?:an )?hour\b", "15 minutes"),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\b(?:a )?half[ -](?:an? )?hour\b", "30 minutes"),
    (r"\bhalf a minute\b", "30 seconds"),
    (rf"(?<!half )(?<!once )\ban? ({_UNIT})\b", r"1 \1"),
    (rf"\b(\d+) ({_UNIT})s? and a half\b", r"\1.5 \2s"),
    (r"\b(\d+) hours? and a quarter\b", r"\1.25 hours"),
    (r"\bhalf (?:past )?(?=\d|noon|midnight)", "30 past "),
    (r"\bquarter of (?=\d)", "quarter to "),
    (r"\b(?:a )?quarter (?=past|after|to|till|before)", "15 minutes "),
    (r"\b12 (noon|midday|midnight)\b", r"\1"),
)


def as_typed(text: str) -> str:
    """In lower case, with digits for number words: "in an hour and a half" becomes "in 1.5 hours"."""
    said = " ".join(text.lower().split()).rstrip(".!? ")
    said = re.sub(rf"\b({any_of(_NUMBERS)})-(?=[a-z])", r"\1 ", said)
    said = re.sub(rf"\b(?:(twenty|thirty) )?({any_of(_ORDINALS)})\b", _ordinal, said)
    said = re.sub(
        rf"\b(?:({_TENS}) (?=(?:{any_of(NUMBER_NAMES[:9])})\b))?({any_of(_NUMBERS)})\b",
        lambda found: str(_NUMBERS.get(found[1], 0) + _NUMBERS[found[2]]),
        said,
    )
    return rewritten(said, _REWRITES)


def rewritten(said: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        said = re.sub(pattern, replacement, said)
    return said


def _ordinal(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()].rstrip(), found.string[found.end() :].lstrip()
    if found[2] == "second" and not (before.endswith(("the", *MONTH_NAMES)) or after.startswith(("of", *MONTH_NAMES))):
        return found[0]
    return f"{_NUMBERS.get(found[1], 0) + _ORDINALS[found[2]]}th"
