"""Filters that a query puts into words: "photos from October 2021", "flowers in Lyon", "were you patted today?"."""

from contextlib import suppress
from dataclasses import dataclass

from memory.errors import BadInput
from memory.geo import places
from memory.record import FRAME_TYPES, LOCAL_TIME
from memory.search.filters import FilteredRecords
from memory.search.parse_query import WORDS_IN_A_THING, ParsedQuery
from memory.search.query import Query
from memory.settings import PlaceSettings
from memory.text.utterances import INQUIRES
from memory.text.words import telling_terms
from memory.times import Period
from memory.times.mentions import EARLIEST_YEAR


@dataclass(frozen=True)
class WordedFilters:
    """Unless it `is_certain`, it is dropped when it gives no strong hit."""

    scope: FilteredRecords
    query: str
    notes: list[str]
    is_certain: bool

    @property
    def is_a_listing(self) -> bool:
        return not telling_terms(self.query)


def apply(scope: FilteredRecords, query: Query, question: ParsedQuery, body: PlaceSettings) -> WordedFilters | None:
    """None if the words name no filter, or nothing passes it. A few words with a date or place ask for pictures."""
    subject = question.subject.strip(" ?.!,")
    is_a_thing = 0 < len(subject.split()) <= WORDS_IN_A_THING and not INQUIRES.search(question.text)
    is_written_date = any(not time.relative for time in question.times)
    if not (question.type or (is_a_thing and (question.place or is_written_date))) or query.near:
        return None
    types = (question.type,) if question.type else FRAME_TYPES
    narrowed = scope.narrowed(f"type IN ({', '.join('?' * len(types))})", *types)
    limits = [f"the type {question.type}" if question.type else "pictures"]
    if question.type != "touch" and not narrowed.newest(1):
        return None
    if question.spans:
        narrowed = narrowed.during(question.spans)
        limits += [f'"{question.text[time.start : time.end].strip()}"' for time in question.times]
    if question.place and (there := _at_place(narrowed, question.place, query.radius_km, body)):
        narrowed, limits = there, [*limits, f"near {question.place}"]
    elif question.place:
        subject = f"{subject} in {question.place}"
    if question.type == "touch":
        return WordedFilters(
            narrowed, "", [f"Touches: {len(narrowed.newest(-1)):,}, limited to {', '.join(limits)}."], True
        )
    if len(limits) == 1 or not narrowed.newest(1):
        return None
    subject = subject.removeprefix("of ").removeprefix("about ").removeprefix("with ")
    notes = [f"Limited to {', '.join(limits)}."]
    return WordedFilters(narrowed, subject, notes, is_certain=bool(question.type) and not telling_terms(subject))


def in_words(period: Period) -> str:
    start = "up" if period.start.year <= EARLIEST_YEAR else f"{period.start:{LOCAL_TIME}}"
    return f"{start} to {period.end:{LOCAL_TIME}}"


def _at_place(scope: FilteredRecords, name: str, radius_km: float, body: PlaceSettings) -> FilteredRecords | None:
    # The list of towns is large, and is not loaded for a memory in which nothing has a place.
    if scope.narrowed("place IS NOT NULL").newest(1):
        with suppress(BadInput):
            condition, parameters = places.near(scope.db, name, radius_km, body)
            return there if (there := scope.narrowed(condition, *parameters)).newest(1) else None
    return None
