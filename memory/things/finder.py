"""Finds a thing in the examined pictures: by its examples if it was taught, else through DETR, else OWL-ViT."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from memory.base.boxes import Box, area, rounded
from memory.models import ModelUnavailable
from memory.models.catalogue import DETR, OWL_VIT
from memory.models.detectors import MIN_SCORE, SUMMARY_STEPS, OwlWords, region_logits
from memory.models.loaded import LoadedModels
from memory.models.runtime import unit
from memory.models.thing_names import SPOKEN, bare, class_of
from memory.pipeline.crops import regions_of
from memory.store import detections
from memory.text import scene_words
from memory.vectors import vector_table

# One box this sure shows that the thing has been seen at all. Then every stored box of it counts as a sighting.
DETR_SEEN = 0.97
# OWL-ViT's logit, plus this share of the picture model's contrast for the whole picture.
CONTRAST_SHARE, OWL_SEEN = 0.35, -2.37
# The whole picture says little of one thing in it, and nothing of a small one, so these logits count by themselves.
OWL_SURE, OWL_SURE_IF_SMALL, SMALL = -0.3, -1.1, 0.04
# "Keys" alone also fits those of a keyboard.
ASKED_AS = dict.fromkeys(("key", "keys", "house keys"), "car keys")
# The cosine between a crop and the mean of a taught thing's examples.
LOOKS_ALIKE = 0.86
MAX_SIGHTINGS, MAX_RESEMBLING = 1000, 200
# Regions are read only of the pictures that best fit the nearest everyday words, and of the newest.
NEAREST_WORDS, SHORTLIST, FAIR_LOGIT = 3, 200, -2.5
# Each way of finding has a scale of its own. These make a `margin` of 1 mean as sure as it gets.
OWL_RANGE, LIKENESS_RANGE = 3.0, 0.1


@dataclass(frozen=True)
class Thing:
    """What is looked for. `detector` is the one that must have examined a picture."""

    name: str
    detector: str
    is_taught: bool = False


@dataclass(frozen=True)
class Sighting:
    """It counts from a `margin` of 0. `what` reads like "a cup" or "looks like your mug"."""

    seq: int
    box: Box
    margin: float
    what: str


@dataclass(frozen=True)
class Pictures:
    """The pictures to look in, as a condition on `records`."""

    db: sqlite3.Connection
    condition: str
    parameters: Sequence[Any]

    def rows(self, columns: str, table: str, which: str, *values: Any) -> sqlite3.Cursor:
        """The newest first."""
        return self.db.execute(
            f"""SELECT record, {columns} FROM {table} CROSS JOIN records ON seq = record
                WHERE {which} AND {self.condition} ORDER BY happened DESC, seq DESC""",
            (*values, *self.parameters),
        )


@dataclass(frozen=True)
class Finder:
    encoders: LoadedModels
    ready: Callable[[], list[str]]

    def thing(self, db: sqlite3.Connection, phrase: str) -> Thing | None:
        """None if no detector is here that could find it. "A mug" is any mug, even if one was taught."""
        name, ready = bare(phrase), self.ready()
        detector = DETR.name if class_of(name) and DETR.name in ready else OWL_VIT.name
        taught = db.execute("SELECT kind FROM examples WHERE name = ? AND NOT wrong", (name,)).fetchone()
        if taught and ready and not phrase.casefold().startswith(("a ", "an ", "any ")):
            return Thing(name, ready[0] if class_of(taught[0]) else ready[-1], is_taught=True)
        return Thing(name, detector) if name and detector in ready else None

    def sightings(self, thing: Thing, pictures: Pictures, contrast: Callable[[int], float]) -> dict[int, Sighting]:
        """The best box of each picture, with near misses. `contrast` gives the picture model's opinion of one."""
        if thing.is_taught:
            return _recognised(thing.name, pictures)
        if thing.detector == DETR.name:
            return _detected(class_of(thing.name) or "", pictures)
        with suppress(ModelUnavailable), self.encoders.thing_words() as words:
            return _matched(thing.name, words, pictures, contrast)
        return {}


def in_words(db: sqlite3.Connection, sighting: Sighting) -> str:
    """Its place, such as "on the left, beside the laptop"."""
    others = detections.objects_in(db, [sighting.seq])[sighting.seq]
    named = [(SPOKEN.get(one.name, one.name), one.box) for one in others if one.score >= DETR_SEEN]
    return scene_words.place(sighting.box, named)


