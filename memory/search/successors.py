"""Whether a later statement should lead the older one that a question matched."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from memory.search.parse_query import ParsedQuery
from memory.search.weights import GOOD_ENOUGH, NEARLY_AS_GOOD, PARALLEL
from memory.text import words

MAX_WORDS = 120
_QUALIFIES = frozenset(("at", "for", "of", "in"))
_ASKS_FOR_THE_OLD = re.compile(
    r"(?i)\b(?:original(?:ly)?|initial(?:ly)?|first|before|earlier|old|previous(?:ly)?|former(?:ly)?|used to)\b"
)
VERB_OF_CHANGE = re.compile(
    r"(?i)\b(?:(?:mov|switch|reschedul|postpon|replac|swapp?|renam|rais|lower|bump|cancell?|dropp?|kill|remov"
    r"|increas|reduc|extend|upgrad|transferr)(?:ed|e?s?)|^change|changed|returned|rises?"
    r"|(?:went|goes) (?:up|down)|instead|no longer)\b"
)
_TELLS_OF_A_CHANGE = re.compile(
    VERB_OF_CHANGE.pattern + r"|\b(?:now|again|any ?more|back|actually|after all|new(?= \w+ (?:is|are))"
    r"|pushed|reset|updated|gave|took|sold|brought|closed|stopped|quit|died|left|gone|upped|shifted|restarted|ditched"
    r"|from (?:here|today|this \w+|next \w+)|these days|going forward|(?:is|are) (?:off|over|out))\b"
)
# What a sentence is about: "Dad's hearing appointment" in "Dad's hearing appointment is on Monday".
_SUBJECT = re.compile(r".{1,60}?(?=:| (?:is|are)\b)")
_SAYS_WHICH_IS_CURRENT = frozenset(words.terms("new next current latest updated now"))


def should_lead(question: ParsedQuery, old: str, new: str, match: float, *, is_near: bool) -> bool:
    """Unless something in the question tells them apart, as "gym" does a gym locker from a pool locker.

    `match` is how well the new text matches the question, as a share of how well the old one does. Unless
    the new text `is_near` the old one, that must be nearly as well.
    """
    if question.times or _ASKS_FOR_THE_OLD.search(question.text) or (not is_near and match < NEARLY_AS_GOOD):
        return False
    old_words, new_words = _words(old), _words(new)
    new_terms = {word.term for word in new_words}
    asked = {term for group in question.terms if new_terms.isdisjoint(group) for term in group}
    if _has_another_name(asked, old_words, new_words) or _is_parallel(asked, old_words, new_words):
        return False
    if VERB_OF_CHANGE.search(new):
        return True
    if _has_a_narrower_subject(question, old, new):
        return False
    # Only a name in common, and the asked word missing, is another fact about the same person.
    shared = {word.term for word in old_words if word.is_telling} & new_terms
    names = set(words.terms(" ".join(re.findall(r"(?<=\w )[A-Z][a-z]+", f"{old}\n{new}"))))
    if shared <= names and match < NEARLY_AS_GOOD and any(word.term in asked for word in old_words):
        return False
    subject = next((word.term for word in old_words if word.is_telling), "")
    return bool(_TELLS_OF_A_CHANGE.search(new)) or (match >= GOOD_ENOUGH and subject not in asked)


def tells_of_a_change(text: str, *, plainly: bool = False) -> bool:
    """`plainly` takes "moved" or "instead", and not a hint such as "now"."""
    return bool((VERB_OF_CHANGE if plainly else _TELLS_OF_A_CHANGE).search(text))


def is_a_look_alike(asked: set[str], old: str, new: str) -> bool:
    """Whether the new text says the same of something else. `asked` are a question's terms that it lacks."""
    old_words, new_words = _words(old), _words(new)
    return _has_another_name(asked, old_words, new_words) or _is_parallel(asked, old_words, new_words)


class _Word(NamedTuple):
    term: str
    is_telling: bool


def _words(text: str) -> list[_Word]:
    plain = re.sub(r"['’]s\b", "", text).split()[:MAX_WORDS]
    return [_Word(term, bool(words.telling_terms(word))) for word in plain for term in words.terms(word)]


def _has_another_name(asked: set[str], old: list[_Word], new: list[_Word]) -> bool:
    """Whether a noun that the old text qualifies by an asked word has another word before it in the new text."""
    nouns = {after for before, after in pairwise(old) if before.term in asked and after.is_telling}
    without = [word for word in old if word.is_telling or word.term in _QUALIFIES]
    triples = zip(without, without[1:], without[2:], strict=False)
    nouns |= {noun for noun, link, name in triples if link.term in _QUALIFIES and name.term in asked}
    return any(
        after in nouns and before.is_telling and before not in old and not _TELLS_OF_A_CHANGE.match(before.term)
        for before, after in pairwise(new)
    )


def _has_a_narrower_subject(question: ParsedQuery, old: str, new: str) -> bool:
    """Whether both name the same kind of thing, and the new text picks one by a word that was not asked for."""
    one, other = (words.telling_terms(found[0]) if (found := _SUBJECT.match(text)) else set() for text in (old, new))
    added = other - words.telling_terms(old) - set(question.every_term) - _SAYS_WHICH_IS_CURRENT
    return len(added) == 1 and len(one & other) * 2 >= len(other)


def _is_parallel(asked: set[str], old: list[_Word], new: list[_Word]) -> bool:
    """Whether they are the same sentence with another name in the place of an asked word."""
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    return matcher.ratio() >= PARALLEL and any(
        change == "replace" and any(word.term in asked for word in old[start:end])
        for change, start, end, _, _ in matcher.get_opcodes()
    )
