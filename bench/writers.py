"""Mixed writes for the fault run, each with what it must leave in the database.

What a folder holds is a set of facts, such as ("record", type, description, tags). A write adds some and removes
others, so the same description serves to check an acknowledged write and to check that a cut one is whole or absent.
"""

import hashlib
import io
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import resources

from PIL import Image, ImageDraw

MARK = re.compile(r"zq[bcdfghjklmnpqrtvwxz]{9}")
_LINES = resources.files("memory.models").joinpath("vocabulary.txt").read_text("utf-8").splitlines()
WORDS = sorted({word for line in _LINES if line[:1].isalpha() for word in re.findall(r"[a-z]{4,}", line)})
WEIGHTS = {
    "note": 16, "batch": 2, "ref": 10, "document": 6, "picture": 1, "look": 2, "update": 14, "link": 14, "forget": 6,
    "hook_events": 5, "reminder": 4, "touch": 3,
}  # fmt: skip


@dataclass
class Write:
    """`send` takes an HTTP client and returns the id that the daemon gave to each description."""

    kind: str
    send: Callable
    adds: set = field(default_factory=set)
    removes: set = field(default_factory=set)
    repeatable: bool = False


def record(kind, description, tags=()):
    return ("record", kind, description, tuple(tags))


def sentence(chance):
    """Unlike any other in meaning, and with one word that no other has."""
    mark = "zq" + "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=9))
    return "The {} {} by the {} {} has {} and {} {}".format(*chance.sample(WORDS, 6), mark)


def picture(chance, kind="JPEG"):
    image = Image.new("RGB", (320, 240), tuple(chance.randbytes(3)))
    for _ in range(4):
        x, y = chance.randrange(280), chance.randrange(200)
        ImageDraw.Draw(image).pieslice(
            (x, y, x + 150, y + 120), 0, chance.randrange(90, 270), tuple(chance.randbytes(3))
        )
    image.save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def answer(response):
    assert response.status_code == 200, f"{response.request.url.path}: {response.status_code} {response.text[:200]}"
    return response.json()


