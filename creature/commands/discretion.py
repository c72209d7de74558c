"""What may be said aloud, where anyone can hear it."""

import re

from creature.settings import TalkingSettings
from memory import Record

_NAMES_A_SECRET = re.compile(
    r"(?i)\b(?:pass ?(?:word|code|phrase|key)s?|pwd?|(?<!rolling )(?<!safety )(?<!drawing )(?<!hair )pins?"
    r"(?! (?:up|it|the|a)\b)|combination|combo|credentials?|log-?ins?"
    r"|cv[vc]|iban|ssn|otp|2fa|puk|(?:api|access|secret|private|licen[cs]e|recovery|product|wi-?fi|network"
    r"|wpa2?) (?:key|token)s?"
    r"|(?:seed|recovery|secret) (?:phrase|words?|answer)|(?:account|card|security|insurance|passport"
    r"|routing) (?:number|no\b)"
    r"|(?<!post )(?<!postal )(?<!zip )(?<!area )(?<!dress )(?<!source )(?<!colour )(?<!color )(?<!claude )"
    r"(?<!vs )(?<!qr )"
    r"(?:key|door)?codes?(?! review)|(?:token|secret)s?(?= ?[:=]| is\b))\b"
)
_LOCK = (
    r"\b(?:safe|(?:pad|bike ?)?lock|lock ?box|key ?(?:pad|box|safe)|alarm|gate|door|garage|locker|unlock\w*"
    r"|disarm\w*)\b"
)
# Digits that are no time of day, date, year or amount.
_DIGITS = r"(?<![\d:/.,£$€-])(?<!in )(?<!at )(?:\d[ ,-]{0,2}){3,}\d(?![\d:/])(?!-\d\d\b)"
_NUMBER_WORDS = r"(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ ,-]*){4,}"
_LOOKS_SECRET = re.compile(
    rf"(?i){_LOCK}.{{0,40}}?(?:{_DIGITS}|{_NUMBER_WORDS})|(?:{_DIGITS}|{_NUMBER_WORDS}).{{0,30}}?{_LOCK}"
    r"|\b(?:opens|unlocks) with\b|\bwi-?fi(?::| is)(?! (?:down|slow|off|on|in|back|fixed|with)\b)"
    r"|(?:\d[ -]?){13,19}|(?<![\w/.-])(?![a-z]+_[0-9a-f]{12})(?=[\w!@$%-]*[a-z]{3})"
    r"(?=[\w!@$%-]*(?:[a-z]\d|\d[a-z]{3}))[\w!@$%-]{10,}"
    r"|://[^\s/]+:[^\s/]+@"
)
SCANNED_CHARACTERS = 20_000


class Discretion:
    def __init__(self, settings: TalkingSettings) -> None:
        self._settings = settings
        self.types = list(settings.answer_from)

    def allows(self, record: Record, excerpt: str = "") -> bool:
        """A secret anywhere in a note withholds all of it, since its value may be in another sentence than its name."""
        is_private = not self._settings.say_private and "private" in map(str.casefold, record.tags)
        return record.type in self.types and not is_private and not self.is_secret(f"{excerpt}\n{record.description}")

    def is_secret(self, text: str) -> bool:
        text = text[:SCANNED_CHARACTERS]
        return not self._settings.say_secrets and bool(_NAMES_A_SECRET.search(text) or _LOOKS_SECRET.search(text))
