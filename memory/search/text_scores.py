"""Scores for text: keywords plus meaning, with exact strings ahead of both."""

from collections import defaultdict
from collections.abc import Callable

from memory.search import keywords
from memory.search.candidates import Candidate, records_with
from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.store.passage_table import LABELS
from memory.text import words

COSINE_WEIGHT = 3.3
LABELS_WEIGHT = 0.3
# Each is added for a match in any case, and half as much again for the right case.
WHOLE_LITERAL_WEIGHT, LITERAL_WEIGHT = 4.0, 0.8
SHARE_IN_CONFIDENCE = 0.5

# Cosines by passage: of the nearest in scope, and of those named.
Cosines = Callable[[FilteredRecords, int], dict[int, float]]
CosinesOf = Callable[[list[int]], dict[int, float]]


def gather(
    scope: FilteredRecords,
    also: FilteredRecords | None,
    question: ParsedQuery | None,
    nearest: Cosines,
    cosines_of: CosinesOf,
    most: int,
    limit_each: int,
) -> dict[int, Candidate]:
    """Candidates with their own scores, before any context. With no `question`, by meaning alone.

    The best of `also`, a part of the scope that context will favour, are taken even if they are not the best overall.
    """
    cosines = nearest(scope, most)
    # Any two texts are somewhat similar, so only similarity above the weakest candidate's counts.
    floor = min(cosines.values()) if len(cosines) * 2 >= most else 0
    overlaps = keywords.Overlaps(scope, question.terms if question else [])
    literals = _literal_bonuses(scope, question, most) if question else {}
    passages = {*cosines, *overlaps.best(scope, most), *literals}
    if also:
        passages |= {*nearest(also, most // 2), *overlaps.best(also, most // 2)}
    cosines |= cosines_of(list(passages - set(cosines)))

    scores, confidence = {}, {}
    for passage, overlap in overlaps.of(list(passages)).items():
        cosine, bonus = cosines.get(passage), literals.get(passage, 0)
        scores[passage] = overlap.score + COSINE_WEIGHT * max(0, (cosine or 0) - floor) + bonus
        share = 1 if bonus >= WHOLE_LITERAL_WEIGHT else overlap.share
        # Keywords alone decide for a passage with no vector. A passage with all of them is always strong.
        confidence[passage] = share if cosine is None else max(cosine, 0.1 * share) + SHARE_IN_CONFIDENCE * share
        confidence[passage] += SHARE_IN_CONFIDENCE * min(1, bonus / WHOLE_LITERAL_WEIGHT)

    found: dict[int, Candidate] = {}
    by_kind: dict[int, dict[bool, float]] = defaultdict(dict)
    for passage, kind, record in sorted(records_with(scope, scores, limit_each), key=lambda held: -scores[held[0]]):
        candidate = found.setdefault(record.seq, record)
        candidate.passage = candidate.passage or passage
        candidate.confidence = max(candidate.confidence, confidence[passage])
        by_kind[record.seq].setdefault(kind == LABELS, scores[passage])
    for seq, candidate in found.items():
        best, *other = sorted(by_kind[seq].values(), reverse=True)
        candidate.score = best + LABELS_WEIGHT * sum(other)
    return found


def _literal_bonuses(scope: FilteredRecords, question: ParsedQuery, most: int) -> dict[int, float]:
    bonuses: dict[int, float] = defaultdict(float)
    for position, literal in enumerate(question.literals):
        if position == 0 and _is_plain_word(literal):
            continue
        for passage, same_case in keywords.containing(scope, literal, most).items():
            bonuses[passage] += (LITERAL_WEIGHT if position else WHOLE_LITERAL_WEIGHT) * (1.5 if same_case else 1)
    return bonuses


def _is_plain_word(literal: str) -> bool:
    """One for which "dogs" or a picture of a dog is as good an answer as "dog"."""
    return literal.isalpha() and literal[1:].islower() and bool(words.telling_terms(literal))
