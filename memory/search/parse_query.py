"""Splits a query into terms, exact strings, dates, and the thing that it asks to see."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from memory.models.vocabulary import as_caption
from memory.search import feelings
from memory.text import words
from memory.text.irregular_forms import forms_of
from memory.times import Mention, Period, mentions
from memory.times.mentions import EARLIEST_YEAR

MAX_TERMS, MAX_LITERALS, MAX_TIMES = 48, 6, 4
AROUND_A_MOMENT_SECONDS = 1800
MAX_LITERAL = 300
WORDS_IN_A_THING = 3

_SEEING = re.compile(
    r"""(?:(?:where|when)\s+)?(?:did|have|do|can)\s+(?:i|you|we)\s+(?:(?P<last>last)\s+|ever\s+)?(?:seen?|spot(?:ted)?)\s
      | when\s+was\s+the\s+(?P<last_time>last)\s+time\s+(?:i|you|we)\s+saw\s
      | (?:(?:show|find)(?:\s+me)?\s+)?(?:(?:the|an?|any|all|my|that)\s+)?
        (?:photo(?:graph)?|picture|image)s?\s+(?:of|with)\s""",
    re.IGNORECASE | re.VERBOSE,
)
_SEEKING = re.compile(
    r"(?:where(?:['’]s|\s+(?:is|are|was|were|did\s+(?:i|we)\s+(?:last\s+)?(?:leave|put)))"
    r"|(?:i\s+)?can(?:not|['’]t)\s+find)\s+(?=my|the|our)",
    re.IGNORECASE,
)
_RANGE = re.compile(r"(?i)\b(since|before|after|until|till) (?:the )?$")
# "The Sunday before 25 October" is a day, and no range.
_DAY_BEFORE = re.compile(r"(?i)(?:day|week|weekend|month|year|night|morning|evening)s? \w+ (?:the )?$")
_KINDS = {
    "photo|photograph|picture|pic|image|screenshot": "image",
    "video|clip": "video",
    "recording|voice memo": "audio",
    "document|pdf": "document",
    "note": "note",
}
_KIND = re.compile(
    rf"(?i)(?:(?:show|find|list)(?: me)? |wh(?:at|ich) )?(?:(?:the|any|all|my|our) ){{0,2}}({'|'.join(_KINDS)})s"
    r"(?: (?:that )?(?:did )?(?:I|we) (?:take|took|make|made|write|wrote)| taken| made)?(?= |\W*$)"
)
_PLACE = re.compile(r"(?i)\b(?:in|from|at|near) ([^\W\d][\w .,'’-]{1,60}?)\W*$")
_TOUCHES = re.compile(
    r"(?i)\b(?:(?:were|was|have|did) you(?: been| get)? (?:patted|petted|stroked|touched|tapped)"
    r"|(?:pat|pet|strok|touch|tap)\w* you|how many (?:pats|touches|taps|strokes))\b"
)
_HASH = re.compile(r"(?=.*\d)(?=.*[a-z])[a-z0-9]{6,}")
_ARTICLE = re.compile(r"^(?:an?|the|my|our|any|some)\s+", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]+)"|`([^`]+)`|“([^“”]+)”')
# Punctuation inside a word, a digit among letters, or a change of case: the marks of a name that is meant exactly.
_IDENTIFIER = re.compile(r"\w[_/\\:.@=]+\w|^[@#$./~]+\w|^--?[A-Za-z]|\w[+#]+$|[a-z][A-Z]|[A-Za-z]\d|^[A-Z]{5,}$")
_ANYTHING = frozenset(words.terms("happened going anything everything something see saw seen show list"))


@dataclass(frozen=True)
class ParsedQuery:
    text: str
    meaning: str  # for the text model
    caption: str  # for the picture model
    terms: list[tuple[str, ...]]  # each a term and those that may stand for it
    literals: list[str]  # the first is the whole query
    times: list[Mention]
    spans: list[tuple[float, float]]  # every period that `times` may mean, in seconds since 1970
    is_only_a_time: bool
    asks_to_see: bool
    asks_for_the_last: bool
    type: str | None = None  # that its words ask for, as "photos from…" does
    place: str | None = None  # words that may name one
    subject: str = ""  # what is left without the type, the time and the place
    feeling: frozenset[str] = frozenset()  # the terms that name it, if it asks about one
    speakers: frozenset[str] = frozenset()
    sought: str = ""  # the query without "where is" or "did I see"
    asks_where: bool = False

    @property
    def every_term(self) -> list[str]:
        return [term for group in self.terms for term in group]


def parse_query(text: str, now: datetime) -> ParsedQuery:
    text = " ".join(text.split())
    quotations = list(_QUOTED.finditer(text))
    times = [time for time in mentions(text, now) if not any(q.start() < time.start < q.end() for q in quotations)]
    times = [_as_range(text, time, now) for time in times]
    timeless = text
    for time in reversed(times):
        timeless = timeless[: time.start] + timeless[time.end :]
    timeless = " ".join(timeless.split())
    # A date that is written out may well be in the text too; "yesterday" says nothing about it.
    topic = timeless if any(time.relative for time in times) else text

    seeing = _SEEING.match(topic)
    framing = seeing or _SEEKING.match(topic)
    subject = (topic[framing.end() :].strip(" ?.!") if framing else "") or topic
    feeling = feelings.asked_about(subject)
    kind, touches = _KIND.match(timeless), _TOUCHES.search(timeless)
    rest = timeless[kind.end() :] if kind else "" if touches else timeless
    place = _PLACE.search(rest)
    # A picture does not show its date.
    shown = _SEEING.sub("", timeless, count=1) if times else subject
    return ParsedQuery(
        text=text,
        meaning=f"{topic} {feeling.causes}" if feeling else topic,
        caption=caption_for(shown or subject),
        terms=_terms(subject, feeling),
        literals=_literals(text, quotations),
        times=times,
        spans=[span for time in times[:MAX_TIMES] for span in map(_span, time.periods)],
        is_only_a_time=bool(times) and words.telling_terms(timeless) <= _ANYTHING,
        sought=(shown or subject).strip(" ?.!"),
        asks_where=bool(framing and not seeing),
        asks_to_see=bool(seeing),
        asks_for_the_last=bool(seeing and (seeing["last"] or seeing["last_time"])),
        type=_type_of(kind[1]) if kind else "touch" if touches else None,
        place=place[1] if place else None,
        subject=rest[: place.start()] if place else rest,
        feeling=frozenset(words.terms(feeling.names) if feeling else ()),
    )


def caption_for(subject: str) -> str:
    thing = _ARTICLE.sub("", subject.strip(" ?.!"))
    return as_caption(thing) if len(thing.split()) <= WORDS_IN_A_THING else subject


def _span(period: Period) -> tuple[float, float]:
    margin = AROUND_A_MOMENT_SECONDS if period.start == period.end else 0
    return period.start.timestamp() - margin, period.end.timestamp() + margin


def _as_range(text: str, time: Mention, now: datetime) -> Mention:
    """With "since", "before", "after" or "until" before it, a time limits the search to one side of it."""
    before = text[: time.start]
    if not (word := _RANGE.search(before)) or _DAY_BEFORE.search(before):
        return time
    period, ever = time.periods[0], datetime(EARLIEST_YEAR, 1, 1, tzinfo=now.tzinfo)
    future = max(now, period.end) + timedelta(days=1)
    start, end = {"since": (period.start, future), "after": (period.end, future), "before": (ever, period.start)}.get(
        word[1].lower(), (ever, period.end)
    )
    return replace(time, start=word.start(), periods=(Period(start, end),), relative=True)


def _type_of(noun: str) -> str:
    return next(name for nouns, name in _KINDS.items() if noun.lower() in nouns.split("|"))


def _terms(subject: str, feeling: feelings.Feeling | None) -> list[tuple[str, ...]]:
    terms = words.query_terms(subject)[:MAX_TERMS]
    if feeling:
        synonyms = tuple(dict.fromkeys(words.terms(f"{feeling.names} {feeling.causes}")))
        return [synonyms, *map(forms_of, feelings.other_terms(terms))]
    spellings: dict[str, list[str]] = {part: [number] for part, number in words.joined_numbers(subject).items()}
    for word in re.findall(r"\w+", subject.lower())[: 4 * MAX_TERMS]:
        if _HASH.fullmatch(word):  # Either the stored one or the asked one may be the shorter.
            spellings[words.terms(word)[0]] = [
                f"{word}*",
                *(word[:length] for length in (7, 8, 12) if length < len(word)),
            ]
        elif not word.isascii() and (others := words.other_spellings(word)):
            spellings[words.terms(word)[0]] = others
    return list(dict.fromkeys((*forms_of(term), *spellings.get(term, ())) for term in terms))


def _literals(text: str, quotations: list[re.Match[str]]) -> list[str]:
    quoted = [quotation[quotation.lastindex or 0] for quotation in quotations]
    tokens = [token.strip("\"'`“”()[]{}<>,;?!").rstrip(".:") for token in text.split()]
    whole = quoted[0] if quotations and quotations[0][0] == text else text
    found = [whole, *quoted, *filter(_IDENTIFIER.search, tokens)]
    return [literal[:MAX_LITERAL] for literal in dict.fromkeys(found)][:MAX_LITERALS]
