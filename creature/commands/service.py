"""Carries out a spoken command, and words the reply."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from body import Body
from creature.commands import intents, wording
from creature.commands.clock import tell_the_time
from creature.commands.discretion import Discretion
from creature.commands.intents import Command
from creature.commands.lookup import Lookup
from creature.commands.reminder_phrases import read_reminder, with_the_answer
from creature.commands.reminders import SpokenReminders
from creature.commands.reply import Reply, Request
from creature.inbox import Inbox
from creature.reminders.scheduler import ReminderScheduler
from creature.settings import TalkingSettings
from memory import BadInput, Draft, Memory, NotFound, Record, StorageFull
from memory.api import SensorContext, clipped

MAX_COMMAND = 1000
# Long enough for a Pi to speak the question and to transcribe the answer.
ANSWER_SECONDS, UNDO_SECONDS = 120, 600
SAID_BACK_CHARACTERS = 400
FOR_CLAUDE = "Said aloud for Claude: "
NOT_UNDERSTOOD = "Sorry, I didn't understand that."


@dataclass(frozen=True)
class _Last:
    """The last command that was understood."""

    reply: Reply
    source: str = "heard"
    at: float = 0


class Commands:
    def __init__(
        self, body: Body, memory: Memory, settings: TalkingSettings, scheduler: ReminderScheduler, inbox: Inbox
    ) -> None:
        self._body = body
        self._memory = memory
        self._inbox = inbox
        self._discretion = Discretion(settings)
        self._reminders = reminders = SpokenReminders(memory, scheduler, self._discretion)
        lookup = Lookup(memory, scheduler, reminders, self._discretion)
        self._last = _Last(Reply(""))
        self._acting = threading.Lock()
        self._handlers: dict[str, Callable[[Request], Reply]] = {
            "undo": self._undo,
            "tell_claude": self._tell_claude,
            "remember": self._remember,
            "remind": lambda request: reminders.set(read_reminder(request.said, request.now), request),
            "list_reminders": reminders.read_out,
            "cancel_reminder": reminders.cancel,
            "clock": tell_the_time,
            "climate": self._climate,
            "agenda": lookup.agenda,
            "find": lookup.find,
            "question": lookup.answer,
            "refused": lambda _: Reply("I can't do that by voice."),
            "other": lambda _: Reply(NOT_UNDERSTOOD),
        }

    def answer(self, text: str, *, heard: bool, dry_run: bool = False, simulated: bool = False) -> dict[str, Any]:
        """Acts on one sentence, and speaks nothing. `sources` are the ids of the records that the reply repeats."""
        now = self._memory.now()
        request = Request("", "", now, "heard" if heard else "user", dry_run, simulated)
        readings = intents.readings(text) if len(text) <= MAX_COMMAND else [Command("other", "")]
        command = next(one for one in readings if one.intent != "remind_if_timed" or read_reminder(one.said, now).when)
        intent = command.intent.removesuffix("_if_timed")
        request = replace(request, said=command.said, subject=command.subject)
        with self._acting:
            try:
                intent, reply = self._answer_to_the_question(intent, request) or (
                    intent,
                    self._handlers[intent](request),
                )
            except StorageFull:
                reply = Reply("I can't, because my disk is full.")
            except BadInput:
                reply = Reply("Sorry, I couldn't do that.")
            if (intent == "clock" or (intent == "remind" and reply.stored)) and not self._memory.clock.is_trusted():
                reply = replace(reply, text=f"{reply.text} My clock may be wrong.")
            # A misheard "cancel that" can be said again.
            if not dry_run and intent != "other":
                undo = partial(self._erase, self._memory.records.get(reply.stored)) if reply.stored else reply.undo
                self._last = _Last(
                    Reply("", undo=undo, awaits=reply.awaits), request.source, self._memory.clock.uptime()
                )
        return {
            "intent": intent,
            "reply": reply.text,
            "expects_answer": reply.awaits is not None,
            "sources": list(reply.sources),
            "id": reply.stored,
        }

    def _recent(self, seconds: float) -> Reply:
        return self._last.reply if self._memory.clock.uptime() - self._last.at <= seconds else Reply("")

    def _answer_to_the_question(self, intent: str, request: Request) -> tuple[str, Reply] | None:
        """The question is asked once. Another command drops it."""
        if not (asked := self._recent(ANSWER_SECONDS).awaits) or intent not in ("other", "question", "remind"):
            return None
        if intent == "remind" and not re.match(r"(?i)remind me", request.said):
            return None
        if self._last.source == "heard":
            request = replace(request, source="heard")
        if (whole := with_the_answer(asked, request.said, request.now)).when:
            return "remind", self._reminders.set(whole, request)
        return ("remind", Reply("I didn't catch a time, so I've set nothing.")) if intent == "other" else None

    def _remember(self, request: Request) -> Reply:
        if len(request.subject.split()) < 2:
            return Reply("I didn't catch what to remember.")
        draft = Draft(description=request.subject, source=request.source)
        said = wording.sentence(f"I'll remember: {wording.aloud(clipped(request.subject, SAID_BACK_CHARACTERS))}")
        if self._discretion.is_secret(request.subject):
            said = "I'll remember that. It sounds like a secret, so I won't say it aloud."
        if request.dry_run:
            return Reply(said)
        (note,) = self._memory.records.add(
            [draft], SensorContext(request.simulated, at_the_body=request.source == "heard")
        )
        return Reply(said, [note.id], stored=note.id)

    def _tell_claude(self, request: Request) -> Reply:
        if not request.subject:
            return Reply("I didn't catch what to tell Claude.")
        opening = "I'm passing this to Claude" if self._inbox.heard_wakes_left() else "I'll keep this for Claude"
        words = (
            ""
            if self._discretion.is_secret(request.subject)
            else f": {wording.aloud(clipped(request.subject, SAID_BACK_CHARACTERS))}"
        )
        if request.dry_run:
            return Reply(wording.sentence(opening + words))
        draft = Draft(type="speech", description=FOR_CLAUDE + request.subject, source=request.source)
        event = self._inbox.post_heard(draft, SensorContext(request.simulated))
        return Reply(wording.sentence(opening + words), [event.id], stored=event.id)

    def _undo(self, request: Request) -> Reply:
        if self._recent(ANSWER_SECONDS).awaits:
            return Reply("Okay, I've set nothing.")
        undo = self._recent(UNDO_SECONDS).undo
        if not undo or (request.source, self._last.source) == ("heard", "user") or request.said.lower() == "no":
            return Reply("There's nothing to cancel.")
        try:
            return Reply("I would take back the last command." if request.dry_run else undo())
        except NotFound:
            return Reply("That's already gone.")

    def _erase(self, made: Record) -> str:
        current = self._memory.records.get(made.id)
        if any(
            getattr(current, name) != getattr(made, name)
            for name in ("description", "source", "tags", "pinned", "kind")
        ):
            return "That has been edited since, so I'm keeping it."
        was_delivered = made.type == "speech" and not self._inbox.is_waiting(made.id)
        self._memory.forget([made.id])
        if was_delivered:
            return "I've forgotten it, but Claude has had it already."
        return {"note": "Okay, I've forgotten that.", "reminder": "Okay, I've cancelled that."}.get(
            made.type, "Okay, I won't tell Claude."
        )

    def _climate(self, _: Request) -> Reply:
        if not (reading := self._body.climate()):
            return Reply("I don't know. I have no reading of the room.")
        figures = (
            f"{round(reading.temperature_c, 1):g} degrees Celsius, with {reading.humidity_pct:.0f} percent humidity"
        )
        return Reply(f"It's {figures}." + " That reading is simulated." * reading.simulated)
