"""Long text cut into passages that the text model can read whole."""

import re

PASSAGE_CHARACTERS = 700
OVERLAP_CHARACTERS = 120
# From the best place to cut to the worst.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？]|\n", r"\s")]


def split(text: str) -> list[str]:
    """Passages that cover `text`, ending at paragraphs or sentences and overlapping by a short sentence."""
    passages = []
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        end = _last_break(text, start + PASSAGE_CHARACTERS // 2, start + PASSAGE_CHARACTERS)
        passages.append(text[start:end])
        sentence = _BREAKS[1].search(text, end - OVERLAP_CHARACTERS, end - 2)
        start = sentence.end() if sentence else end
    passages.append(text[start:])
    return [passage for passage in map(str.strip, passages) if passage]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
