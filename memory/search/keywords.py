"""Passages that share terms with the query, or contain its exact text."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.search.filters import FilteredRecords
from memory.store.database import EACH
from memory.store.passage_table import COMMAND_PREFIX
from memory.text.words import query_terms

# Rarity is judged as if this many more passages existed, so that it means something in a nearly empty memory.
PRIOR_PASSAGES = 50
MAX_LITERAL_ROWS = 2000


@dataclass(frozen=True)
class Overlap:
    """The rarity of the query's terms that a passage has: as a `share` of all, and as a `score` for ranking."""

    share: float
    score: float


class Overlaps:
    """How much of the query each passage has, by the rarity of its terms within the scope.

    Passages are of about one length, so counting repeats or lengths as BM25 does gains nothing.
    """

    def __init__(self, scope: FilteredRecords, terms: list[tuple[str, ...]]) -> None:
        matches = [_passages_with(scope, group) for group in terms]
        total = scope.passage_count + PRIOR_PASSAGES
        rarities = np.array([math.log(1 + (total - len(found) + 0.5) / (len(found) + 0.5)) for found in matches])
        self._whole, self._length = float(rarities.sum()) or 1, float(np.linalg.norm(rarities)) or 1
        # Passage 0 does not exist, and stands for all that have no term.
        self._passages, positions = np.unique(np.concatenate([[0], *matches]), return_inverse=True)
        self._sums = np.bincount(positions, np.repeat([0.0, *rarities], [1, *map(len, matches)]))

    def of(self, passages: list[int]) -> dict[int, Overlap]:
        at = np.searchsorted(self._passages, passages, side="right") - 1
        sums = np.where(self._passages[at] == passages, self._sums[at], 0).tolist()
        return {key: Overlap(sum_ / self._whole, sum_ / self._length) for key, sum_ in zip(passages, sums, strict=True)}

    def best(self, scope: FilteredRecords, most: int) -> list[int]:
        """Of equals, the latest."""
        ranked = self._passages[np.argsort(self._sums, kind="stable")[:0:-1]]
        if scope.few_passages:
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
    if terms := query_terms(literal):
        conditions.append("id IN (SELECT rowid FROM passage_terms WHERE passage_terms MATCH ?)")
        as_command = _expression([COMMAND_PREFIX + term for term in terms], "AND")
        parameters.append(f"({_expression(terms, 'AND')}) OR ({as_command})")
    if scope.few_passages:
        conditions.append(f"{'+' if terms else ''}id IN {EACH}")
        parameters.append(scope.few_passages)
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


def _passages_with(scope: FilteredRecords, group: tuple[str, ...]) -> NDArray[np.int64]:
    (listed,) = scope.db.execute(
        "SELECT group_concat(rowid) FROM passage_terms WHERE passage_terms MATCH ?", (_expression(group, "OR"),)
    ).fetchone()
    found = np.fromstring(listed or "", np.int64, sep=",")
    return scope.among_the_few(found) if scope.few_passages else found


def _expression(terms: list[str] | tuple[str, ...], operator: str) -> str:
    # Terms hold no punctuation, and quoting keeps one such as "not" from being read as an operator.
    return f" {operator} ".join(f'"{term}"' for term in terms)