class Writer:
    """Changes only its own records, one write at a time, so it knows exactly what should be there."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.facts, self.ids, self.touches, self.forgotten = set(), {}, set(), set()
        self.in_flight = self.to_repeat = None
        self._changeable = []

    def write(self, http, write):
        """If the daemon dies before it answers, the write stays `in_flight`."""
        self.in_flight = write
        given = write.send(http)
        changed = {text for text, memory_id in given.items() if self.ids.get(text, memory_id) != memory_id}
        self.accept(write, given)
        self.to_repeat = write if write.repeatable and self.chance.random() < 0.15 else None
        assert not changed, f"a repeated {write.kind} got another id"

    def accept(self, write, given):
        self.in_flight = None
        self._changeable = [fact for fact in self._changeable if fact not in write.removes]
        if write.kind not in ("reminder", "hook_events"):
            self._changeable += sorted(fact for fact in write.adds - self.facts if fact[0] == "record")
        self.facts = (self.facts | write.adds) - write.removes
        self.ids |= given
        if write.kind == "forget":
            self.forgotten |= {MARK.search(fact[2])[0] for fact in write.removes if fact[0] == "record"}

    def choose(self):
        if self.to_repeat:
            return self.to_repeat
        (kind,) = self.chance.choices(list(WEIGHTS), WEIGHTS.values())
        if kind in ("update", "link", "forget") and len(self._changeable) < 4:
            kind = "note"
        return self.make(kind)

    def make(self, kind):
        return Write(kind, *getattr(self, f"_{kind}")())

    def _notes(self, count, with_refs):
        notes = [{"description": sentence(self.chance), "tags": self.chance.sample(WORDS, 2)} for _ in range(count)]
        if with_refs:
            notes = [note | {"ref": f"key-{self.chance.getrandbits(64)}"} for note in notes]

        def send(http):
            ids = answer(http.post("/api/memories", json=notes))["ids"]
            return dict(zip((note["description"] for note in notes), ids, strict=True))

        return send, {record("note", note["description"], note["tags"]) for note in notes}, set(), with_refs

    def _note(self):
        return self._notes(1, False)

    def _batch(self):
        return self._notes(self.chance.randint(2, 20), self.chance.random() < 0.5)

    def _ref(self):
        return self._notes(1, True)

    def _file(self, kind, filename, content):
        text, tags = sentence(self.chance), self.chance.sample(WORDS, 2)

        def send(http):
            fields = {"filename": filename, "description": text, "tags": ",".join(tags)}
            pieces = (content[start : start + 65_536] for start in range(0, len(content), 65_536))
            return {text: answer(http.post("/api/files", params=fields, content=pieces))["id"]}

        mark = MARK.search(text)[0]
        return send, {record(kind, text, tags), ("file", mark, hashlib.sha256(content).hexdigest())}, set(), True

    def _document(self):
        if self.chance.random() < 0.5:
            return self._file("file", "data.bin", b"\0\1" + self.chance.randbytes(self.chance.randrange(1, 600_000)))
        return self._file("document", "list.txt", " ".join(self.chance.sample(WORDS, 30)).encode())

    def _picture(self):
        return self._file("image", "drawing.png", picture(self.chance, "PNG"))

    def _look(self):
        """Most looks see the same bytes, and so share one file."""
        text, tags = sentence(self.chance), self.chance.sample(WORDS, 2)
        scene = self.chance.random() < 0.3 and picture(self.chance)

        def send(http):
            if scene:
                answer(http.post("/sim/scene", content=scene))
            return {text: answer(http.post("/api/look", json={"note": text, "tags": tags}))["id"]}

        return send, {record("image", text, tags)}

    def _update(self):
        old = self.chance.choice(self._changeable)
        memory_id, tags = self.ids[old[2]], self.chance.sample(WORDS, 2)
        text = MARK.sub(MARK.search(old[2])[0], sentence(self.chance))

        def send(http):
            return {
                text: answer(http.patch(f"/api/memories/{memory_id}", json={"description": text, "tags": tags}))["id"]
            }

        return send, {record(old[1], text, tags)}, {old}

    def _link(self):
        ends = [self.ids[fact[2]] for fact in self.chance.sample(self._changeable, 2)]
        given = {"from_id": ends[0], "relation": "led_to", "to_id": ends[1]}
        return _posting("/api/links", given), {("link", *ends)}, set(), True

    def _forget(self):
        chosen = self.chance.sample(self._changeable, self.chance.randint(1, 3))
        ids = [self.ids[fact[2]] for fact in chosen]
        keys = {*ids, *(MARK.search(fact[2])[0] for fact in chosen)}
        attached = {fact for fact in self.facts if fact[0] in ("link", "file") and keys.intersection(fact[1:])}
        return _posting("/api/forget", {"ids": ids}), set(), {*chosen, *attached}

    def _hook_events(self):
        """A whole turn, as a hook's spool sends it."""
        prompt, command, reply = (sentence(self.chance) for _ in range(3))
        turn = {
            "session": f"window-{self.chance.randrange(200)}",
            "project": {"key": "faults", "name": "faults"},
            "prompt_id": prompt,
            "at": datetime.now(UTC).isoformat(),
        }
        events = [
            turn | {"kind": "prompt", "text": prompt},
            turn | {"kind": "tool", "tool": "Bash", "tool_use_id": command, "input": command},
            turn | {"kind": "reply", "text": reply, "final": True},
        ]
        adds = {record("message", prompt), ("tool call", command), record("message", reply)}
        return _posting("/api/conversations/events", {"events": events}), adds, set(), True

    def _reminder(self):
        """It falls due within this life or the next few."""
        text = sentence(self.chance)
        given = {"text": text, "at": f"in {self.chance.randint(1, 6)} seconds"}
        return (
            lambda http: {text: answer(http.post("/api/reminders", json=given))["set"]["id"]},
            {record("reminder", text), ("reminder", text)},
        )

    def _touch(self):
        """The pad acknowledges nothing, so a touch counts as stored once `sense` has shown it."""

        def send(http):
            answer(http.post("/sim/touch", json={"seconds": 0.03}))
            time.sleep(0.01)
            self.touches |= {touch["id"] for touch in answer(http.get("/api/sense"))["touches"]}
            return {}

        return (send,)


def _posting(path, body):
    def send(http):
        assert not answer(http.post(path, json=body)).get("refused")
        return {}

    return send
