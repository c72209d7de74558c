"""Later statements on the subject of a memory, found near that memory's vector and not near the question.

Look-alikes, such as two lockers' codes, are just as near. So a later statement is named, and replaces nothing.
"""

import json
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.search.same_subject import REPORTS_A_REPLACEMENT, is_same_subject, opens_with_a_change
from memory.search.speakers import OWNER
from memory.search.weights import ASKED_ABOUT, BEHIND_THE_BEST, NOTES, SAME_TEXT, TALK, TALK_WITH_NO_SHARED_WORD
from memory.store import links
from memory.store.database import EACH, each
from memory.store.statements import NOT_REPLACED
from memory.text.utterances import stated, subject_terms
from memory.vectors import vector_table
from memory.vectors.vector_table import Vector

# The passages compared: the latest of notes, documents and decisions, and the latest of the owner's statements.
MAX_WRITTEN, MAX_SAID, MAX_STATEMENT_CHARACTERS = 8000, 2000, 700
MAX_LATER, CONSIDERED = 3, 8
# A replacement that a reply mentions further on is one item among other work.
OPENING = 100

_WRITTEN = "(type IN ('note', 'document') OR statement IN ('decision', 'rule'))"
_SAID = f"type = 'message' AND +speaker = '{OWNER}' AND length(description) <= {MAX_STATEMENT_CHARACTERS}"
_ROWS = """SELECT seq, happened, project, passage, data, text FROM {} CROSS JOIN passages ON passages.id = passage
           WHERE +model = ? AND {}"""
_BY_RECORD = "records CROSS JOIN placements ON record = seq CROSS JOIN vectors USING (passage)"
_BY_VECTOR = "vectors CROSS JOIN placements USING (passage) CROSS JOIN records ON seq = record"


class Related(NamedTuple):
    seq: int
    passage: int | None
    cosine: float


class Asked(NamedTuple):
    """A question's terms and its first hits."""

    terms: Sequence[str] = ()
    hits: Sequence[int] = ()


UNASKED = Asked()


@dataclass(frozen=True)
class _Pool:
    """One row a passage. `mark` is the last vector, record and correction that it knows of."""

    mark: tuple[int, ...]
    seqs: NDArray[np.int64]
    passages: NDArray[np.int64]
    times: NDArray[np.float64]
    projects: NDArray[np.int64]  # hashes, and 0 for none
    is_said: NDArray[np.bool_]
    is_an_order: NDArray[np.bool_]  # said, and opens with a change
    matrix: Vector


