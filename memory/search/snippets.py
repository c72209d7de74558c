"""The part of a passage worth showing."""

import re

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
    return _window(text, starts[in_view.index(max(in_view))])


def _window(text: str, start: int) -> str:
    end = start + SNIPPET_CHARACTERS
    return ("…" if start else "") + text[start:end].rstrip() + ("…" if end < len(text) else "")
