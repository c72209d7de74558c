"""Rewrites a time as it is spoken into the form that is typed, so that one grammar reads both."""

import re

from memory.times.rules import MONTH_NAMES, NUMBER_NAMES, any_of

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
_REWRITES = (
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
    (r"\bo['’ ]?clock\b", "oclock"),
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
    for pattern, replacement in _REWRITES:
        said = re.sub(pattern, replacement, said)
    return said


def _ordinal(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()].rstrip(), found.string[found.end() :].lstrip()
    if found[2] == "second" and not (before.endswith(("the", *MONTH_NAMES)) or after.startswith(("of", *MONTH_NAMES))):
        return found[0]
    return f"{_NUMBERS.get(found[1], 0) + _ORDINALS[found[2]]}th"
