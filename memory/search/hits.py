"""From ranked candidates to the hits that are shown: repeats folded, and replacements above what they replace."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, tzinfo

from memory.record import EVENT_TYPES
from memory.search import locations
from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.search.query import Fold, Hit
from memory.search.snippets import snippet
from memory.store import links, rows
from memory.store.database import EACH, each
from memory.store.passage_table import COMMAND_LINE, ERROR_LINE, TEXT

MIN_FOLDED = 3
MAX_SUCCESSION = 50


class HitBuilder:
    def __init__(self, scope: FilteredRecords, question: ParsedQuery, zone: tzinfo) -> None:
        self._scope = scope
        self._question = question
        self._zone = zone
        self._chosen: dict[int, tuple[Candidate, Fold | None]] = {}
        self._folded: set[tuple[str, int]] = set()

    def hits(self, ranked: Iterable[Candidate], limit: int) -> list[Hit]:
        for candidate in ranked:
            if len(self._chosen) >= limit:
                break
            self._add(candidate, replacing=())
        chosen = list(self._chosen.values())[:limit]
        db = self._scope.db
        texts = db.execute(
            f"SELECT id, text FROM passages WHERE kind IN (?, ?, ?) AND id IN {EACH}",
            (TEXT, COMMAND_LINE, ERROR_LINE, each(candidate.passage for candidate, _ in chosen if candidate.passage)),
        )
        passages = dict(map(tuple, texts))
        records = rows.load(db, [candidate.seq for candidate, _ in chosen], self._zone)
        hits = []
        for (candidate, fold), record in zip(chosen, records, strict=True):
            matched = None if record.type in EVENT_TYPES else passages.get(candidate.passage)
            shown = snippet(matched or record.description or record.extracted_text or "", self._question)
            hit = Hit(record, shown, candidate.score, candidate.confidence, candidate.strong, fold)
            location = None
            if record.asset_path and matched:
                location = locations.of_text(db, candidate.seq, record.extracted_text or "", matched, self._question)
            elif record.asset_path and candidate.passage:
                location = locations.of_frame(db, candidate.seq, candidate.passage)
            hits.append(replace(hit, where=locations.label(location), seconds=location.seconds) if location else hit)
        return hits

    def _add(self, candidate: Candidate, replacing: tuple[int, ...]) -> None:
        if candidate.seq in self._chosen or (candidate.type, candidate.passage) in self._folded:
            return
        replacing = (*replacing, candidate.seq)
        for seq in links.successors(self._scope.db, candidate.seq):
            if seq not in replacing and len(replacing) < MAX_SUCCESSION and (successor := self._load(seq)):
                self._add(replace(successor, score=candidate.score + 0.001, confidence=candidate.confidence), replacing)
        folded, fold = self._fold(candidate)
        self._chosen.setdefault(folded.seq, (folded, fold))

    def _load(self, seq: int) -> Candidate | None:
        found = f"SELECT {COLUMNS} FROM records WHERE seq = ? AND {self._scope.condition}"
        row = self._scope.db.execute(found, (seq, *self._scope.parameters)).fetchone()
        return Candidate.of(row) if row else None

    def _fold(self, candidate: Candidate) -> tuple[Candidate, Fold | None]:
        """Repeats become one hit: the latest of them."""
        alike = [candidate.passage] if candidate.type in EVENT_TYPES and candidate.passage else candidate.alike
        if not alike:
            return candidate, None
        repeats = f"""FROM placements CROSS JOIN records ON seq = record
                  WHERE passage IN {EACH} AND type = ? AND source = ? AND {self._scope.condition}"""
        parameters = (each(alike), candidate.type, candidate.source, *self._scope.parameters)
        count, first, last = self._scope.db.execute(
            f"SELECT count(*), min(happened), max(happened) {repeats}", parameters
        ).fetchone()
        if count < MIN_FOLDED:
            return candidate, None
        (latest,) = self._scope.db.execute(
            f"SELECT max(seq) {repeats} AND happened = ?", (*parameters, last)
        ).fetchone()
        self._folded |= {(candidate.type, passage) for passage in alike}
        fold = Fold(count, datetime.fromtimestamp(first, self._zone), datetime.fromtimestamp(last, self._zone))
        return replace(candidate, seq=latest), fold
