"""The part of a passage worth showing."""

import re

from memory import words

SNIPPET_CHARACTERS = 200


def snippet(text: str, terms: list[str]) -> str:
    """On one line, starting at the sentence from which the most query terms are in view."""
    text = " ".join(text[:5000].split())
    if len(text) <= SNIPPET_CHARACTERS:
        return text
    wanted = set(terms)
    starts = [0, *(found.end() for found in re.finditer(r"[.!?:] |[。！？]", text))]
    start = max(starts, key=lambda at: len(wanted.intersection(words.terms(text[at : at + SNIPPET_CHARACTERS]))))
    end = start + SNIPPET_CHARACTERS
    return ("…" if start else "") + text[start:end].rstrip() + ("…" if end < len(text) else "")
