"""Teaching things by name, checking one picture for a thing, and the examination of a large library."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from memory.base import images
from memory.base.boxes import Box, area, overlap, rounded
from memory.errors import BadInput, NotFound, Unreadable, quoted
from memory.inputs import Label, StrictInput, split_commas
from memory.models import ModelUnavailable
from memory.models.catalogue import DETR, OWL_VIT
from memory.models.detectors import REGION_BYTES, region_logits
from memory.models.thing_names import PERSON, bare, class_of, everyday_things, is_everyday, names_a_person
from memory.pipeline import crops
from memory.pipeline.detect import PICTURE_SIDE, DetectJobRunner
from memory.store import audit, detections, extracted, ids, rows
from memory.store.database import EACH, each
from memory.store.jobs import CROP
from memory.text.excerpts import local_time
from memory.things.finder import DETR_SEEN, Finder, Pictures, Thing, in_words

# Claude Code gives up on a call after a minute.
WAIT_SECONDS = 40.0
PI_SECONDS_EACH = 25  # an estimate: a second on x86, and 20 to 30 times that
SAME_THING = 0.5
# Of the things that OWL-ViT names, those this close to its surest may be the picture's subject.
SUBJECT_MARGIN, SURE_PERSON = 1.0, -2.0
_POINTING = re.compile(r"(?i)^\s*(?:th(?:is|at)(?: is|['’]s)|th[eo]se are)\s+")
NO_PEOPLE = (
    "People are not taught: Engram does not recognise faces, and would go by clothes and mistake one person for "
    "another. If you meant a thing in this picture, give its box."
)


def _as_box(sides: list[float]) -> list[float]:
    if len(sides) != 4 or not (0 <= sides[0] < sides[2] <= 1 and 0 <= sides[1] < sides[3] <= 1):
        raise ValueError("should be left, top, right, bottom, as shares of the picture from 0 to 1")
    return sides


BoxInput = Annotated[list[float], BeforeValidator(split_commas), AfterValidator(_as_box)]


class Teaching(StrictInput):
    name: str | None = Field(default=None, max_length=80, description='"my mug"')
    id: Label | None = Field(default=None, description="A picture of it")
    box: BoxInput | None = Field(default=None, description="left, top, right, bottom, 0 to 1")
    wrong: bool = Field(default=False, description="That is not it")
    forget: bool = False


@dataclass(frozen=True)
class Seen:
    """The answer for one picture. There is no `box` if the thing is not in it."""

    box: Box | None
    words: str
    is_certain: bool  # The picture model need not be asked as well.
    is_near_miss: bool = False


@dataclass
class Things:
    runner: DetectJobRunner
    finder: Finder
    is_started: Callable[[], bool]
    hurry_preview: Callable[[int], None]

    def __post_init__(self) -> None:
        self._database, self._encoders = self.runner.database, self.runner.encoders

    def teach(self, given: Teaching) -> dict[str, Any]:
        """Adds an example or forgets a thing, if asked to. The answer always lists the taught things."""
        name = bare(_POINTING.sub("", given.name or ""))
        done: dict[str, Any] = {}
        if name and given.forget and not (given.id or given.box or given.wrong):
            done = {"forgotten": self._forget(name)}
        elif name and given.id and not given.forget:
            done = {
                "taught": self._add_example(name, given.id, (given.box and rounded(given.box)) or None, given.wrong)
            }
        elif given.model_dump(exclude_defaults=True):
            raise BadInput("give a name and a picture's id; or a name and forget; or nothing, to list")
        things: dict[str, dict[str, Any]] = {}
        with self._database.read() as db:
            for row in db.execute("SELECT name, kind, id, box, wrong FROM examples JOIN records ON seq = record"):
                thing = things.setdefault(row["name"], {"name": row["name"], "kind": row["kind"], "examples": []})
                thing["examples"].append({"id": row["id"], "box": json.loads(row["box"]), "wrong": bool(row["wrong"])})
        return done | {"things": [things[name] for name in sorted(things)]}

    def seen_in(self, memory_id: str, phrase: str, contrast: Callable[[], float]) -> Seen | None:
        """Waits for the picture to be examined. None if the phrase names no thing, or no detector could say."""
        with self._database.read() as db:
            seq, thing = ids.find(db, memory_id), self.finder.thing(db, phrase)
        if not thing or not (thing.is_taught or is_everyday(thing.name.rpartition(" ")[2])):
            return None
        self._examine(seq, [*self.runner.ready(), CROP] if thing.is_taught else [thing.detector])
        with self._database.read() as db:
            if not detections.examined(db, [seq], thing.detector):
                return None
            sighting = self.finder.sightings(thing, Pictures(db, "seq = ?", [seq]), lambda _: contrast()).get(seq)
            is_certain = thing.is_taught or thing.detector == DETR.name
            if sighting and sighting.margin >= 0:
                likeness = f"{sighting.what}, " if thing.is_taught else ""
                return Seen(sighting.box, likeness + in_words(db, sighting), is_certain)
        return Seen(None, "", is_certain, is_near_miss=bool(sighting and sighting.margin > -1))

    def last_seen(self) -> list[dict[str, Any]]:
        """The taught things, each with its newest sighting, or None."""
        things: list[dict[str, Any]] = self.teach(Teaching())["things"]
        with self._database.read() as db:
            # A picture from the web or from a model says nothing about where a thing is.
            own = Pictures(db, "source NOT IN ('url', 'generated')", [])
            for thing in things:
                is_known = any(not example["wrong"] for example in thing["examples"])
                taught = Thing(thing["name"], "", is_taught=True)
                found = self.finder.sightings(taught, own, lambda _: 0) if is_known else {}
                seen = [seq for seq, sighting in found.items() if sighting.margin >= 0]
                thing["last_seen"] = None
                if newest := Pictures(db, f"seq IN {EACH}", [each(seen)]).newest_first()[:1].tolist():
                    sighting, (record,) = found[newest[0]], rows.load(db, newest, self.runner.settings.zone)
                    where = {"box": sighting.box, "where": in_words(db, sighting), "simulated": record.simulated}
                    thing["last_seen"] = {"id": record.id, "local_time": local_time(record), **where}
        return things

    def library(self, *, start: bool = False) -> dict[str, Any]:
        """The ingested photographs that nothing has queued, and what examining them would cost."""
        names = self.runner.available()
        left_out = """ingested AND EXISTS (SELECT 1 FROM frames WHERE record = seq)
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE record = seq)"""
        with self._database.read() as db:
            counts = {name: detections.count_unexamined(db, name, left_out) for name in names}
        if start:
            with self._database.write() as db:
                for name in names:
                    detections.enqueue_old(db, name, None)
            self.runner.wake("read")
        return {
            "photographs": max(counts.values(), default=0),
            "hours_on_a_pi": round(sum(counts.values()) * PI_SECONDS_EACH / 3600, 1),
            "megabytes": round(counts.get(OWL_VIT.name, 0) * REGION_BYTES / 1e6),
            "started": start,
        }

    def notices(self) -> list[str]:
        if not (cost := self.library())["photographs"]:
            return []
        return [
            f"{cost['photographs']:,} ingested photographs are not examined for small things. That would take about "
            f"{cost['hours_on_a_pi']:g} hours on a Pi 4 and {cost['megabytes']:,} MB; `engram examine --start` does it."
        ]

    def _examine(self, seq: int, kinds: list[str]) -> None:
        self.runner.hurry(seq, kinds, WAIT_SECONDS if self.is_started() else None)

    def _forget(self, name: str) -> str:
        with self._database.write() as db:
            if not detections.forget_examples(db, "name = ?", name):
                raise NotFound(f"{quoted(name)} was not taught. List the taught things to see which were.")
        return name

    def _add_example(self, name: str, memory_id: str, box: Box | None, wrong: bool) -> dict[str, Any]:
        if names_a_person(name):
            raise BadInput(NO_PEOPLE.partition(" If")[0])
        seq, path = self._examined_picture(memory_id)
        with self._database.read() as db:
            known = db.execute("SELECT kind FROM examples WHERE name = ? AND NOT wrong", (name,)).fetchone()
            if wrong and not known:
                raise NotFound(f"{quoted(name)} was not taught. Teach it first, from a picture that does show it.")
            kind, box = self._subject(db, seq, name, known and known[0], box, wrong)
        try:
            vector = crops.vector_of(
                images.upright(self.runner.settings.home / path, PICTURE_SIDE), box, self._encoders
            )
        except ModelUnavailable:
            raise BadInput("the picture model is not here yet; see `status`, and teach it again then") from None
        except Unreadable as error:
            raise BadInput(str(error)) from None
        with self._database.write() as db:
            seq = ids.find(db, memory_id)
            for row, other, other_box, other_wrong in db.execute(
                "SELECT rowid, name, box, wrong FROM examples WHERE record = ?", (seq,)
            ).fetchall():
                # A box is one thing, and a picture shows a thing once: the later word stands.
                is_same_box, both_right = overlap(box, json.loads(other_box)) >= SAME_THING, not (wrong or other_wrong)
                if (is_same_box or both_right) if other == name else (is_same_box and both_right):
                    detections.forget_examples(db, "rowid = ?", row)
            is_new_kind = not db.execute("SELECT 1 FROM examples WHERE kind = ?", (kind,)).fetchone()
            db.execute(
                "INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?)", (seq, name, kind, json.dumps(box), wrong, vector)
            )
            db.execute("DELETE FROM forgotten WHERE digest = ?", (audit.digest(detections.example_key(db, seq, name)),))
            if is_new_kind:
                detections.enqueue_crops(db)
        self.runner.wake("read")
        return {"name": name, "kind": kind, "id": memory_id, "box": box, "wrong": wrong}

    def _examined_picture(self, memory_id: str) -> tuple[int, str]:
        with self._database.read() as db:
            seq = ids.find(db, memory_id)
            if not db.execute(f"SELECT 1 FROM records WHERE seq = ? AND {detections.EXAMINABLE}", (seq,)).fetchone():
                raise BadInput(f"{memory_id} is no photograph; look at the thing, or ingest a picture of it")
        if not (names := self.runner.available()):
            raise BadInput("teaching needs a detector; switch on detection.detr or detection.owl_vit, and fetch it")
        self.hurry_preview(seq)
        self._examine(seq, names)
        with self._database.read() as db:
            frames = extracted.frames(db, seq)
            if not frames or not all(detections.examined(db, [seq], name) for name in names):
                raise BadInput(f"{memory_id} is not examined yet; see `status`, and teach it again shortly")
        return seq, frames[0][0]

    def _subject(
        self, db: sqlite3.Connection, seq: int, name: str, kind: str | None, box: Box | None, wrong: bool
    ) -> tuple[str, Box]:
        """What kind of thing is meant, and where it is. With no box and no telling name, it is the main one."""
        words = name.split()
        phrases = (" ".join(words[start:]) for start in range(len(words)))
        named = next(filter(is_everyday, phrases), None)
        if wrong and not box:
            thing = self.finder.thing(db, name)
            mistaken = thing and self.finder.sightings(thing, Pictures(db, "seq = ?", [seq]), lambda _: 0).get(seq)
            box = mistaken.box if mistaken else None
        candidates = self._named_boxes(db, seq)
        if not box and (wanted := named or kind):
            strict = bool(named) and not wrong  # A kind that was guessed from another picture may fit poorly.
            if not (boxes := crops.boxes_of_kind(db, seq, wanted, self._encoders, strict=strict)):
                raise BadInput(f"no {wanted} was found in that picture; give its box, or show it closer")
            detected = [one for word, one in candidates if word == class_of(wanted) and one in boxes]
            box = max(detected, key=area) if detected else boxes[0]
        elif not box:
            if not candidates:
                raise BadInput("nothing stands out in that picture; give the thing's box")
            box = max((one for _, one in candidates), key=_prominence)
        there = [word for word, one in candidates if overlap(one, box) >= SAME_THING]
        if there[:1] == [PERSON] or (not named and PERSON in there):
            raise BadInput(NO_PEOPLE)
        return kind or named or next(iter(there), None) or self._nearest_word(db, seq, box) or name, box

    def _named_boxes(self, db: sqlite3.Connection, seq: int) -> list[tuple[str, Box]]:
        """What the detectors are sure of, the surest first."""
        found = [(one.name, one.box) for one in detections.objects_in(db, [seq])[seq] if one.score >= DETR_SEEN]
        if len(regions := crops.regions_of(db, seq)):
            with suppress(ModelUnavailable), self._encoders.thing_words() as words:
                sure = regions[regions["best"] >= regions["best"].max() - SUBJECT_MARGIN]
                for region in sure:
                    word = words.words[min(region["word"], len(words.words) - 1)]
                    found.append((PERSON if everyday_things().get(word) == "people" else word, rounded(region["box"])))
                people = regions[region_logits(regions, words.vector(PERSON)) >= SURE_PERSON]
                found += [(PERSON, rounded(region["box"])) for region in people]
        return found

    def _nearest_word(self, db: sqlite3.Connection, seq: int, box: Box) -> str | None:
        with suppress(ModelUnavailable), self._encoders.thing_words() as words:
            for region in crops.regions_of(db, seq):
                if overlap(rounded(region["box"]), box) >= SAME_THING and region["word"] < len(words.words):
                    if everyday_things().get(word := words.words[region["word"]]) == "people":
                        raise BadInput(NO_PEOPLE)
                    return str(word)
        return None


def _prominence(box: Box) -> float:
    """Large and central, but not the table or the sofa that runs out of the picture."""
    off_centre = abs(box[0] + box[2] - 1) + abs(box[1] + box[3] - 1)
    edges = sum(side < 0.02 for side in (box[0], box[1], 1 - box[2], 1 - box[3]))
    return float(area(box) ** 0.5 * (2 - off_centre) * 0.6**edges)
