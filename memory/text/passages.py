"""Long text cut into passages that the text model can read whole."""

import re
from collections import Counter

from memory.text.words import telling_terms

PASSAGE_CHARACTERS = 700
OVERLAP_CHARACTERS = 120
LONG_CHARACTERS = 3000
OUTLIER_TERMS, OUTLIER_NOVELTY = 3, 0.66
# From the best place to cut to the worst.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？]|\n", r"\s")]
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|[.!?](?=\S))+[.!?。！？]?")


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


def outlier_sentences(text: str) -> list[str]:
    """Sentences of a long text on another subject than the rest, which their passage's vector would miss."""
    if len(text) < LONG_CHARACTERS:
        return []
    sentences = [(sentence, telling_terms(sentence)) for sentence in _SENTENCE.findall(text)]
    uses = Counter(term for _, terms in sentences for term in terms)
    novelty = {
        sentence.strip(): sum(uses[term] == 1 and term.isalpha() for term in terms) / len(terms)
        for sentence, terms in sentences
        if len(terms) >= OUTLIER_TERMS and len(sentence) < PASSAGE_CHARACTERS // 2
    }
    most_novel = sorted(novelty, key=novelty.__getitem__, reverse=True)[: len(text) // LONG_CHARACTERS]
    return [sentence for sentence in most_novel if novelty[sentence] >= OUTLIER_NOVELTY]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
