"""A search for a thing: detections correct what the picture model found, and the newest sighting answers "where"."""

import re
from dataclasses import replace
from datetime import datetime, tzinfo

import numpy as np

from memory.base.boxes import overlap
from memory.models import PICTURE_MODEL
from memory.models.catalogue import DETR
from memory.models.thing_names import bare, class_of, is_everyday
from memory.models.within_deadline import TimeLimit
from memory.record import LOCAL_TIME
from memory.search import picture_scores
from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.hits import passage_texts
from memory.search.parse_query import WORDS_IN_A_THING, ParsedQuery, parse_query
from memory.search.query import Hit
from memory.search.weights import STRONG, STRONG_CONTRAST
from memory.store import detections, ids, rows
from memory.store.database import EACH, each
from memory.things.finder import Finder, Pictures, Sighting, Thing, in_words
from memory.vectors import vector_table

# Confidence for each unit of a sighting's margin. A near miss is offered as a weak hit down to `MIN_MARGIN`.
SLOPE, MIN_MARGIN = 0.25, -1.0
WEAK = STRONG - 0.01
# The picture model's share in the order of sightings, so that a picture of the thing beats one with it in a corner.
SUBJECT_SHARE = 0.1
# DETR misses close-ups and drawings, so the picture model is still believed when it is this confident.
PLAINLY_SHOWN = STRONG + 0.16
SAME_SPOT = 0.7
# So many of the picture model's best are checked for the thing, however old they are.
LIKELY = 200
NOTES_READ, NOTES_SHOWN = 50, 3
CHAT = ("message", "observation", "summary")
_PLACE = r"(?:on|in|into|at|by|near|under|behind|beside|inside|next to)"
_PUT = r"(?:put|left|moved|hung|keep|kept|hid|placed|stored)"
# Looser than the query parser's forms, so it counts only for a taught name, or for one's own everyday thing.
_LOOKING_FOR = re.compile(
    r"(?i)(?:(?:do you know |tell me )?where(?:['’]s| is| are| was| were)?|(?:can you )?find|look for)"
    r" (.+?)(?: (?:is|are|was|were|at|now))*[ ?.!]*"
)
_OWN = ("my ", "our ")
_SOFTWARE = re.compile(
    r"(?i)`|[~.]/|\B\.\w|\b(?:signing|ssh|gpg|pgp|api|aws|secrets|env|vault|keychain|keyring|keystore|tokens?|encrypt\w*"
    r"|certificates?|rotated?|repo|repository|github|config|json|yaml|dict|database|cache|redis)\b"
)


def may_ask_for_a_thing(query: str, now: datetime) -> bool:
    question = parse_query(query, now)
    is_asked_for = question.asks_where or question.asks_to_see or _LOOKING_FOR.fullmatch(question.text)
    return bool(is_asked_for) or is_everyday(bare(question.sought))


