"""Whether two texts that are near in meaning are about the same thing."""

import re
import sqlite3
from collections.abc import Sequence

from memory.search.successors import VERB_OF_CHANGE
from memory.search.weights import NOTES, TALK, TALK_WITH_NO_SHARED_WORD
from memory.text.utterances import subject_terms
from memory.text.words import telling_terms, terms

TALK_TYPES = ("message", "observation")
SHORT_STATEMENT = 200
# An order that changes what was asked about names it early, and just after its verb: "bump retries to 7".
MAX_ORDER, OBJECT_WORDS = 40, 2
REPORTS_A_REPLACEMENT = re.compile(r"(?i)\b(?:(?:is|are) (?:gone|removed)|no longer|replaced|switched (?:to|from))\b")
# A function, a constant, a ticket or a pull request. Paths and branches are left out: much unrelated work shares them.
_IDENTIFIER = re.compile(r"(?<![\w/-])(?:[a-z]+(?:[A-Z][a-z]+){2}\w*|[A-Z]{2,}[_-][A-Z\d]\w*|#\d{2,})\b|/pull/\d+")
# Every piece of work on code has these.
_WORKFLOW = frozenset(
    terms("branch main origin parent rebase pr draft review comment feedback owner approved plan chose open new")
    + terms("git commit issue bug let")
)


def is_same_subject(one: sqlite3.Row, other: sqlite3.Row, cosine: float, asked: Sequence[str]) -> bool:
    """Each row has a `text` and a `type`. Finding a text's terms is the slow part, so it comes last."""
    old, new = one["text"], other["text"]
    talk = (one["type"] in TALK_TYPES) + (other["type"] in TALK_TYPES)
    if not talk:
        return cosine >= NOTES or _names_what_is_asked(old, new, asked)
    if talk == 1 and cosine >= TALK:
        return cosine >= TALK_WITH_NO_SHARED_WORD or bool(_shared(old, new))
    if cosine >= TALK and (
        not set(_IDENTIFIER.findall(old)).isdisjoint(_IDENTIFIER.findall(new))
        or (REPORTS_A_REPLACEMENT.search(new) and _names_what_is_asked(old, new, asked))
        or (max(len(old), len(new)) <= SHORT_STATEMENT and VERB_OF_CHANGE.search(new) and _shared(old, new))
    ):
        return True
    changed = (new[verb.end() :].split()[:OBJECT_WORDS] for verb in VERB_OF_CHANGE.finditer(new[:MAX_ORDER]))
    return any(_names_what_is_asked(old, " ".join(words), asked) for words in changed)


def opens_with_a_change(text: str) -> bool:
    return bool(VERB_OF_CHANGE.search(text[:MAX_ORDER]))


def _shared(old: str, new: str) -> set[str]:
    return (subject_terms(old) & subject_terms(new)) - _WORKFLOW


def _names_what_is_asked(old: str, new: str, asked: Sequence[str]) -> bool:
    named = telling_terms(new).intersection(asked) - _WORKFLOW
    return bool(named and named & telling_terms(old))
