"""Whether a text answers a question, and is not only near it.

A search ranks "my nephew takes size 5" first for "what size does Noor take?". So the text must also name everything
that the question names, and hold the kind of thing that it asks for.
"""

import re
from functools import cache

from memory.api import STOP_WORDS, forms_of, terms

# Words that stand for each other. A text model cannot supply them: it puts "niece" as near to "nephew".
SYNONYMS = """mum mom mother mummy, dad father daddy, grandma granny gran nan grandmother, grandad grandpa granddad
    grandfather, kid child, bin trash rubbish garbage, phone mobile cellphone cell iphone, tv telly television,
    mug cup, sofa couch, fridge refrigerator, glasses spectacles specs, bike bicycle, car vehicle, flat apartment,
    holiday vacation, film movie, doctor gp, medicine medication meds pill tablet, boss manager, babysitter sitter,
    internet broadband, neighbour neighbor, colour color, favourite favorite, tyre tire, torch flashlight, house home,
    fly flight, marry wedding, practice rehearsal rehearse, insure insurer insurance, teach teacher, lend borrow owe,
    rent landlord, shop store, work job office, allergy allergic, prod production, repo repository, app application,
    class lesson, vaccination vaccine booster jab, buy purchase, due deadline, photo picture, mail post,
    month monthly, day daily, week weekly, year yearly annual, therapy therapist, dentist dental, park parking,
    pressure psi, dose mg mcg, lib library, goal aim target, feed food, expire expiry, start begin, close shut,
    speak talk, warranty guarantee cover, charge fee"""
# They frame a question, and name nothing.
_FRAMING = frozenset(terms(
    """get go need want mean meant suppose know say tell told note use usually normally currently now again still next
    exactly ever kind sort type name call thing anything something please much many long often far whats wheres whos
    let allow must might may shall anyone someone else really got take took put keep kept like last mine
    come spend stay find found look remember around"""
))  # fmt: skip
# After a noun, these leave the subject as it is: "the dentist appointment" answers for "the dentist".
_NO_NEW_THING = frozenset(
    terms("appointment number date day time size price fee cost colour color address visit plan today tomorrow")
)
_NUMBER = (
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|hundred"
    r"|thousand|half|free)\b"
)
_DAY = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|to)days?|tomorrow|tonight|yesterday|weekends?|january"
    r"|february|march|april"
    r"|june|july|august|september|october|november|december|(?-i:May)|christmas|easter|\d+(?:st|nd|rd|th)"
    r"|\d+[/.-]\d+[/.-]\d+"
    r"|(?:next|last|every) (?:week|month|year|day)|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec) \d|\d "
    r"(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec))\b"
)
_CLOCK = (
    r"\d[:.]\d\d|\d ?[ap]\.?m\b|o'?clock|\b(?:noon|midday|midnight|half past|quarter (?:past|to))\b|\b"
    r"(?:at|to|by|from|until) (?:\d\d?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"
)
_WHEN = (
    rf"{_DAY}|{_CLOCK}|\b(?:morning|afternoon|evening|night|lunch|breakfast|dinner|bedtime|spring|summer"
    r"|autumn|winter|(?:19|20)\d\d|daily|weekly|monthly|nightly|ago)"
)
_PLACE = (
    r"\b(?:in|on|at|under|behind|beside|inside|outside|near|next to|by|with|above|below|into|underneath"
    r"|between|opposite"
    rf"|(?:moved|went|gone|going|gave|lent|took|sent|transferred)\b.{{0,40}}? to) "
    rf"(?!(?:the )?(?:{_DAY}|\d+(?:[:.]\d| ?[ap]\.?m|\W*$| {_DAY})))"
    r"|\b(?:upstairs|downstairs|outside|borrowed|(?:has|have|took) (?:my|our|the))\b"
)
_COLOUR = (
    r"\b(?:red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|silver|gold|beige|cream|navy"
    r"|teal|paint\w*|colou?r\w*)\b"
)
# What is asked for, and what a text must hold to give it. The words that ask need not be in the text.
_KINDS = (
    (r"\bwhat time\b", _CLOCK),
    (r"\b(?:what|which) (?:days?|date|night|month)\b", _DAY),
    (r"\bwhen\b|\b(?:what|which) year\b", _WHEN),
    (
        r"\bhow often\b",
        r"\b(?:every|each|once|twice|times|daily|nightly|\w+(?:week|night)ly|weekly|monthly|yearly|\w+days)\b",
    ),
    (r"\bhow long\b", r"\b(?:second|minute|hour|day|night|week|month|year)s?\b|\buntil\b|\b20\d\d\b"),
    (r"\bhow old\b|\bage\b", r"\b(?:years? old|aged?|born|turn(?:s|ed|ing)|is \d\d?\b)"),
    (r"\b(?:phone|mobile|telephone) number\b|(?<='s )number\b", r"(?:\d[ ()-]{0,2}){6}"),
    (
        r"\bhow much (?:is|was|are)\b|\b(?:cost|price)s?\b|\bcharge$|(?<=do i )pay\b|(?<=do we )pay\b",
        r"[£$€]\d|\d\.\d\d\b(?! ?[ap]\.?m)|\d ?(?:k|quid|pounds?|euros?|dollars?|bucks)\b|\d (?:a|an|per) |\b"
        r"(?:costs?|fee|price|charges?|pa(?:y|id)|rent|budget|owes?|lent)\b.*(?:" + _NUMBER + ")",
    ),
    (
        r"\bhow (?:far|big|tall|high|wide|deep)\b",
        r"\d ?(?:[kcm]?m|ft|x)\b|\b(?:\w*met(?:re|er)s?|miles?|f[eo]+t|inch(?:es)?)\b",
    ),
    (r"\bhow (?:much|many)\b", _NUMBER),
    (r"\bsize\b", r"\b(?:size|small|medium|large|king|double|single|xl)|\d ?(?:[cm]m|x|inch)"),
    (r"\bcolou?r\b", _COLOUR),
    (r"\bwhere\b", _PLACE),
)
_OWNED = re.compile(r"(?i)\b(the )?(\w+)['’]s (?:\w+ )?\w+")
_COMPOUND = re.compile(r"(?i)\b(\w+) (\w+) (?:is|are|was|were)\b")


