"""One query's vectors, made once, and the candidates that they and its words find in any scope."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from memory.errors import BadInput
from memory.models import ModelUnavailable
from memory.models.loaded import LoadedModels
from memory.models.picture_gate import PictureGate
from memory.models.runtime import unit
from memory.models.text import MeanPooledEncoder
from memory.models.thing_names import bare, is_everyday
from memory.models.within_deadline import ModelsWithinDeadline, TimeLimit
from memory.record import FRAME_TYPES
from memory.search import picture_scores, text_scores
from memory.search.candidates import Candidate
from memory.search.filters import FilteredRecords
from memory.search.nearest import NearestPassages
from memory.search.parse_query import WORDS_IN_A_THING, ParsedQuery
from memory.search.query import Query
from memory.search.text_scores import Meaning
from memory.vectors import vector_table
from memory.vectors.vector_table import Vector

CANDIDATES = 200
# There each one is read from the database, where a small scope's are in memory.
CANDIDATES_IN_A_LARGE_SCOPE = 110
# Of the candidate passages, the best so many have their records loaded.
PASSAGES_LOADED = 120
# For when the nearest are all one scene, or the latest strong hit is wanted and not the best.
MANY_CANDIDATES = 2000
MANY_PICTURES = 10_000
_ABOUT_SEEING = re.compile(
    r"\b(?:photo(?:graph)?s?|pictures?|pics?|images?|screenshots?|selfies?|videos?|camera|see|saw|seen|spot(?:ted)?"
    r"|look(?:s|ed)? like|wearing|colou?r|where(?:'s| is| are) (?:my|our))\b",
    re.IGNORECASE,
)
T = TypeVar("T")


def may_be_about_a_picture(question: ParsedQuery, vector: Vector, gate: PictureGate) -> bool:
    words = question.text.rstrip("?.!").split()
    may_name_a_thing = len(words) <= WORDS_IN_A_THING and all(word.isalpha() for word in words)
    return question.asks_to_see or may_name_a_thing or bool(_ABOUT_SEEING.search(question.text)) or gate.passes(vector)


class Matcher:
    def __init__(
        self,
        encoders: LoadedModels | ModelsWithinDeadline,
        nearest: NearestPassages,
        query: Query,
        question: ParsedQuery,
        wide: bool,
        time_limit: TimeLimit,
    ) -> None:
        self._time_limit = time_limit
        self._encoders = encoders
        self._nearest = nearest
        self._query = query
        self._question = question
        self._wide = wide
        self._limit = max(CANDIDATES, query.limit + 1)
        self._by_example = self._has_found_text = False
        self.unavailable: list[str] = []

    def use_example(self, scope: FilteredRecords, seq: int) -> None:
        """Asks with this record's picture, or else its text, in place of words."""
        picture, text = (
            vector_table.of_record(scope.db, seq, model.name)
            for model in (self._encoders.picture_model, self._encoders.text_model)
        )
        if picture is None and text is None:
            raise BadInput(f"like: {self._query.like} is not indexed yet, or has nothing to compare; see `status`")
        self._by_example = True
        self._picture_vector = None if picture is None else unit(picture.mean(axis=0))
        self._meaning = None
        if picture is None and text is not None:
            self._meaning = Meaning(self._encoders.text_model.name, unit(text.mean(axis=0)), self._comparable, {})

    def texts(self, scope: FilteredRecords, also: FilteredRecords | None = None) -> dict[int, Candidate]:
        question = None if self._by_example or self._query.mode == "semantic" else self._question
        limit_each = self._query.limit + 1
        # Sightings answer "when did you last see the cat?", so the latest of many texts about cats is not needed.
        is_seen = self._question.asks_to_see and is_everyday(bare(self._question.sought)) and scope.has_pictures()
        wide = self._wide and not is_seen
        most = MANY_CANDIDATES if wide else CANDIDATES if scope.is_small else CANDIDATES_IN_A_LARGE_SCOPE
        most = max(most, limit_each)
        loaded = 2 * most if wide else max(PASSAGES_LOADED, 4 * limit_each)
        found = text_scores.gather(scope, also, question, self._meaning, self._nearest, most, loaded, limit_each)
        self._has_found_text |= any(candidate.type not in FRAME_TYPES for candidate in found.values())
        return found

    def pictures(self, scope: FilteredRecords) -> dict[int, Candidate]:
        if self._query.mode == "metadata" or not self._may_be_about_a_picture():
            return {}
        if not scope.has_pictures() or self._picture_vector is None:
            return {}
        model, limit = self._encoders.picture_model.name, self._query.limit
        competing_labels = None
        if not self._by_example:
            with self._encoders.picture() as encoder:
                competing_labels = encoder.vocabulary.vectors
        cosines = self._nearest.find(scope, model, self._picture_vector, self._limit)
        found = picture_scores.gather(scope, cosines, competing_labels, limit + 1, limit * 2)
        if len(cosines) >= self._limit and self._needs_all_pictures(found):
            cosines = self._nearest.scan_all(scope, model, self._picture_vector, MANY_PICTURES)
            found = picture_scores.gather(scope, cosines, competing_labels, limit + 1, limit * 2)
        return found

    def _may_be_about_a_picture(self) -> bool:
        """The picture model takes longer than all the rest of a search, so a question about text goes without."""
        if self._by_example or not self._has_found_text or set(self._query.type) & set(FRAME_TYPES):
            return True
        gate = self._encoders.picture_gate()
        return not (gate and self._meaning) or may_be_about_a_picture(self._question, self._meaning.vector, gate)

    def _needs_all_pictures(self, found: dict[int, Candidate]) -> bool:
        strong = [candidate for candidate in found.values() if candidate.strong]
        is_one_scene = any(len(candidate.alike) > self._limit // 4 for candidate in strong)
        return is_one_scene or (self._wide and len(strong) > self._limit // 2)

    def _comparable(self, cosines: Vector) -> Vector:
        with suppress(ModelUnavailable), self._encoders.text() as encoder:
            return encoder.comparable(cosines)
        return cosines

    @cached_property
    def _meaning(self) -> Meaning | None:
        if self._query.mode == "metadata":
            return None
        return self._ask(self._ask_text_model, "text", "only keywords were compared")

    @cached_property
    def _picture_vector(self) -> Vector | None:
        return self._ask(self._ask_picture_model, "picture", "pictures were found only by their words")

    def _ask(self, ask: Callable[[], T], model: str, consequence: str) -> T | None:
        try:
            return self._time_limit.run(ask)
        except ModelUnavailable:
            self.unavailable.append(f"The {model} model is not available, so {consequence}.")
        except TimeoutError:
            self.unavailable.append(f"The {model} model was not ready in time, so {consequence}. Search again.")
        return None

    def _ask_text_model(self) -> Meaning:
        with self._encoders.text() as encoder:
            if isinstance(encoder, MeanPooledEncoder):
                vector, importance = encoder.query_with_importance(self._question.meaning)
            else:  # An endpoint tells nothing about single words.
                vector, importance = encoder.query(self._question.meaning), {}
            return Meaning(self._encoders.text_model.name, vector, encoder.comparable, importance)

    def _ask_picture_model(self) -> Vector:
        with self._encoders.picture() as encoder:
            _ = encoder.vocabulary  # So that damage to it shows here.
            return encoder.query(self._question.caption)
