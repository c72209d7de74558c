"""Passages whose vectors are near the query's: by Chroma where there are many, and exactly otherwise."""

import numpy as np
from numpy.typing import NDArray

from memory.search.filters import FilteredRecords
from memory.store.database import EACH, each
from memory.vectors import vector_table
from memory.vectors.chroma.sync import ChromaIndex
from memory.vectors.vector_table import Vector

FEW_VECTORS = 2000
# With a filter, Chroma is asked for a little more than is needed, and then for much more.
OVERFETCH = (1.25, 6)


def nearest(scope: FilteredRecords, chroma: ChromaIndex, model: str, query: Vector, most: int) -> dict[int, float]:
    """The nearest passages in scope, with their cosines."""
    if scope.few_passages:
        return scan_all(scope, chroma, model, query, most)
    is_large = scope.db.execute("SELECT 1 FROM vectors WHERE model = ? LIMIT 1 OFFSET ?", (model, FEW_VECTORS))
    if is_large.fetchone():
        for overfetch in (1,) if scope.is_everything else OVERFETCH:
            if found := _from_chroma(scope, chroma, model, query, most, round(most * overfetch)):
                return found
    return scan_all(scope, chroma, model, query, most)


def scan_all(scope: FilteredRecords, chroma: ChromaIndex, model: str, query: Vector, most: int) -> dict[int, float]:
    if scope.few_passages:
        return _best(*chroma.recent.scan(scope.db, model, scope.few_passage_ids, query), most)
    if scope.is_everything:
        return _scan(scope, model, query, most, "1")
    return _scan(scope, model, query, most, f"+passage IN {scope.all_passages}", *scope.parameters)


def _from_chroma(
    scope: FilteredRecords, chroma: ChromaIndex, model: str, query: Vector, most: int, asked: int
) -> dict[int, float] | None:
    if not (answer := chroma.nearest(model, query, asked)):
        return None
    indexed, covered = dict(answer[0]), answer[1]
    rows = scope.db.execute(f"SELECT id, passage FROM vectors WHERE id IN {EACH}", (each(indexed),))
    cosines = {passage: indexed[key] for key, passage in rows} | _scan(scope, model, query, asked, "id > ?", covered)
    kept = sorted(scope.keep(cosines), key=cosines.__getitem__, reverse=True)[:most]
    return {passage: cosines[passage] for passage in kept} if len(kept) * 2 >= most else None


def _scan(
    scope: FilteredRecords, model: str, query: Vector, most: int, condition: str, *parameters: object
) -> dict[int, float]:
    rows = scope.db.execute(f"SELECT passage, data FROM vectors WHERE model = ? AND {condition}", (model, *parameters))
    return _best(*vector_table.scan(rows, query), most)


def _best(passages: NDArray[np.int64], cosines: Vector, most: int) -> dict[int, float]:
    best = np.argsort(-cosines)[:most]
    return dict(zip(passages[best].tolist(), cosines[best].tolist(), strict=True))