class LaterStatements:
    def __init__(self, model: str) -> None:
        self._model = model
        self._pool: _Pool | None = None
        self._lock = threading.Lock()

    def after(
        self, db: sqlite3.Connection, passage_of: Mapping[int, int | None], asked: Asked = UNASKED
    ) -> dict[int, list[Related]]:
        """For each record, given with its passage that matters: what replaces it or follows it, the latest first."""
        found = self._related(db, passage_of, asked, later=True)
        replaced = f"SELECT DISTINCT target FROM links WHERE target IN {EACH} AND relation = 'supersedes'"
        for (seq,) in db.execute(replaced, (each(passage_of),)).fetchall():
            explicit = [Related(new, None, 1) for new in links.successors(db, seq)]
            others = [one for one in found.get(seq, ()) if one.seq not in {new.seq for new in explicit}]
            both = {one.seq: one for one in [*explicit, *others][:MAX_LATER]}
            in_order = f"SELECT seq FROM records WHERE seq IN {EACH} ORDER BY happened DESC"
            found[seq] = [both[new] for (new,) in db.execute(in_order, (each(both),))]
        return found

    def before(self, db: sqlite3.Connection, seq: int) -> list[int]:
        """The earlier notes and statements that this one may replace."""
        earlier = [one.seq for one in self._related(db, {seq: None}, UNASKED, later=False).get(seq, ())]
        current = f"""SELECT seq FROM records WHERE seq IN {EACH} AND (type = 'note' OR statement IS NOT NULL)
                      AND {NOT_REPLACED} ORDER BY happened DESC"""
        return [old for (old,) in db.execute(current, (each(earlier),))]

    def _related(
        self, db: sqlite3.Connection, passage_of: Mapping[int, int | None], asked: Asked, *, later: bool
    ) -> dict[int, list[Related]]:
        if not len((pool := self._current(db)).seqs):
            return {}
        own = db.execute(
            """SELECT seq, happened, project, type, data, text, min(iif(passage = matched, -1, position))
               FROM (SELECT CAST(key AS INTEGER) AS asked, value AS matched FROM json_each(?))
               CROSS JOIN records ON seq = asked
               CROSS JOIN placements ON record = seq CROSS JOIN vectors USING (passage)
               CROSS JOIN passages ON passages.id = passage
               WHERE +model = ?
               AND (+type IN ('note', 'document', 'message') OR +statement IS NOT NULL) GROUP BY seq""",
            (json.dumps(passage_of), self._model),
        ).fetchall()
        if not own or len(own[0]["data"]) != 2 * pool.matrix.shape[1]:
            return {}
        found = {}
        vectors = vector_table.matrix(row["data"] for row in own)
        pools = [(one, *_compared(one, vectors, asked)) for one in (pool, self._replies(db, asked)) if len(one.seqs)]
        for at, row in enumerate(own):
            near = [
                pair
                for one, cosines, is_near in pools
                if is_near[at].any()
                for pair in self._near(db, one, row, np.flatnonzero(is_near[at]), cosines[at], asked, later)
            ]
            if near:
                found[row["seq"]] = [one for _, one in sorted(near[:MAX_LATER], reverse=True)]
        return found

    def _replies(self, db: sqlite3.Connection, asked: Asked) -> _Pool:
        """Claude's short replies among the first hits that report a replacement: "BullMQ is gone"."""
        among = f"seq IN {EACH} AND +speaker = 'assistant' AND length(description) <= {MAX_STATEMENT_CHARACTERS}"
        replies = db.execute(_ROWS.format(_BY_RECORD, among), (self._model, each(asked.hits)))
        return _pool_of((), [], [row for row in replies if REPORTS_A_REPLACEMENT.search(row["text"][:OPENING])])

    def _near(
        self,
        db: sqlite3.Connection,
        pool: _Pool,
        own: sqlite3.Row,
        rows: NDArray[np.intp],
        cosines: Vector,
        asked: Asked,
        later: bool,
    ) -> list[tuple[float, Related]]:
        """Those of these rows that are on the same subject, each with its time, the nearest first."""
        times, seqs = pool.times[rows], pool.seqs[rows]
        is_after = (times > own["happened"]) | ((times == own["happened"]) & (seqs > own["seq"]))
        in_reach = (seqs != own["seq"]) & (is_after if later else ~is_after & ~pool.is_said[rows])
        if own["project"]:
            in_reach &= (pool.projects[rows] == 0) | (pool.projects[rows] == _key(own["project"]))
        rows = rows[in_reach]
        near: dict[int, tuple[float, Related]] = {}
        for row in rows[np.argsort(-cosines[rows])][:CONSIDERED]:
            cosine = float(cosines[row])
            if near and cosine < max(one.cosine for _, one in near.values()) - BEHIND_THE_BEST:
                break
            seq, passage = int(pool.seqs[row]), int(pool.passages[row])
            other = db.execute(
                "SELECT text, type FROM passages, records WHERE passages.id = ? AND seq = ?", (passage, seq)
            ).fetchone()
            if not other or not is_same_subject(own, other, cosine, asked.terms):
                continue
            is_derived = db.execute("SELECT 1 FROM sources WHERE record = ? AND source = ?", (seq, own["seq"]))
            if is_derived.fetchone() or (later and not self._is_nearest_before(pool, row, cosine)):
                continue
            near.setdefault(seq, (pool.times[row], Related(seq, passage, cosine)))
        return list(near.values())

    @staticmethod
    def _is_nearest_before(pool: _Pool, row: int, cosine: float) -> bool:
        """False if the new statement follows up something else far more closely."""
        if cosine >= TALK_WITH_NO_SHARED_WORD:
            return True
        others = (pool.times < pool.times[row]) & (pool.is_said == pool.is_said[row])
        return bool((pool.matrix @ pool.matrix[row]).max(initial=0, where=others) <= cosine + 2 * BEHIND_THE_BEST)

    def _current(self, db: sqlite3.Connection) -> _Pool:
        """New rows are added. A correction, an erasure or a change of model has it read again."""
        mark = tuple(
            db.execute(
                """SELECT (SELECT coalesce(max(id), 0) FROM vectors), (SELECT coalesce(max(seq), 0) FROM records),
                   (SELECT coalesce(max(id), 0) FROM trail)"""
            ).fetchone()
        )
        with self._lock:
            if (pool := self._pool) and pool.mark == mark:
                return pool
            changed = "SELECT 1 FROM trail WHERE id > ? AND action != 'stored'"
            is_stale = not pool or mark < pool.mark or mark[0] - pool.mark[0] > MAX_SAID
            if not pool or is_stale or db.execute(changed, (pool.mark[2],)).fetchone():
                self._pool = self._read(db, mark)
            else:
                self._pool = self._extended(db, pool, mark)
            return self._pool

    def _read(self, db: sqlite3.Connection, mark: tuple[int, ...]) -> _Pool:
        latest = """seq IN (SELECT seq FROM records WHERE {0} ORDER BY happened DESC LIMIT {1})
                    ORDER BY type = 'document', happened DESC LIMIT {1}"""
        written, said = (
            db.execute(_ROWS.format(_BY_RECORD, latest.format(kind, limit)), (self._model,)).fetchall()
            for kind, limit in ((_WRITTEN, MAX_WRITTEN), (_SAID, MAX_SAID))
        )
        return _pool_of(mark, written, said)

    def _extended(self, db: sqlite3.Connection, pool: _Pool, mark: tuple[int, ...]) -> _Pool:
        sources = (
            (_BY_VECTOR, f"vectors.id > {pool.mark[0]}"),
            (_BY_RECORD, f"seq > {pool.mark[1]} AND vectors.id <= {pool.mark[0]}"),
        )
        written, said = (
            [
                row
                for tables, new in sources
                for row in db.execute(_ROWS.format(tables, f"{new} AND {kind}"), (self._model,))
            ]
            for kind in (_WRITTEN, f"+{_SAID}")
        )
        new = _pool_of(mark, written, said)
        if not len(new.seqs):
            return replace(pool, mark=new.mark)
        if (
            not len(pool.seqs)
            or len(pool.seqs) > MAX_WRITTEN + 2 * MAX_SAID
            or new.matrix.shape[1] != pool.matrix.shape[1]
        ):
            return self._read(db, mark)
        columns = (np.concatenate([getattr(pool, one.name), getattr(new, one.name)]) for one in fields(_Pool)[1:])
        return _Pool(new.mark, *columns)