class ThingSearch:
    """One search. Call `rescore`, `leading` and `annotate` in that order."""

    def __init__(
        self, finder: Finder, scope: FilteredRecords, question: ParsedQuery, zone: tzinfo, time_limit: TimeLimit
    ) -> None:
        self._time_limit = time_limit
        self._is_late = False
        self._finder = finder
        self._scope = scope
        self._question = question
        self._zone = zone
        self._asks_where = question.asks_where or question.asks_to_see
        self._thing: Thing | None = None
        self._sightings: dict[int, Sighting] = {}
        self._seen: list[Candidate] = []  # the newest first
        self._placings: list[Candidate] = []

    def rescore(self, texts: dict[int, Candidate], pictures: dict[int, Candidate], limit: int) -> None:
        if self._question.asks_to_see and self._question.sought.casefold().startswith(_OWN):
            self._drop_talk_of_software(texts)
        if not self._scope.has_pictures():
            return
        self._thing = thing = self._thing_looked_for() or self._thing_asked_for(texts)
        if not thing:
            self._box_the_first_thing(pictures)
            return
        try:
            self._finder.load_words(thing, self._time_limit)
        except TimeoutError:
            self._is_late = True
            return
        contrasts = {seq: picture_scores.as_contrast(picture.confidence) for seq, picture in pictures.items()}
        lowest = min(contrasts.values(), default=STRONG_CONTRAST)
        likely = sorted(pictures, key=lambda seq: -pictures[seq].score)[: max(limit, LIKELY)]
        where = Pictures(self._scope.db, self._scope.condition, self._scope.parameters, limit, likely)
        found = self._finder.sightings(thing, where, lambda seq: contrasts.get(seq, lowest))
        # OWL-ViT's margin includes the picture model's opinion, so it orders even the poor matches better than that.
        is_graded = thing.detector != DETR.name and not thing.is_taught
        self._sightings = {
            seq: one for seq, one in found.items() if one.margin > MIN_MARGIN or (is_graded and seq in pictures)
        }
        self._correct(thing, pictures)
        self._seen = [pictures[seq] for seq, one in self._sightings.items() if one.margin >= 0]
        # A picture from the web or from a model says nothing about where a thing is.
        self._seen.sort(key=lambda one: (one.source not in ("url", "generated"), one.happened, one.seq), reverse=True)
        self._fold_repeats()
        if self._asks_where and (thing.is_taught or is_everyday(thing.name) or self._seen):
            self._sort_texts(thing, texts)

    def leading(self) -> list[Candidate]:
        """What goes first: the newest sighting and the notes on where it was put, by date; then older sightings."""
        first = sorted([*self._seen[:1], *self._placings], key=lambda one: one.happened, reverse=True)
        return [*first, *self._seen[1:]] if self._asks_where else []

    def annotate(self, hits: list[Hit]) -> list[Hit]:
        for number, hit in enumerate(hits if self._sightings else []):
            sighting = self._sightings.get(ids.find(self._scope.db, hit.record.id))
            if sighting and sighting.margin >= 0:
                said = f"{sighting.what[0].upper()}{sighting.what[1:]}, {in_words(self._scope.db, sighting)}"
                own = "" if "description" in hit.record.generated else hit.snippet
                hits[number] = replace(hit, box=sighting.box, snippet=" · ".join(filter(None, [said, own])))
        return hits

    def notes(self) -> list[str]:
        if not (thing := self._thing):
            return []
        if self._is_late:
            return ["The detector was not ready in time, so small things were not looked for. Search again."]
        scope, notes = self._scope, []
        if self._seen and self._asks_where:
            sighting = self._sightings[self._seen[0].seq]
            (record,) = rows.load(scope.db, [sighting.seq], self._zone)
            when = f"{record.timestamp.astimezone(self._zone):{LOCAL_TIME}}" + " (simulated)" * record.simulated
            notes.append(f"Last seen {when}: {sighting.what}, {in_words(scope.db, sighting)}, in {record.id}.")
            if any(note.happened > self._seen[0].happened for note in self._placings):
                notes.append("A later note says where it was put.")
        if self._asks_where or self._seen:
            count = detections.count_unexamined(scope.db, thing.detector, scope.condition, *scope.parameters)
            if thing.is_taught:
                count += scope.db.execute("SELECT count(*) FROM jobs WHERE failed = 0 AND kind = 'crop'").fetchone()[0]
            notes += [f"Pictures not examined for small things yet: {count:,}."] * bool(count)
        return notes

    def _thing_looked_for(self) -> Thing | None:
        """As in "where is Biscuit?" or "do you know where my mug is?"."""
        match = _LOOKING_FOR.fullmatch(self._question.text)
        if not match or not (thing := self._finder.thing(self._scope.db, match[1])):
            return None
        is_own = thing.is_taught or (match[1].casefold().startswith(_OWN) and is_everyday(thing.name))
        self._asks_where |= is_own
        return thing if is_own else None

    def _thing_asked_for(self, texts: dict[int, Candidate]) -> Thing | None:
        """Most short queries name no thing, so a rare word goes to OWL-ViT only when no text answers it."""
        thing = self._finder.thing(self._scope.db, self._question.sought)
        if not thing or thing.is_taught or is_everyday(thing.name):
            return thing
        words = thing.name.replace("-", "").split()
        if len(words) > WORDS_IN_A_THING or not all(map(str.isalpha, words)) or re.search(rf"\b{_PLACE}\b", thing.name):
            return None
        is_unanswered = not any(text.strong for text in texts.values())
        is_sought = self._asks_where and (is_unanswered or is_everyday(words[-1]) or self._question.asks_to_see)
        return thing if is_sought or (is_unanswered and len(words) == 1) else None

    def _correct(self, thing: Thing, pictures: dict[int, Candidate]) -> None:
        db = self._scope.db
        for seq in pictures.keys() if thing.is_taught else detections.examined(db, pictures, thing.detector):
            picture, sighting = pictures[seq], self._sightings.get(seq)
            is_believed = picture.confidence >= PLAINLY_SHOWN and not thing.is_taught
            if not is_believed and not (sighting and sighting.margin >= 0):
                picture.confidence, picture.score = min(picture.confidence, WEAK), min(picture.score, WEAK) - SLOPE
        found = db.execute(
            f"""SELECT {COLUMNS}, passage FROM records CROSS JOIN placements ON record = seq
                CROSS JOIN passages ON passages.id = passage WHERE seq IN {EACH} AND kind = 'picture'""",
            (each(self._sightings),),
        ).fetchall()
        self._sightings = {row["seq"]: self._sightings[row["seq"]] for row in found}
        for row in found:
            picture, margin = pictures.setdefault(row["seq"], Candidate.of(row)), self._sightings[row["seq"]].margin
            confidence = STRONG + SLOPE * min(margin, 1)
            score = confidence + (SUBJECT_SHARE * max(0, picture.score) if margin >= 0 else 0)
            picture.passage, picture.score = row["passage"], max(score, picture.score if picture.strong else -1)
            picture.confidence = max(confidence, picture.confidence)
        shown = {pictures[seq].passage for seq, one in self._sightings.items() if one.margin >= 0}
        for picture in pictures.values():
            picture.alike = [passage for passage in picture.alike if passage not in shown]

    def _fold_repeats(self) -> None:
        """Camera frames in a row that look the same, with the thing on the same spot, become one hit."""
        frames = [one for one in self._seen if one.source == "camera"]
        passages, matrix = vector_table.of_passages(
            self._scope.db, PICTURE_MODEL.name, {f.passage or 0 for f in frames}
        )
        vectors, first = dict(zip(passages, matrix, strict=True)), None
        for frame in frames:
            is_repeat = (
                first
                and overlap(self._sightings[first.seq].box, self._sightings[frame.seq].box) >= SAME_SPOT
                and {first.passage, frame.passage} <= vectors.keys()
                and np.dot(vectors[first.passage or 0], vectors[frame.passage or 0]) >= picture_scores.SAME_SCENE
            )
            if not first or not is_repeat:
                first, frame.alike = frame, []
            frame.alike = first.alike
            frame.alike.append(frame.passage or 0)

    def _drop_talk_of_software(self, texts: dict[int, Candidate]) -> None:
        """Signing keys are not the keys that one has seen, even when nothing else matches."""
        if is_everyday(bare(self._question.sought)):
            chat = [text for text in texts.values() if text.type in CHAT]
            said = passage_texts(self._scope.db, [text.passage for text in chat])
            for text in chat:
                if _SOFTWARE.search(said.get(text.passage, "")):
                    del texts[text.seq]

    def _sort_texts(self, thing: Thing, texts: dict[int, Candidate]) -> None:
        """Picks out the texts that say where the thing was put. Other talk that uses its name is no answer."""
        name = rf"(?:(?:spare|car|house|reading) )?{re.escape(thing.name.removesuffix('s'))}s?"
        best = sorted(texts.values(), key=lambda one: -one.score)[:NOTES_READ]
        said = passage_texts(self._scope.db, [text.passage for text in best])
        for text in best:
            whose = r"\b(?:my|our) " if text.type in CHAT else r"(?:^|\b(?:my|our|your|the) )"
            says_where = (
                rf"(?:\b{_PUT} (?:my|our|the) {name}|{whose}{name}(?: (?:is|are|was|were|lives?))?)"
                rf"(?: (?:now|back|still))? {_PLACE} (?![^.!]*\?)"
            )
            passage = said.get(text.passage, "")
            # Claude puts nothing anywhere: it repeats what Engram told it, at a later date.
            is_hearsay = text.type in ("image", "reminder") or text.speaker == "assistant"
            is_software = text.type in CHAT and _SOFTWARE.search(passage)
            if not (is_hearsay or is_software) and re.search(says_where, passage, re.IGNORECASE):
                text.confidence = max(text.confidence, STRONG)
                self._placings.append(text)
        placings = {one.seq for one in self._placings}
        self._placings = sorted(self._placings, key=lambda one: -one.happened)[:NOTES_SHOWN]
        if (self._question.asks_to_see or self._seen) and (thing.is_taught or is_everyday(thing.name)):
            for text in texts.values():
                if text.type in CHAT and text.seq not in placings:
                    text.confidence, text.score = min(text.confidence, WEAK), text.score / 2

    def _box_the_first_thing(self, pictures: dict[int, Candidate]) -> None:
        """For a phrase such as "a mug on a desk", which the picture model alone ranks."""
        lead = class_of(bare(re.split(rf" {_PLACE} ", self._question.sought)[0]))
        if lead and DETR.name in self._finder.ready():
            strong = Pictures(self._scope.db, f"seq IN {EACH}", [each(seq for seq in pictures if pictures[seq].strong)])
            self._sightings = self._finder.sightings(Thing(lead, DETR.name), strong, lambda _: 0)
