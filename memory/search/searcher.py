"""A search from start to end."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime

from memory.errors import BadInput
from memory.models.loaded import LoadedModels
from memory.models.within_deadline import ModelsWithinDeadline, TimeLimit
from memory.search import context_scores, keywords, speakers, worded_filters
from memory.search.candidates import STRONG, Candidate, keep_a_strong_one_in_view
from memory.search.filters import FilteredRecords
from memory.search.hits import HitBuilder, later_hits, passage_texts
from memory.search.later import LaterStatements
from memory.search.matcher import Matcher
from memory.search.nearest import NearestPassages
from memory.search.parse_query import ParsedQuery, parse_query
from memory.search.query import Answer, Hit, Query
from memory.search.repeats import Repeats
from memory.search.scope_cache import ScopeCache
from memory.search.sightings import ThingSearch
from memory.search.snippets import SNIPPET_CHARACTERS
from memory.settings import MemorySettings
from memory.store import already_shown, ids, jobs, rows
from memory.store.database import Database
from memory.text.excerpts import clipped
from memory.text.words import terms
from memory.things.finder import Finder
from memory.vectors.chroma.sync import ChromaIndex

# Added to a strong picture's score when the question is about seeing, or names the time when it was taken.
ASKED_TO_SEE, PICTURE_OF_THE_DATE = 1.0, 0.2
# Each takes a core and tens of megabytes while it runs, and a Pi has its indexer and its body to run as well.
BY_MEANING_AT_ONCE = 2
NO_LIMIT = TimeLimit()


@dataclass(frozen=True)
class Unasked:
    """A search on behalf of a prompt. It has a deadline, and skips what Claude already has in that session."""

    models: ModelsWithinDeadline
    session: str
    just_shown: frozenset[int]


class Searcher:
    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        encoders: LoadedModels,
        chroma: ChromaIndex,
        finder: Finder,
    ) -> None:
        self._finder = finder
        self._settings = settings
        self._database = database
        self._encoders = encoders
        self._nearest = NearestPassages(chroma)
        self._scopes = ScopeCache()
        self.later = LaterStatements(encoders.text_model.name)
        self._slots = threading.BoundedSemaphore(BY_MEANING_AT_ONCE)

    def search(
        self, query: Query, now: datetime, unasked: Unasked | None = None, limit: TimeLimit = NO_LIMIT
    ) -> Answer:
        if query.like and query.query.strip():
            raise BadInput("give a query or like, not both")
        by_meaning = query.mode != "metadata" and (query.like or query.query.strip())
        # A search with a deadline does not queue; its caller limits how many run.
        with self._slots if by_meaning and not unasked else nullcontext(), self._database.read() as db:
            scope = FilteredRecords(db, query, now, self._settings.place, self._scopes)
            (unindexed,) = db.execute(
                f"SELECT count(DISTINCT record) FROM jobs WHERE failed = 0 AND {jobs.FOR_SEARCH}"
            ).fetchone()
            question = speakers.recognise(scope, parse_query(query.query, now))
            if query.since or query.until or query.at:
                question = replace(question, times=[], spans=[])  # A filter overrides time words.
            if not query.like and (worded := worded_filters.apply(scope, query, question, self._settings.place)):
                if worded.is_a_listing:
                    return Answer(self._list(worded.scope, query), unindexed, worded.notes)
                hits, notes = self._rank(worded.scope, None, query, parse_query(worded.query, now), unasked, limit)
                if worded.is_certain or any(hit.strong for hit in hits):
                    return Answer(hits, unindexed, [*worded.notes, *notes])
            dated = scope.during(question.spans) if question.spans else None
            if dated and not dated.newest(1):
                dated = None
            if not query.like and (not question.text or (question.is_only_a_time and (dated or not question.times))):
                return Answer(self._list(dated or scope, query), unindexed, _notes(question, dated))
            hits, notes = self._rank(scope, dated, query, question, unasked, limit)
            return Answer(hits, unindexed, notes)

    def _list(self, scope: FilteredRecords, query: Query) -> list[Hit]:
        seqs = scope.newest(query.limit, stored_order=query.recent)
        records = rows.load(scope.db, seqs, self._settings.zone)
        later = later_hits(scope.db, self.later.after(scope.db, dict.fromkeys(seqs)), self._settings.zone)
        return [
            Hit(
                record,
                clipped(record.description or record.extracted_text or "", SNIPPET_CHARACTERS),
                later=later.get(seq, ()),
            )
            for seq, record in zip(seqs, records, strict=True)
        ]

    def _rank(
        self,
        scope: FilteredRecords,
        dated: FilteredRecords | None,
        query: Query,
        question: ParsedQuery,
        unasked: Unasked | None,
        limit: TimeLimit,
    ) -> tuple[list[Hit], list[str]]:
        newest_first = query.order == "newest" or (query.order is None and (question.asks_for_the_last or query.recent))
        models = unasked.models if unasked else self._encoders
        matcher = Matcher(models, self._nearest, query, question, wide=newest_first, time_limit=limit)
        example = ids.find(scope.db, query.like) if query.like else None
        if example:
            matcher.use_example(scope, example)

        # "Yesterday" is a filter, while a date that is written out is a hint: things are told of days later.
        confined = dated if any(time.relative for time in question.times) else None
        texts = matcher.texts(confined or scope, also=None if confined else dated)
        pictures = matcher.pictures(confined or scope)
        if confined:
            texts = _hits_with_the_time_words(scope, matcher, question) | texts
        elif dated:
            pictures = matcher.pictures(dated) | pictures
        texts.pop(example or 0, None)
        pictures.pop(example or 0, None)
        if question.feeling:
            _weaken_mere_causes(scope, question, texts)
        if not example:
            context_scores.rescore(confined or scope, question, texts)
        things = ThingSearch(self._finder, confined or scope, question, self._settings.zone, limit)
        if not (example or unasked or query.mode == "metadata"):
            things.rescore(texts, pictures, query.limit)

        ranked, shown = _merge(texts, pictures, question), confined or scope
        if unasked:  # Sifting the ranked candidates is far quicker than a filter that leaves out so little.
            shown = shown.narrowed(*already_shown.worth_recalling(unasked.session, unasked.just_shown))
            passing = shown.among(candidate.seq for candidate in ranked)
            ranked = [candidate for candidate in ranked if candidate.seq in passing]
        if not example:
            ranked = Repeats(shown, question, ranked, folds=not unasked).ordered()
        if not unasked:
            keep_a_strong_one_in_view(ranked)
        if newest_first and (strong := [candidate for candidate in ranked if candidate.strong]):
            seen = [candidate for candidate in strong if question.asks_to_see and candidate.seq in pictures]
            ranked = sorted(strong, key=lambda candidate: (candidate.happened, candidate.seq), reverse=True)
            ranked = sorted(seen, key=lambda candidate: candidate.happened, reverse=True) + ranked
        if query.order != "best" and (leading := things.leading()):
            ranked, newest_first = [*leading, *ranked], True
        hits = HitBuilder(shown, question, self.later, self._settings.zone).hits(
            ranked, query.limit, by_score=not newest_first
        )
        return things.annotate(hits), [*things.notes(), *_notes(question, dated), *matcher.unavailable]


def _hits_with_the_time_words(scope: FilteredRecords, matcher: Matcher, question: ParsedQuery) -> dict[int, Candidate]:
    """Strong hits from other days that use the time words themselves, as "dentist on Tuesday" does."""
    said = {
        passage
        for time in question.times
        for passage in keywords.containing(
            scope, question.text[time.start : time.end].strip(), keywords.MAX_LITERAL_ROWS
        )
    }
    found = matcher.texts(scope) if said else {}
    return {seq: hit for seq, hit in found.items() if hit.passage in said and hit.confidence >= 2 * STRONG}


def _weaken_mere_causes(scope: FilteredRecords, question: ParsedQuery, found: dict[int, Candidate]) -> None:
    """One may have passed an exam or the salt, so only a text that names the feeling is a strong hit."""
    strong = [candidate for candidate in found.values() if candidate.strong]
    texts = passage_texts(scope.db, [candidate.passage for candidate in strong])
    for candidate in strong:
        if question.feeling.isdisjoint(terms(texts.get(candidate.passage, ""))):
            candidate.confidence = STRONG - 0.01


def _merge(texts: dict[int, Candidate], pictures: dict[int, Candidate], question: ParsedQuery) -> list[Candidate]:
    """Texts keep their order, and are scaled so that the first scores the best confidence among them."""
    best_score = max((candidate.score for candidate in texts.values()), default=0) or 1
    best_confidence = max((candidate.confidence for candidate in texts.values()), default=0)
    for candidate in texts.values():
        candidate.score *= max(best_confidence, 0.01) / best_score
    merged = dict(texts)
    for seq, picture in pictures.items():
        if picture.strong:
            picture.score += ASKED_TO_SEE * question.asks_to_see
            picture.score += PICTURE_OF_THE_DATE * context_scores.timeliness(question, picture)
        text = merged.get(seq)
        merged[seq] = picture if not text or picture.score > text.score else text
        merged[seq].confidence = max(picture.confidence, text.confidence if text else picture.confidence)
    return sorted(
        merged.values(), key=lambda candidate: (candidate.score, candidate.happened, candidate.seq), reverse=True
    )


def _notes(question: ParsedQuery, dated: FilteredRecords | None) -> list[str]:
    notes = ["Events that often cause that feeling are included, as weak matches."] if question.feeling else []
    for time in question.times:
        if time.relative or question.is_only_a_time:
            said, period = question.text[time.start : time.end].strip(), time.periods[0]
            meant = f'"{said}" ({worded_filters.in_words(period)})'
            if not dated:
                notes.append(f"Nothing is dated {meant}, so any hits are from other times.")
            elif time.relative:
                notes.append(f"Limited to {meant}.")
    return notes
