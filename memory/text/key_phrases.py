"""A one-line description and key phrases for a text, by counting words."""

import re
from collections import Counter
from collections.abc import Iterator

from memory.text import words
from memory.text.excerpts import clipped

MIN_TAGS, MAX_TAGS = 3, 8
LINE_CHARACTERS = 140
READ_CHARACTERS = 60_000
MAX_WORD = 24
# Fewer words than this in a photograph are a logo, a shirt or noise, and not what the picture is about.
MIN_MEANT_WORDS = 12
_CLAUSE_END = re.compile(r"[^\w '’-]|_| - ")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_FILLER = words.STOP_WORDS | frozenset(
    """able above across again against along already although always among another anything around away back become
    below between came cannot com come either else etc even ever every first get give going got however http https
    including know last less let like made make many may might much must need never new next now often one ones per
    rather really said say see several shall since still take thing things think though three thus two upon use used
    using via want way well whether within without www yes yet""".split()  # noqa: SIM905
)


def is_substantial(text: str) -> bool:
    return sum(len(term) > 1 and term.isalpha() for term in words.terms(text[:READ_CHARACTERS])) >= MIN_MEANT_WORDS


def opening(text: str, limit: int = LINE_CHARACTERS) -> str:
    """The first words, without lines that are only rules or markup."""
    lines = [line.strip(" \t#*=|>-") for line in text[:5000].splitlines() if any(map(str.isalnum, line))]
    return clipped(" ".join(lines), limit)


def key_phrases(text: str) -> list[str]:
    """Words and repeated pairs of words, by how often and how early they come. None shares a word with another."""
    text = text[:READ_CHARACTERS]
    weights: dict[tuple[str, ...], float] = {}
    uses: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    for position, phrase in enumerate(_candidates(text)):
        key = tuple(words.terms(phrase))
        spellings.setdefault(key, phrase.lower())
        uses[key] += 1
        weights[key] = weights.get(key, 1 / (1 + position / 30)) + (1.3 if phrase[0].isupper() else 1)
    scores = {
        key: weight * (2.2 if " " in spellings[key] else min(len(spellings[key]), 7) / 7)
        for key, weight in weights.items()
        if uses[key] > 1 or " " not in spellings[key]
    }
    chosen: list[str] = []
    taken: set[str] = set()
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(chosen) < MAX_TAGS and taken.isdisjoint(key):
            chosen.append(spellings[key])
            taken.update(key)
    return chosen


def filled(tags: list[str], *spare: str) -> list[str]:
    """With as many of the `spare` tags as it takes to have three."""
    distinct = list(dict.fromkeys(tags))[:MAX_TAGS]
    return list(dict.fromkeys([*distinct, *spare]))[: max(MIN_TAGS, len(distinct))]


def _candidates(text: str) -> Iterator[str]:
    for clause in _CLAUSE_END.split(text):
        previous = None
        for token in clause.split():
            is_content = (
                2 < len(token) <= MAX_WORD and _WORD.fullmatch(token) and words.fold(token).split("'")[0] not in _FILLER
            )
            if is_content:
                yield token
                if previous:
                    yield f"{previous} {token}"
            previous = token if is_content else None
