"""Scores for text: keywords plus meaning, with exact strings ahead of both."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from memory.models.runtime import unit
from memory.search import keywords, weights
from memory.search.candidates import Candidate, records_with
from memory.search.filters import FilteredRecords
from memory.search.keywords import Scores
from memory.search.nearest import NearestPassages
from memory.search.parse_query import ParsedQuery
from memory.search.scope_cache import Ids
from memory.store.database import EACH, each
from memory.store.passage_table import LABELS
from memory.text import words
from memory.vectors.vector_table import Vector

DAMPING_SAMPLE = 128


@dataclass(frozen=True)
class Meaning:
    """The query as the text model read it. `comparable` puts that model's cosines on the default model's scale."""

    model: str
    vector: Vector
    comparable: Callable[[Vector], Vector]
    importance: Mapping[str, float]  # by word


def gather(
    scope: FilteredRecords,
    also: FilteredRecords | None,
    question: ParsedQuery | None,
    meaning: Meaning | None,
    index: NearestPassages,
    most: int,
    most_loaded: int,
    limit_each: int,
) -> dict[int, Candidate]:
    """Candidates with their own scores, before any context. With no `question`, by meaning alone.

    The best of `also`, a part of the scope that context will favour, are taken even if they are not the best overall.
    """

    def nearest_in(part: FilteredRecords, count: int) -> dict[int, float]:
        return index.find(part, meaning.model, meaning.vector, count) if meaning else {}

    nearest = nearest_in(scope, most)
    overlaps = keywords.Overlaps(scope, question.terms if question else [], meaning.importance if meaning else {})
    literals = _literal_bonuses(scope, question, most) if question else {}
    favoured = {*nearest_in(also, most // 2), *overlaps.best(also, most // 2)} if also else set()
    passages = np.array(sorted({*nearest, *overlaps.best(scope, most), *literals, *favoured}), np.int64)

    crowd = len(nearest) if len(nearest) * 2 >= most else 0
    cosines, closeness = _compare(scope, meaning, index, passages, crowd)
    shares, keyword_scores = overlaps.of(passages)
    bonuses = np.array([literals.get(passage, 0.0) for passage in passages.tolist()])
    own_scores = keyword_scores + weights.COSINE * closeness + bonuses
    scores = dict(zip(passages.tolist(), own_scores.tolist(), strict=True))
    confidence = dict(zip(scores, _confidence(cosines, shares, bonuses).tolist(), strict=True))
    loaded = favoured.union(passages[np.argsort(-own_scores, kind="stable")[:most_loaded]].tolist())

    labels = _labels_among(scope, passages[np.isnan(cosines)])
    found: dict[int, Candidate] = {}
    by_kind: dict[int, dict[bool, float]] = defaultdict(dict)
    for passage, record in sorted(records_with(scope, loaded, limit_each), key=lambda held: -scores[held[0]]):
        candidate = found.setdefault(record.seq, record)
        candidate.passage = candidate.passage or passage
        candidate.confidence = max(candidate.confidence, confidence[passage])
        by_kind[record.seq].setdefault(passage in labels, scores[passage])
    for seq, candidate in found.items():
        best, *other = sorted(by_kind[seq].values(), reverse=True)
        candidate.score = best + weights.LABELS * sum(other)
    return found


def _compare(
    scope: FilteredRecords, meaning: Meaning | None, index: NearestPassages, passages: Ids, crowd: int
) -> tuple[Scores, Scores]:
    """Each passage's cosine (NaN without a vector), and how much closer it is than the last of the `crowd` nearest."""
    cosines, closeness = np.full(len(passages), np.nan), np.zeros(len(passages))
    if meaning:
        found, matrix = index.vectors(scope, meaning.model, passages)
        if len(found):
            at = np.searchsorted(passages, found)
            cosines[at] = ranked = meaning.comparable(np.einsum("ij,j->i", matrix, meaning.vector))
            if crowd:
                ranked = meaning.comparable(np.einsum("ij,j->i", matrix, _damped(meaning.vector, matrix)))
                # Any two texts are somewhat similar, so only similarity above the weakest candidate's counts.
                ranked = ranked - np.sort(ranked)[-crowd:][0]
            closeness[at] = np.maximum(ranked, 0)
    return cosines, closeness


def _damped(query: Vector, candidates: Vector) -> Vector:
    """The query with less of the directions that many candidates share, since those do not tell them apart."""
    sample = candidates[:: math.ceil(len(candidates) / DAMPING_SAMPLE)]
    ridge = weights.UNDAMPED_VARIANCE * len(sample) * np.eye(len(sample), dtype=np.float32)
    shared: Vector = np.linalg.solve(sample @ sample.T + ridge, sample @ query).astype(np.float32) @ sample
    return unit(query - shared)


def _confidence(cosines: Scores, shares: Scores, bonuses: Scores) -> Scores:
    """Keywords alone decide for a passage with no vector. A passage with all of them is always strong."""
    shares = np.where(bonuses >= weights.WHOLE_LITERAL, 1, shares)
    with_vector = np.maximum(cosines, 0.1 * shares) + weights.KEYWORDS_IN_CONFIDENCE * shares
    for_literals = weights.KEYWORDS_IN_CONFIDENCE * np.minimum(1, bonuses / weights.WHOLE_LITERAL)
    return np.asarray(np.where(np.isnan(cosines), shares, with_vector) + for_literals)


def _labels_among(scope: FilteredRecords, passages: Ids) -> set[int]:
    rows = scope.db.execute(
        f"SELECT id FROM passages WHERE kind = ? AND id IN {EACH}", (LABELS, each(passages.tolist()))
    )
    return {passage for (passage,) in rows}


def _literal_bonuses(scope: FilteredRecords, question: ParsedQuery, most: int) -> dict[int, float]:
    bonuses: dict[int, float] = defaultdict(float)
    for position, literal in enumerate(question.literals):
        if position == 0 and _is_plain_word(literal):
            continue
        for passage, same_case in keywords.containing(scope, literal, most).items():
            bonuses[passage] += (weights.LITERAL if position else weights.WHOLE_LITERAL) * (1.5 if same_case else 1)
    return bonuses


def _is_plain_word(literal: str) -> bool:
    """One for which "dogs" or a picture of a dog is as good an answer as "dog"."""
    return literal.isalpha() and literal[1:].islower() and bool(words.telling_terms(literal))
