"""The body and the memory as one being. Tools, routes and commands all come here."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from body import Body
from creature.climate import ClimateDiary
from creature.inbox import Inbox
from creature.touch import TouchSense
from memory import BadInput, Draft, Memory, Query, Record, StorageFull
from memory.store.records import Circumstances

SPEECH_START_SECONDS = 20.0
RECENT_TOUCHES = 3


class Creature:
    """Make it before the body starts, so that no touch or reading is missed."""

    def __init__(self, body: Body, memory: Memory) -> None:
        self.body = body
        self.memory = memory
        self.inbox = Inbox()
        touch = TouchSense(body, memory, self.inbox)
        body.on_contact(touch.react)
        body.on_touch(touch.remember)
        body.on_reading(ClimateDiary(memory).add)

    def look(self, note: str = "", tags: Sequence[str] = ()) -> Record:
        draft = Draft.parse({"type": "image", "source": "camera", "description": note, "tags": list(tags)})
        capture = self.body.capture()
        moment: dict[str, Any] = {"width": capture.width, "height": capture.height, "mood": self.body.state().mood}
        if reading := self.body.climate():
            moment |= {"temperature_c": reading.temperature_c, "humidity_pct": reading.humidity_pct}
        return self.memory.records.add_capture(capture.jpeg, draft, Circumstances(capture.simulated, moment))

    def wag(self, style: str, seconds: float | None) -> dict[str, Any]:
        wag = self.body.wag(style, seconds)
        return {"style": wag.style, "seconds": wag.seconds, "simulated": self.body.simulated}

    def set_mood(self, mood: str | None, color: str | None, pattern: str | None) -> dict[str, Any]:
        if mood and not color and not pattern:
            self.body.set_mood(mood)
            shown = {"mood": self.body.state().mood}
            description = f"Mood set to {shown['mood']}"
        elif color and not mood:
            self.body.set_light(color, pattern or "solid")
            shown = {"mood": "custom", "color": color, "pattern": pattern or "solid"}
            description = f"Ring set to {color}, {shown['pattern']}"
        else:
            raise BadInput(f"give either mood ({', '.join(self.body.moods)}), or color with an optional pattern")
        return shown | self._remember_act("mood", description, shown)

    def speak(self, text: str, *, interrupt: bool = False) -> dict[str, Any]:
        queued_behind_another = self.body.state().speaking and not interrupt
        utterance = self.body.speak(text, interrupt=interrupt)
        begun = not queued_behind_another and utterance.wait(SPEECH_START_SECONDS)
        return {"text": utterance.text, "queued": not begun} | self._remember_act("speech", utterance.text, {})

    def body_state(self) -> dict[str, Any]:
        return asdict(self.body.state()) | {"present": self.body.present}

    def sense(self) -> dict[str, Any]:
        reading = self.body.climate()
        touches = self.memory.search(Query(type=["touch"], source="sensor", limit=RECENT_TOUCHES)).hits
        return self.body_state() | {
            "climate": asdict(reading) if reading else None,
            "touches": [hit.record.to_json() for hit in touches],
            "now": self.memory.now().isoformat(timespec="seconds"),
        }

    def status(self) -> dict[str, Any]:
        status = self.memory.status()
        kind = "none" if not self.body.present else "simulated" if self.body.simulated else "real"
        return status | {"body": kind, "problems": [*self.body.problems(), *status["problems"]]}

    def _remember_act(self, kind: str, description: str, details: dict[str, Any]) -> dict[str, Any]:
        """The body has already acted, so a full disk is told beside the result, and is no failure of the act."""
        draft = Draft.parse({"type": kind, "source": "generated", "description": description})
        warnings = self.body.problems() if kind == "mood" else []
        try:
            (record,) = self.memory.records.add([draft], Circumstances(self.body.simulated, details))
        except StorageFull as full:
            return {"id": None, "simulated": self.body.simulated, "warnings": [*warnings, str(full)]}
        return {"id": record.id, "simulated": self.body.simulated, "warnings": warnings}