class Question:
    def __init__(self, text: str) -> None:
        said = text.lower()
        self._needs = [re.compile(holds, re.IGNORECASE) for asks, holds in _KINDS if re.search(asks, said)]
        self.asks_when = bool(re.search(r"\bwhen\b|\bwhat (?:time|day)\b", said))
        for asks, _ in _KINDS:
            said = re.sub(asks, " how ", said)
        words = [word for word in re.findall(r"[^\W_]+", said) if word not in STOP_WORDS]
        # Each word that the question names, as all the terms that may stand for it.
        named = [term for term in terms(" ".join(words)) if term not in _FRAMING]
        named = [term for term in named if not (self.asks_when and term in ("day", "date", "time", "appoint"))]
        self._named = [_spellings(term) for term in named or ["name"] * ("my name" in said)]
        self._is_about_the_asker = bool(re.search(r"\b(?:my|our)\b", said))
        self._terms = set(terms(text)).union(*self._named)

    def missing_from(self, text: str) -> set[str]:
        held = _terms_of(text)
        return set().union(*(word for word in self._named if word.isdisjoint(held)))

    def named_in(self, text: str) -> int:
        held = _terms_of(text)
        return sum(not word.isdisjoint(held) for word in self._named)

    def is_answered_by(self, text: str) -> bool:
        is_all_there = self._named and not self.missing_from(text) and all(kind.search(text) for kind in self._needs)
        return bool(is_all_there) and not self._is_about_something_else(text)

    def _is_about_something_else(self, text: str) -> bool:
        """So that "my sister's car" is not "my car", and "the printer ink" is not "the printer"."""

        def is_asked(word: str) -> bool:
            return word.lower() not in STOP_WORDS and not self._terms.isdisjoint(terms(word))

        def is_other(word: str) -> bool:
            return (
                word.lower() not in STOP_WORDS and not is_asked(word) and terms(word)[0] not in _FRAMING | _NO_NEW_THING
            )

        def is_another_owner(found: re.Match[str]) -> bool:
            return is_other(found[2]) and (self._is_about_the_asker or not found[1])  # "The dog's lead" is "the lead".

        rest = _OWNED.sub(lambda found: "" if is_another_owner(found) else found[0], text)
        if self._is_about_the_asker and not is_asked("spare"):
            rest = re.sub(r"(?i)\bspare \w+", "", rest)
        if self._needs:
            rest = _COMPOUND.sub(lambda found: "" if is_asked(found[1]) and is_other(found[2]) else found[0], rest)
        return bool(self.missing_from(rest))


def _spellings(term: str) -> frozenset[str]:
    return frozenset(
        same for form in forms_of(term) for one in _synonyms().get(form, (form,)) for same in forms_of(one)
    )


def _terms_of(text: str) -> set[str]:
    """Also "wifi" for "Wi-Fi", and the car that "I parked" leaves unsaid."""
    return {
        *terms(text),
        *terms(text.replace("-", "")),
        *["car"] * bool(re.search(r"(?i)\bparked (?:on|in|at|by)\b", text)),
    }


@cache
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for group in map(terms, SYNONYMS.split(",")):
        for term in group:
            found.setdefault(term, []).extend(group)
    return found
