"""Finds a thing in the examined pictures: by its examples if it was taught, else through DETR, else OWL-ViT."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.base.boxes import Box, area, rounded
from memory.models import ModelUnavailable
from memory.models.catalogue import DETR, OWL_VIT
from memory.models.detectors import MIN_SCORE, SUMMARY_STEPS, OwlWords
from memory.models.loaded import LoadedModels
from memory.models.runtime import Vector, unit
from memory.models.thing_names import ASKED_AS, SPOKEN, as_called, bare, class_of
from memory.models.within_deadline import TimeLimit
from memory.pipeline.crops import regions_of
from memory.store import detections
from memory.store.database import EACH, each
from memory.text import scene_words
from memory.vectors import vector_table

# One box this sure shows that the thing has been seen at all. Then every stored box of it counts as a sighting.
DETR_SEEN = 0.97
# OWL-ViT's logit, plus this share of the picture model's contrast for the whole picture.
CONTRAST_SHARE, OWL_SEEN = 0.35, -2.0
# The whole picture says little of one thing in it, and nothing of a small one, so these logits count by themselves.
OWL_SURE, OWL_SURE_IF_SMALL, SMALL = 0.3, -0.5, 0.04
# The cosine between a crop and the mean of a taught thing's examples.
LOOKS_ALIKE = 0.86
MAX_SIGHTINGS, MAX_RESEMBLING = 300, 200
# Regions are read only of the pictures that best fit the nearest everyday words, and of the newest.
NEAREST_WORDS, SHORTLIST, FAIR_LOGIT = 3, 60, -2.0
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
    """The pictures to look in, as a condition on `records`.

    Where there are too many to check, at least `wanted` of them are checked, and the `likely` ones as well.
    """

    db: sqlite3.Connection
    condition: str
    parameters: Sequence[Any]
    wanted: int = 0
    likely: Sequence[int] = ()

    def newest_first(self) -> NDArray[np.int64]:
        listed = f"SELECT seq FROM records WHERE type = 'image' AND {self.condition} ORDER BY happened DESC, seq DESC"
        (seqs,) = self.db.execute(f"SELECT group_concat(seq) FROM ({listed})", self.parameters).fetchone()
        return np.fromstring(seqs or "", np.int64, sep=",")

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

    def load_words(self, thing: Thing, limit: TimeLimit) -> None:
        """The slow part of `sightings`: a rare word needs OWL-ViT's text tower. Raises TimeoutError."""

        def load() -> None:
            with suppress(ModelUnavailable), self.encoders.thing_words() as words:
                words.vector(thing.name)

        if thing.detector == OWL_VIT.name and not thing.is_taught and thing.name not in ASKED_AS:
            limit.run(load)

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
    (holding,) = pictures.db.execute("SELECT group_concat(record) FROM objects WHERE name = ?", (name,)).fetchone()
    seqs = pictures.newest_first()
    seqs = seqs[np.isin(seqs, np.fromstring(holding or "", np.int64, sep=","))][: max(MAX_SIGHTINGS, pictures.wanted)]
    best = f"SELECT record, max(score), box FROM objects WHERE record IN {EACH} AND +name = ? GROUP BY record"
    rows = pictures.db.execute(best, (each([*seqs.tolist(), *pictures.likely]), name))
    surest = {seq: (score, box) for seq, score, box in rows}
    least = MIN_SCORE if any(score >= DETR_SEEN for score, _ in surest.values()) else DETR_SEEN
    what = scene_words.with_article(SPOKEN.get(name, name))
    return {
        seq: Sighting(seq, tuple(json.loads(box)), (score - least) / (1 - MIN_SCORE), what)
        for seq, (score, box) in surest.items()
    }


def _matched(name: str, words: OwlWords, pictures: Pictures, contrast: Callable[[int], float]) -> dict[int, Sighting]:
    if not len(seqs := pictures.newest_first()):
        return {}
    wordings, sure = ASKED_AS.get(name, ((name,), None))
    most = max(SHORTLIST, pictures.wanted)
    if len(seqs) > 3 * most:
        fit = _fit(pictures.db, seqs, wordings, words)
        seqs = np.hstack([seqs[np.argsort(-fit)[:most]], seqs[fit >= FAIR_LOGIT][:most], seqs[: most // 2]])
    found, what = {}, scene_words.with_article(name)
    for seq in {*seqs.tolist(), *pictures.likely[:most]}:
        if len(regions := regions_of(pictures.db, seq)):
            logits = words.logits(regions, name)
            best, box = float(logits.max()), rounded(regions["box"][logits.argmax()].tolist())
            margin = best + CONTRAST_SHARE * contrast(seq) - OWL_SEEN
            alone = best - (sure or (OWL_SURE_IF_SMALL if area(box) < SMALL else OWL_SURE))
            found[seq] = Sighting(seq, box, (max(margin, alone) if sure or alone >= 0 else margin) / OWL_RANGE, what)
    return found


def _fit(db: sqlite3.Connection, seqs: NDArray[np.int64], wordings: Sequence[str], words: OwlWords) -> Vector:
    """Each picture's logit for the wordings if they are prepared, and else its mean for the nearest that are."""
    columns = [words.words.index(wording) for wording in wordings if wording in words.words]
    combine = np.max if columns else np.mean
    columns = (
        columns or np.argsort(-np.einsum("ij,j->i", words.vectors, words.vector(wordings[0])))[:NEAREST_WORDS].tolist()
    )
    # SQLite picks out the bytes, since a row for each picture would cost several times as much.
    picked = ", ".join(f"group_concat(hex(substr(summary, {column + 1}, 1)), '')" for column in columns)
    examined, *logits = db.execute(
        f"SELECT group_concat(record), {picked} FROM examinations WHERE detector = ? AND length(summary) = ?",
        (OWL_VIT.name, len(words.words)),
    ).fetchone()
    by_seq = np.full(seqs.max() + 2, -np.inf, np.float32)  # The last stands for all that are higher.
    if examined:
        table = [np.frombuffer(bytes.fromhex(column), np.int8) for column in logits]
        by_seq.put(np.fromstring(examined, np.int64, sep=","), combine(table, axis=0) / SUMMARY_STEPS, mode="clip")
    return np.asarray(by_seq[seqs])


def _recognised(name: str, pictures: Pictures) -> dict[int, Sighting]:
    """A crop belongs to the taught thing that it is most like, unless it is more like one that is "not that one"."""
    examples = pictures.db.execute("SELECT name, wrong, vector, kind FROM examples").fetchall()
    vectors = vector_table.matrix(row["vector"] for row in examples)
    owners, wrong = np.array([row["name"] for row in examples]), np.array([bool(row["wrong"]) for row in examples])
    names = list(dict.fromkeys([name, *owners[~wrong]]))
    means = np.array([unit(vectors[(owners == each) & ~wrong].mean(axis=0)) for each in names])
    own, counter = vectors[(owners == name) & ~wrong], vectors[(owners == name) & wrong]

    called = as_called(name, next(row["kind"] for row in examples if row["name"] == name))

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
                found[seq] = Sighting(seq, tuple(json.loads(box)), float(margin), f"looks like {called}")
    for seq, box in pictures.rows("box", "examples", "name = ? AND NOT wrong", name):
        found[seq] = Sighting(seq, tuple(json.loads(box)), 1, called)
    return found
