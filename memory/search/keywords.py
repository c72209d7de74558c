"""Passages that share terms with the query, or contain its exact text."""

import math
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from memory.search import weights
from memory.search.filters import FilteredRecords
from memory.store.keyword_tables import MATCHES, matching
from memory.store.passage_table import COMMAND_PREFIX
from memory.text import words

# Rarity is judged as if this many more passages existed, so that it means something in a nearly empty memory.
PRIOR_PASSAGES = 50
MAX_LITERAL_ROWS = 2000
LEAST_IMPORTANCE = 0.1


Scores = NDArray[np.float64]


class Overlaps:
    """How much of the query each passage has, by the rarity of its terms within the scope.

    Passages are of about one length, so counting repeats or lengths as BM25 does gains nothing.
    """

    def __init__(self, scope: FilteredRecords, groups: list[tuple[str, ...]], importance: Mapping[str, float]) -> None:
        matches = [_passages_with(scope, group) for group in groups]
        total = scope.passage_count + PRIOR_PASSAGES
        rarities = np.array([math.log(1 + (total - len(found) + 0.5) / (len(found) + 0.5)) for found in matches])
        weighed = rarities * _relative_importance(groups, importance) ** weights.WORD_IMPORTANCE
        # Passage 0 does not exist, and stands for all that have no term.
        self._passages, positions = np.unique(np.concatenate([[0], *matches]), return_inverse=True)
        counts = [1, *map(len, matches)]
        self._shares = np.bincount(positions, np.repeat([0.0, *rarities / (rarities.sum() or 1)], counts))
        self._scores = np.bincount(positions, np.repeat([0.0, *weighed / (np.linalg.norm(weighed) or 1)], counts))

    def of(self, passages: NDArray[np.int64]) -> tuple[Scores, Scores]:
        """The rarity of the query's terms that each passage has: as a share of all, and weighed for ranking."""
        at = np.searchsorted(self._passages, passages, side="right") - 1
        at = np.where(self._passages[at] == passages, at, 0)
        return self._shares[at].astype(float), self._scores[at].astype(float)

    def best(self, scope: FilteredRecords, most: int) -> list[int]:
        """Of equals, the latest."""
        ranked = self._passages[np.argsort(self._scores, kind="stable")[:0:-1]]
        if scope.is_small:
            return list(scope.among_the_few(ranked)[:most].tolist())
        best: list[int] = []
        start, step = 0, most
        while start < len(ranked) and len(best) < most:
            kept = scope.keep(batch := ranked[start : start + step].tolist())
            best.extend(passage for passage in batch if passage in kept)
            start, step = start + step, step * 4
        return best[:most]


def containing(scope: FilteredRecords, literal: str, most: int) -> dict[int, bool]:
    """The passages in scope that hold this string, other than within a longer word; true where the case is right."""
    conditions, parameters = ["kind != 'picture'"], []
    if terms := words.query_terms(literal):
        conditions.append(f"id IN ({MATCHES})")
        as_command = _expression([COMMAND_PREFIX + term for term in terms], "AND")
        parameters.extend(matching(f"({_expression(terms, 'AND')}) OR ({as_command})"))
    if scope.is_small and terms:
        conditions.append(
            "EXISTS (SELECT 1 FROM placements CROSS JOIN records ON seq = record "
            f"WHERE passage = passages.id AND {scope.condition})"
        )
        parameters.extend(scope.parameters)
    elif scope.is_small:
        conditions.append(f"id IN {scope.all_passages}")
        parameters.extend(scope.parameters)
    # One piece, because the spaces between them may be line ends in the passage.
    piece = max(literal.split() or [literal], key=len)
    rows = scope.db.execute(
        f"SELECT id, text FROM passages WHERE {' AND '.join(conditions)} AND instr(lower(text), lower(?)) "
        "ORDER BY id DESC LIMIT ?",
        (*parameters, piece, MAX_LITERAL_ROWS),
    ).fetchall()
    if not rows:
        return {}
    exact = pattern(literal)
    loose = re.compile(exact.pattern, re.IGNORECASE)
    found = {passage: bool(exact.search(text)) for passage, text in rows if loose.search(text)}
    kept = sorted(scope.keep(found), key=lambda passage: (found[passage], passage), reverse=True)
    return {passage: found[passage] for passage in kept[:most]}


def pattern(literal: str) -> re.Pattern[str]:
    before = "(?<![A-Za-z0-9])" if literal[:1].isascii() and literal[:1].isalnum() else ""
    after = "(?![A-Za-z0-9])" if literal[-1:].isascii() and literal[-1:].isalnum() else ""
    return re.compile(before + r"\s+".join(map(re.escape, literal.split())) + after)


def _relative_importance(groups: list[tuple[str, ...]], by_word: Mapping[str, float]) -> NDArray[np.float64]:
    """Around 1, which is also the value for a term that the text model did not read."""
    by_term = {term: max(value, LEAST_IMPORTANCE) for word, value in by_word.items() for term in words.terms(word)}
    values = np.array([max(by_term.get(term, 0) for term in group) for group in groups], float)
    return np.where(values > 0, values / values[values > 0].mean(), 1) if values.any() else np.ones(len(groups))


def _passages_with(scope: FilteredRecords, group: tuple[str, ...]) -> NDArray[np.int64]:
    (listed,) = scope.db.execute(
        f"SELECT group_concat(id) FROM ({MATCHES})", matching(_expression(group, "OR"))
    ).fetchone()
    found = np.fromstring(listed or "", np.int64, sep=",")
    return scope.among_the_few(found) if scope.is_small else found


def _expression(terms: list[str] | tuple[str, ...], operator: str) -> str:
    # Terms hold no punctuation, and quoting keeps one such as "not" from being read as an operator.
    # One that ends in a star is a prefix.
    return f" {operator} ".join(f'"{term}"'.replace('*"', '"*') for term in terms)
