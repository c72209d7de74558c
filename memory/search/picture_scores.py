"""Scores for pictures and video frames, by what they show."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memory.models import PICTURE_MODEL, PictureEncoder
from memory.models.picture import LOGIT_BIAS, LOGIT_SCALE
from memory.search import weights
from memory.search.candidates import Candidate, records_with
from memory.search.filters import FilteredRecords
from memory.search.parse_query import caption_for
from memory.vectors import vector_table
from memory.vectors.vector_table import Vector

# Frames fold when they look the same and answer the query alike: a desk with the mug is not the desk without it.
SAME_SCENE, SAME_CONFIDENCE = 0.94, 0.08
# When every picture is compared, the records of the poorer matches are not worth reading.
WEAK_ONES_READ = 500


def gather(
    scope: FilteredRecords, cosines: dict[int, float], competing_labels: Vector | None, limit_each: int, scenes: int
) -> dict[int, Candidate]:
    """`competing_labels` are the vocabulary's vectors, or None for a query that is itself a picture."""
    passages, matrix = vector_table.as_stored(scope.db, PICTURE_MODEL.name, cosines)
    if not passages:
        return {}
    nearness = np.array([cosines[passage] for passage in passages])
    if competing_labels is None:
        confidence = scores = weights.STRONG + (nearness - weights.STRONG_LIKENESS) * weights.LIKENESS_SLOPE
    else:
        parts = vector_table.slices(matrix, np.arange(len(matrix)))
        best_labels = np.concatenate([(part @ competing_labels.T).max(axis=1) for part in parts])
        logits, competitor = _logits(nearness), _logits(best_labels)
        confidence = _as_confidence(logits - weights.COMPETITOR_IN_CONFIDENCE * competitor)
        scores = _as_confidence(
            logits
            - weights.COMPETITOR_IN_RANK * competitor
            - (weights.COMPETITOR_IN_CONFIDENCE - weights.COMPETITOR_IN_RANK) * weights.USUAL_COMPETITOR
        )

    row_of = {passage: row for row, passage in enumerate(passages)}
    found: dict[int, Candidate] = {}
    from_camera = np.zeros(len(passages), bool)
    weak = np.flatnonzero(confidence < weights.STRONG)
    read = np.delete(passages, weak[np.argsort(-scores[weak])[max(WEAK_ONES_READ, limit_each) :]]).tolist()
    for passage, record in sorted(records_with(scope, read, limit_each), key=lambda held: -scores[row_of[held[0]]]):
        row = row_of[passage]
        record.passage, record.confidence, record.score = passage, float(confidence[row]), float(scores[row])
        found.setdefault(record.seq, record)
        from_camera[row] |= record.source == "camera"

    scene_of: dict[int, list[int]] = {}
    for row in np.argsort(-scores):
        if from_camera[row] and (scenes := scenes - 1) >= 0:
            alike = from_camera & (abs(confidence - confidence[row]) <= SAME_CONFIDENCE)
            alike &= (confidence >= weights.STRONG) == (confidence[row] >= weights.STRONG)
            parts = vector_table.slices(matrix, rows := np.flatnonzero(alike))
            alike[rows] = np.concatenate([part @ matrix[row] for part in parts]) >= SAME_SCENE
            scene = [passages[other] for other in np.flatnonzero(alike)]
            scene_of |= dict.fromkeys(scene, scene)
            from_camera &= ~alike
    for candidate in found.values():
        if candidate.source == "camera":
            candidate.alike = scene_of.get(candidate.passage or 0, [])
    return found


def contrasts(encoder: PictureEncoder, images: Sequence[Image.Image], phrases: Sequence[str]) -> Vector:
    matrix = np.array([encoder.picture(image) for image in images])
    asked = np.array([_asked(encoder, phrase) for phrase in phrases])
    competitor = (matrix @ encoder.vocabulary.vectors.T).max(axis=1, keepdims=True)
    return np.asarray(_logits(matrix @ asked.T) - weights.COMPETITOR_IN_CONFIDENCE * _logits(competitor))


@lru_cache(maxsize=64)
def _asked(encoder: PictureEncoder, phrase: str) -> Vector:
    return encoder.query(caption_for(phrase))


def _logits(cosines: Vector) -> Vector:
    return LOGIT_SCALE * cosines + LOGIT_BIAS


def as_contrast(confidence: float) -> float:
    margin = confidence - weights.STRONG
    return weights.STRONG_CONTRAST + margin / (weights.SLOPE_ABOVE if margin > 0 else weights.SLOPE_BELOW)


def _as_confidence(contrast: NDArray[np.floating]) -> Vector:
    margin = contrast - weights.STRONG_CONTRAST
    return np.asarray(weights.STRONG + margin * np.where(margin > 0, weights.SLOPE_ABOVE, weights.SLOPE_BELOW))