def _detected(name: str, pictures: Pictures) -> dict[int, Sighting]:
    surest: dict[int, tuple[float, str]] = {}
    for seq, score, box in pictures.rows("score, box", "objects", "name = ?", name):
        if seq not in surest and len(surest) >= MAX_SIGHTINGS:
            break
        surest[seq] = max(surest.get(seq, (0.0, "")), (score, box))
    least = MIN_SCORE if any(score >= DETR_SEEN for score, _ in surest.values()) else DETR_SEEN
    what = scene_words.with_article(SPOKEN.get(name, name))
    return {
        seq: Sighting(seq, tuple(json.loads(box)), (score - least) / (1 - MIN_SCORE), what)
        for seq, (score, box) in surest.items()
    }


def _matched(name: str, words: OwlWords, pictures: Pictures, contrast: Callable[[int], float]) -> dict[int, Sighting]:
    which = "detector = ? AND length(summary) = ?"
    summaries = pictures.rows("summary", "examinations", which, OWL_VIT.name, len(words.words)).fetchall()
    if not summaries:
        return {}
    vector, seqs = words.vector(ASKED_AS.get(name, name)), np.array([row[0] for row in summaries])
    nearest = np.argsort(-np.einsum("ij,j->i", words.vectors, vector))[: 1 if name in words.words else NEAREST_WORDS]
    table = b"".join([row[1] for row in summaries])
    fit = np.frombuffer(table, np.int8).reshape(len(seqs), -1)[:, nearest].mean(axis=1) / SUMMARY_STEPS
    shortlist = {*seqs[np.argsort(-fit)[:SHORTLIST]], *seqs[fit >= FAIR_LOGIT][:SHORTLIST], *seqs[: SHORTLIST // 2]}
    found, what = {}, scene_words.with_article(name)
    for seq in map(int, shortlist):
        if len(regions := regions_of(pictures.db, seq)):
            logits = region_logits(regions, vector)
            best, box = float(logits.max()), rounded(regions["box"][logits.argmax()])
            margin = best + CONTRAST_SHARE * contrast(seq) - OWL_SEEN
            if (alone := best - (OWL_SURE_IF_SMALL if area(box) < SMALL else OWL_SURE)) >= 0:
                margin = max(margin, alone)
            found[seq] = Sighting(seq, box, margin / OWL_RANGE, what)
    return found


def _recognised(name: str, pictures: Pictures) -> dict[int, Sighting]:
    """A crop belongs to the taught thing that it is most like, unless it is more like one that is "not that one"."""
    examples = pictures.db.execute("SELECT name, wrong, vector, record, box FROM examples").fetchall()
    vectors = vector_table.matrix(row["vector"] for row in examples)
    owners, wrong = np.array([row["name"] for row in examples]), np.array([bool(row["wrong"]) for row in examples])
    names = list(dict.fromkeys([name, *owners[~wrong]]))
    means = np.array([unit(vectors[(owners == each) & ~wrong].mean(axis=0)) for each in names])
    own, counter = vectors[(owners == name) & ~wrong], vectors[(owners == name) & wrong]

    found: dict[int, Sighting] = {}
    of_its_kind = "kind IN (SELECT kind FROM examples WHERE name = ?)"
    rows = pictures.rows("crops.rowid, box", "crops", of_its_kind, name)
    while sum(one.margin >= 0 for one in found.values()) < MAX_RESEMBLING and (chunk := rows.fetchmany(MAX_RESEMBLING)):
        read = "SELECT vector FROM crops WHERE rowid = ?"
        matrix = vector_table.matrix(pictures.db.execute(read, (row[1],)).fetchone()[0] for row in chunk)
        likeness = np.einsum("ik,jk->ij", matrix, means)
        is_another = likeness.argmax(axis=1) > 0
        if len(counter):
            is_another |= (matrix @ counter.T).max(axis=1) > (matrix @ own.T).max(axis=1)
        margins = (likeness[:, 0] - LOOKS_ALIKE) / LIKENESS_RANGE
        for (seq, _, box), margin in zip(chunk, np.where(is_another, np.minimum(margins, -1), margins), strict=True):
            if seq not in found or margin > found[seq].margin:
                found[seq] = Sighting(seq, tuple(json.loads(box)), float(margin), f"looks like your {name}")
    for seq, box in pictures.rows("box", "examples", "name = ? AND NOT wrong", name):
        found[seq] = Sighting(seq, tuple(json.loads(box)), 1, f"your {name}")
    return found