def _compared(pool: _Pool, vectors: Vector, asked: Asked) -> tuple[Vector, NDArray[np.bool_]]:
    """The cosine of each vector with each row, and whether that row is near enough to be read."""
    cosines = vectors @ pool.matrix.T
    least = np.where(pool.is_said & ~pool.is_an_order, TALK, ASKED_ABOUT if asked.terms else NOTES)
    # A terse order such as "bump retries to 7" is near nothing, but the question finds it.
    least[[row for row in np.flatnonzero(pool.is_an_order) if pool.seqs[row] in asked.hits]] = -1
    return cosines, (cosines >= least.astype(np.float32)) & (cosines < SAME_TEXT)


def _pool_of(mark: tuple[int, ...], written: list[sqlite3.Row], said: list[sqlite3.Row]) -> _Pool:
    said = [row for row in said if not row["text"].startswith("/") and len(subject_terms(stated(row["text"]))) >= 2]
    rows = written + said
    return _Pool(
        mark,
        np.array([row["seq"] for row in rows], np.int64),
        np.array([row["passage"] for row in rows], np.int64),
        np.array([row["happened"] for row in rows], np.float64),
        np.array([_key(row["project"]) for row in rows], np.int64),
        np.arange(len(rows)) >= len(written),
        np.array([False] * len(written) + [opens_with_a_change(row["text"]) for row in said], bool),
        vector_table.matrix(row["data"] for row in rows) if rows else np.empty((0, 0), np.float32),
    )


def _key(project: str | None) -> int:
    return hash(project) if project else 0
