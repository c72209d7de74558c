"""Passages whose vectors are near the query's: by Chroma where there are many, and exactly otherwise."""

import numpy as np
from numpy.typing import NDArray

from memory.search.filters import FilteredRecords
from memory.store.database import EACH, each
from memory.vectors import vector_table
from memory.vectors.chroma.sync import ChromaIndex
from memory.vectors.scan_cache import Ids, ScanCache
from memory.vectors.vector_table import Vector

FEW_VECTORS = 2000
# With a filter, Chroma is asked for a little more than is needed, and then for much more.
OVERFETCH = (1.25, 6)


class NearestPassages:
    def __init__(self, chroma: ChromaIndex) -> None:
        self._chroma = chroma
        self._cache = ScanCache()

    def find(self, scope: FilteredRecords, model: str, query: Vector, limit: int) -> dict[int, float]:
        """The nearest passages in scope, with their cosines."""
        if scope.is_small:
            return self.scan_all(scope, model, query, limit)
        is_large = scope.db.execute("SELECT 1 FROM vectors WHERE model = ? LIMIT 1 OFFSET ?", (model, FEW_VECTORS))
        if is_large.fetchone():
            for overfetch in (1,) if scope.is_everything else OVERFETCH:
                if found := self._from_chroma(scope, model, query, limit, round(limit * overfetch)):
                    return found
        return self.scan_all(scope, model, query, limit)

    def vectors(self, scope: FilteredRecords, model: str, passages: Ids) -> tuple[Ids, Vector]:
        """Those of these passages that have a vector of this model, in order, and their vectors."""
        if scope.is_small and (cached := self._cache.look_up(scope.db, model, passages)):
            return cached
        found, matrix = vector_table.of_passages(scope.db, model, passages.tolist())
        return np.array(found, np.int64), matrix

    def scan_all(self, scope: FilteredRecords, model: str, query: Vector, limit: int) -> dict[int, float]:
        if scope.few_passages is not None:
            return _best(*self._cache.scan(scope.db, model, scope.few_passages, query), limit)
        if scope.is_everything:
            return _scan(scope, model, query, limit, "1")
        return _scan(scope, model, query, limit, f"+passage IN {scope.all_passages}", *scope.parameters)

    def _from_chroma(
        self, scope: FilteredRecords, model: str, query: Vector, limit: int, asked: int
    ) -> dict[int, float] | None:
        if not (answer := self._chroma.nearest(model, query, asked)):
            return None
        indexed, covered = dict(answer[0]), answer[1]
        rows = scope.db.execute(f"SELECT id, passage FROM vectors WHERE id IN {EACH}", (each(indexed),))
        cosines = {passage: indexed[key] for key, passage in rows} | _scan(
            scope, model, query, asked, "id > ?", covered
        )
        kept = sorted(scope.keep(cosines), key=cosines.__getitem__, reverse=True)[:limit]
        return {passage: cosines[passage] for passage in kept} if len(kept) * 2 >= limit else None


def _scan(
    scope: FilteredRecords, model: str, query: Vector, limit: int, condition: str, *parameters: object
) -> dict[int, float]:
    rows = scope.db.execute(f"SELECT passage, data FROM vectors WHERE model = ? AND {condition}", (model, *parameters))
    return _best(*vector_table.scan(rows, query), limit)


def _best(passages: NDArray[np.int64], cosines: Vector, limit: int) -> dict[int, float]:
    best = np.argpartition(-cosines, limit)[:limit] if limit < len(cosines) else np.arange(len(cosines))
    best = best[np.argsort(-cosines[best])]
    return dict(zip(passages[best].tolist(), cosines[best].tolist(), strict=True))
