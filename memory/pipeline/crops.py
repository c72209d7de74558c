"""The parts of a picture that may show a taught thing, as the picture model's vectors."""

import json
import sqlite3
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memory.base.boxes import Box, overlap, rounded
from memory.models import ModelUnavailable
from memory.models.detectors import REGION
from memory.models.loaded import LoadedModels
from memory.models.thing_names import class_of
from memory.store import detections

MAX_OF_A_KIND = 4
# Far below what counts as seen: the comparison with the examples decides.
MIN_LOGIT = -4.5
# For an example, which nothing else checks.
MIN_EXAMPLE_LOGIT = -3.2
SAME_THING, SAME_CROP = 0.4, 0.85
MARGIN = 0.05


def regions_of(db: sqlite3.Connection, seq: int) -> NDArray[np.void]:
    row = db.execute("SELECT data FROM regions WHERE record = ?", (seq,)).fetchone()
    return np.frombuffer(row[0] if row else b"", REGION)


def boxes_of_kind(
    db: sqlite3.Connection, seq: int, kind: str, encoders: LoadedModels, *, strict: bool = False
) -> list[Box]:
    """DETR's boxes of that kind of thing, and OWL-ViT's best one if it is elsewhere."""
    boxes = [one.box for one in detections.objects_in(db, [seq])[seq] if one.name == class_of(kind)][:MAX_OF_A_KIND]
    if len(regions := regions_of(db, seq)):
        with suppress(ModelUnavailable), encoders.thing_words() as words:
            logits = words.logits(regions, kind, competing=strict)
            best = rounded(regions["box"][logits.argmax()])
            if logits.max() >= (MIN_EXAMPLE_LOGIT if strict else MIN_LOGIT) and all(
                overlap(best, box) < SAME_THING for box in boxes
            ):
                boxes.append(best)
    return boxes


def missing(db: sqlite3.Connection, seq: int, encoders: LoadedModels) -> list[tuple[str, Box]]:
    """The kind and box of each crop that the picture lacks. Kinds that found the same thing share one box."""
    held = db.execute("SELECT kind, box FROM crops WHERE record = ?", (seq,))
    found = [(kind, rounded(json.loads(box))) for kind, box in held]
    known = len(found)
    for (kind,) in db.execute("SELECT DISTINCT kind FROM examples").fetchall():
        for box in boxes_of_kind(db, seq, kind, encoders):
            shared = next((other for _, other in found if overlap(box, other) >= SAME_CROP), box)
            if (kind, shared) not in found:
                found.append((kind, shared))
    return found[known:]


def vector_of(image: Image.Image, box: Box, encoders: LoadedModels) -> bytes:
    """In float16. Raises ModelUnavailable."""
    left, top, right, bottom = np.array(box) * (*image.size, *image.size)
    wider, higher = (right - left) * MARGIN + 1, (bottom - top) * MARGIN + 1
    area = (
        max(0, left - wider),
        max(0, top - higher),
        min(image.width, right + wider),
        min(image.height, bottom + higher),
    )
    with encoders.picture() as encoder:
        return encoder.picture(image.crop(area)).astype("<f2").tobytes()
