"""The part of a passage worth showing."""

import re
from collections import Counter

from memory.search.parse_query import ParsedQuery
from memory.text import words

SNIPPET_CHARACTERS = 200
LEAD_CHARACTERS = 60


def snippet(text: str, question: ParsedQuery) -> str:
    """On one line: around a literal that was asked for, or from the sentence that brings the most terms into view."""
    text = " ".join(text[:5000].split())
    if len(text) <= SNIPPET_CHARACTERS:
        return text
    for literal in question.literals:
        if literal and (at := text.find(literal)) >= 0:
            return _window(text, text.rfind(" ", 0, max(0, at - LEAD_CHARACTERS)) + 1 or max(0, at - LEAD_CHARACTERS))
    wanted = set(question.every_term)
    starts = [0, *(found.end() for found in re.finditer(r"[.!?:] |[。！？]", text))]
    in_view = [len(wanted.intersection(words.terms(text[at : at + SNIPPET_CHARACTERS]))) for at in starts]
    if not max(in_view):
        return _window(text, _odd_sentence(text, starts))
    # Of equal ones the last, so that the matching words stand first, and what follows them is in view.
    best = [at for at, count in zip(starts, in_view, strict=True) if count == max(in_view)]
    return _window(text, [at for at in best if at < best[0] + SNIPPET_CHARACTERS][-1])


def _odd_sentence(text: str, starts: list[int]) -> int:
    """In a text that repeats itself, what was matched by meaning is likelier the sentence that does not."""
    sentences = {at: words.telling_terms(text[at:end]) for at, end in zip(starts, [*starts[1:], None], strict=True)}
    uses = Counter(term for terms in sentences.values() for term in terms if term.isalpha())
    novelty = {at: sum(uses[term] == 1 for term in terms) / max(len(terms), 3) for at, terms in sentences.items()}
    is_repetitive = sum(share < 0.5 for share in novelty.values()) * 2 > len(novelty)
    return max(novelty, key=novelty.__getitem__) if is_repetitive else 0


def _window(text: str, start: int) -> str:
    end = start + SNIPPET_CHARACTERS
    return ("…" if start else "") + text[start:end].rstrip() + ("…" if end < len(text) else "")
