"""From ranked candidates to the hits that are shown: repeats folded, and replacements above what they replace."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from memory.record import EVENT_TYPES
from memory.search import locations
from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.later import Asked, LaterStatements, Related
from memory.search.parse_query import ParsedQuery
from memory.search.query import Fold, Hit
from memory.search.snippets import SNIPPET_CHARACTERS, snippet
from memory.search.successors import should_lead
from memory.search.weights import NOTES
from memory.store import links, rows
from memory.store.database import EACH, each
from memory.store.passage_table import COMMAND_LINE, ERROR_LINE, TEXT
from memory.text.excerpts import clipped, display_text

MIN_FOLDED = 3
MAX_SUCCESSION, FIRST_HITS = 50, 10


class HitBuilder:
    def __init__(self, scope: FilteredRecords, question: ParsedQuery, later: LaterStatements, zone: tzinfo) -> None:
        self._later = later
        self._scope = scope
        self._question = question
        self._zone = zone
        self._chosen: dict[int, tuple[Candidate, Fold | None]] = {}
        self._folded: set[tuple[str, int]] = set()

    def hits(self, ranked: Sequence[Candidate], limit: int, *, by_score: bool) -> list[Hit]:
        """`by_score` is false where the order is by time, which a later statement then does not change."""
        for candidate in ranked:
            if len(self._chosen) >= limit:
                break
            self._add(candidate, replacing=())
        chosen = list(self._chosen.values())[:limit]
        asked = Asked(self._question.every_term, [one.seq for one in ranked[:FIRST_HITS]])
        later = self._later.after(self._scope.db, {one.seq: one.passage for one, _ in chosen}, asked)
        if by_score and chosen and self._question.text and (leader := self._leader(chosen[0][0], later, ranked)):
            chosen = [(leader, None), *(one for one in chosen if one[0].seq != leader.seq)][:limit]
            later |= self._later.after(self._scope.db, {leader.seq: leader.passage}, asked)
        texts = passage_texts(self._scope.db, [candidate.passage for candidate, _ in chosen])
        records = rows.load(self._scope.db, [candidate.seq for candidate, _ in chosen], self._zone)
        scores = sorted((candidate.score for candidate, _ in chosen), reverse=True)
        shown_later = later_hits(self._scope.db, later, self._zone)
        hits = []
        for position, ((candidate, fold), record) in enumerate(zip(chosen, records, strict=True)):
            matched = None if record.type in EVENT_TYPES else texts.get(candidate.passage)
            shown = snippet(matched or record.description or record.extracted_text or "", self._question)
            score = scores[position] if by_score else candidate.score
            hit = Hit(
                record,
                shown,
                score,
                candidate.confidence,
                candidate.strong,
                fold,
                later=shown_later.get(candidate.seq, ()),
            )
            location = None
            if record.asset_path and matched:
                location = locations.of_text(
                    self._scope.db, candidate.seq, record.extracted_text or "", matched, self._question
                )
            elif record.asset_path and candidate.passage:
                location = locations.of_frame(self._scope.db, candidate.seq, candidate.passage)
            hits.append(replace(hit, where=locations.label(location), seconds=location.seconds) if location else hit)
        return hits

    def _leader(
        self, first: Candidate, later: dict[int, list[Related]], ranked: Sequence[Candidate]
    ) -> Candidate | None:
        """The latest statement on the first hit's subject, unless the question tells the two apart."""
        if first.source == "heard" and (typed := self._typed_before(first, ranked)):
            return replace(typed, score=first.score + 0.001)
        related = later.get(first.seq, [])
        texts = passage_texts(self._scope.db, [first.passage, *(one.passage for one in related)])
        for one in related:
            match = next((other.confidence for other in ranked if other.seq == one.seq), 0) / (first.confidence or 1)
            old, new = texts.get(first.passage, ""), texts.get(one.passage, "")
            leader = self._load(one.seq)
            # Two documents are near for their sender or form alone, whatever is asked.
            is_near = one.cosine >= NOTES and first.type != "document"
            if leader and leader.source == "heard" and first.source != "heard":
                continue
            if leader and should_lead(self._question, old, new, match, is_near=is_near):
                return replace(leader, passage=one.passage, score=first.score + 0.001, confidence=first.confidence)
        return None

    def _typed_before(self, heard: Candidate, ranked: Sequence[Candidate]) -> Candidate | None:
        """What the owner wrote on the subject goes ahead of what anyone said later, and names that as `later`."""
        typed = {one.seq: one for one in ranked[:FIRST_HITS] if one.strong and one.source != "heard"}
        return next((typed[seq] for seq in self._later.before(self._scope.db, heard.seq) if seq in typed), None)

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


def later_hits(db: sqlite3.Connection, later: Mapping[int, list[Related]], zone: tzinfo) -> dict[int, list[Hit]]:
    related = {one.seq: one for found in later.values() for one in found}
    if not related:
        return {}
    records = dict(zip(related, rows.load(db, list(related), zone), strict=True))
    texts = passage_texts(db, [one.passage for found in later.values() for one in found])
    return {
        seq: [
            Hit(records[one.seq], clipped(texts.get(one.passage) or display_text(records[one.seq]), SNIPPET_CHARACTERS))
            for one in found
        ]
        for seq, found in later.items()
    }


def passage_texts(db: sqlite3.Connection, passages: Iterable[int | None]) -> dict[int | None, str]:
    found = f"SELECT id, text FROM passages WHERE kind IN (?, ?, ?) AND id IN {EACH}"
    return dict(map(tuple, db.execute(found, (TEXT, COMMAND_LINE, ERROR_LINE, each(filter(None, passages))))))
