"""Splits a query into terms, exact strings, dates, and the thing that it asks to see."""

import re
from dataclasses import dataclass
from datetime import datetime

from memory.models.vocabulary import as_caption
from memory.search import feelings
from memory.text import words
from memory.text.irregular_forms import forms_of
from memory.times import Mention, Period, mentions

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
    r"where(?:'s|\s+(?:is|are|was|were|did\s+(?:i|we)\s+(?:leave|put)))\s+(?=my|the|our)", re.IGNORECASE
)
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
    speakers: frozenset[str] = frozenset()

    @property
    def every_term(self) -> list[str]:
        return [term for group in self.terms for term in group]


def parse_query(text: str, now: datetime) -> ParsedQuery:
    text = " ".join(text.split())
    quotations = list(_QUOTED.finditer(text))
    times = [time for time in mentions(text, now) if not any(q.start() < time.start < q.end() for q in quotations)]
    timeless = text
    for time in reversed(times):
        timeless = timeless[: time.start] + timeless[time.end :]
    timeless = " ".join(timeless.split())
    # A date that is written out may well be in the text too; "yesterday" says nothing about it.
    topic = timeless if any(time.relative for time in times) else text

    seeing = _SEEING.match(topic)
    framing = seeing or _SEEKING.match(topic)
    subject = (topic[framing.end() :].strip(" ?.!") if framing else "") or topic
    terms, meaning = _terms_and_meaning(subject, topic)
    return ParsedQuery(
        text=text,
        meaning=meaning,
        caption=caption_for(subject),
        terms=terms,
        literals=_literals(text, quotations),
        times=times,
        spans=[span for time in times[:MAX_TIMES] for span in map(_span, time.periods)],
        is_only_a_time=bool(times) and words.telling_terms(timeless) <= _ANYTHING,
        asks_to_see=bool(seeing),
        asks_for_the_last=bool(seeing and (seeing["last"] or seeing["last_time"])),
    )


def caption_for(subject: str) -> str:
    thing = _ARTICLE.sub("", subject.strip(" ?.!"))
    return as_caption(thing) if len(thing.split()) <= WORDS_IN_A_THING else subject


def _span(period: Period) -> tuple[float, float]:
    margin = AROUND_A_MOMENT_SECONDS if period.start == period.end else 0
    return period.start.timestamp() - margin, period.end.timestamp() + margin


def _terms_and_meaning(subject: str, topic: str) -> tuple[list[tuple[str, ...]], str]:
    terms = words.query_terms(subject)[:MAX_TERMS]
    frame = words.terms(feelings.FRAME)
    rest = [term for term in terms if term not in frame and not feelings.named_by(term)]
    feeling = next(filter(None, map(feelings.named_by, terms)), None)
    # With more to go on, as in "the success rate of the build", the feeling is only a word.
    if not feeling or len(rest) > 1:
        return list(dict.fromkeys(map(forms_of, terms))), topic
    synonyms = tuple(dict.fromkeys(words.terms(f"{feeling.names} {feeling.causes}")))
    return [synonyms, *map(forms_of, rest)], f"{topic} {feeling.causes}"


def _literals(text: str, quotations: list[re.Match[str]]) -> list[str]:
    quoted = [quotation[quotation.lastindex or 0] for quotation in quotations]
    tokens = [token.strip("\"'`“”()[]{}<>,;?!").rstrip(".:") for token in text.split()]
    whole = quoted[0] if quotations and quotations[0][0] == text else text
    found = [whole, *quoted, *filter(_IDENTIFIER.search, tokens)]
    return [literal[:MAX_LITERAL] for literal in dict.fromkeys(found)][:MAX_LITERALS]
