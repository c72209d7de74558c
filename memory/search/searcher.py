"""A search from start to end: gather passages, score them, and answer with one hit a record."""

from contextlib import suppress
from datetime import datetime

from memory import words
from memory.index.chroma import ChromaIndex
from memory.index.encoders import Encoders
from memory.models import ModelUnavailable, match_logit
from memory.search import keywords
from memory.search.nearest import nearest
from memory.search.query import Answer, Hit, Query
from memory.search.scope import Scope
from memory.search.snippets import snippet
from memory.store import rows
from memory.store.database import EACH, Database, each
from memory.store.placements import TEXT

CANDIDATES = 200
STRONG_SCORE = 0.45


class Searcher:
    def __init__(self, database: Database, encoders: Encoders, chroma: ChromaIndex) -> None:
        self._database = database
        self._encoders = encoders
        self._chroma = chroma

    def search(self, query: Query, now: datetime) -> Answer:
        assert now.tzinfo
        with self._database.read() as db:
            scope = Scope(db, query, now)
            (unindexed,) = db.execute("SELECT count(DISTINCT record) FROM jobs WHERE failed = 0").fetchone()
            if not query.query.strip():
                listed = rows.load(db, scope.newest(query.limit, stored_order=query.recent), now.tzinfo)
                return Answer([Hit(record, 0, snippet(record.description, []), True) for record in listed], unindexed)
            terms = words.query_terms(query.query)
            scores = self._passage_scores(scope, query, terms)
            placed = db.execute(
                f"""SELECT seq, happened, passage, kind, text FROM placements CROSS JOIN records ON seq = record
                    JOIN passages ON passages.id = passage WHERE passage IN {EACH} AND {scope.condition}""",
                (each(scores), *scope.parameters),
            ).fetchall()
            best: dict[int, tuple[float, str | None]] = {}
            for row in sorted(placed, key=lambda row: (scores[row["passage"]], row["happened"]), reverse=True):
                best.setdefault(row["seq"], (scores[row["passage"]], row["text"] if row["kind"] == TEXT else None))
            seqs = list(best)[: query.limit]
            hits = [
                Hit(
                    record,
                    best[seq][0],
                    snippet(best[seq][1] or record.description, terms),
                    best[seq][0] > STRONG_SCORE,
                )
                for seq, record in zip(seqs, rows.load(db, seqs, now.tzinfo), strict=True)
            ]
            return Answer(hits, unindexed)

    def _passage_scores(self, scope: Scope, query: Query, terms: list[str]) -> dict[int, float]:
        most = max(CANDIDATES, query.limit)
        found = {} if query.mode == "semantic" else keywords.matching(scope, terms, most)
        top = max(found.values(), default=1.0)
        scores = {passage: 0.5 * score / top for passage, score in found.items()}
        if query.mode == "metadata":
            return scores
        with suppress(ModelUnavailable), self._encoders.text() as text:
            name = self._encoders.text_model.name
            for passage, cosine in nearest(scope, self._chroma, name, text.query(query.query), most).items():
                scores[passage] = scores.get(passage, 0) + cosine
        if scope.has_pictures():
            with suppress(ModelUnavailable), self._encoders.picture() as picture:
                name = self._encoders.picture_model.name
                for passage, cosine in nearest(scope, self._chroma, name, picture.query(query.query), most).items():
                    scores[passage] = STRONG_SCORE + (match_logit(cosine) + 5) / 10
        return scores
