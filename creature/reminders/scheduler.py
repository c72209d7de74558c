"""Sets reminders, and fires each exactly once for each time that it is due."""

import math
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import Field

from body import Body, ClimateReading
from creature.inbox import MAX_AT_ONCE, SCREEN, VOICE, WEBHOOK, Inbox
from creature.reminders.stored_times import LATE_SECONDS, doubt, due_after_set_back, fired_early, schedule_of
from creature.reminders.thresholds import parse_threshold
from creature.settings import CreatureSettings
from memory import BadInput, Draft, Memory, NotFound, Record, StorageFull
from memory.api import LOCAL_TIME, SNOOZE, Kind, Reminder, SensorContext
from memory.inputs import Label, StrictInput
from memory.times import Period, future_moment, parse_schedule

MAX_STANDING = 1000
MAX_UNDONE = 20
NEEDS_PART = {"when_touched": "touch", "when_climate": "climate", "when_seen": "camera"}
REARMED_WHEN = {"when_climate": "the reading has gone back", "when_seen": "the thing has left the view"}
CHECK_SECONDS = 3600
# A machine that boots with the wrong time soon learns the true one, unless it has no network.
UNTRUSTED_SECONDS = 6 * 3600
# How long after a single reminder has fired the clock may still turn out to have been ahead.
REVIEW_SECONDS = 30 * 86_400


class RemindArguments(StrictInput):
    text: str | None = Field(default=None, max_length=1000, description="What to say")
    at: Label | None = Field(default=None, description='"in 20 minutes", "tomorrow 9:00"')
    every: Label | None = Field(default=None, description='"weekdays at 9", "2 hours"')
    when_seen: Label | None = Field(default=None, description='"a cat on the desk"')
    when_touched: bool = False
    when_climate: Label | None = Field(default=None, description='"temperature > 28"')
    project: Label | None = None
    cancel: Label | None = Field(default=None, description="A reminder's id")


class ReminderScheduler:
    def __init__(self, body: Body, memory: Memory, settings: CreatureSettings, inbox: Inbox) -> None:
        self._body = body
        self._memory = memory
        self._settings = settings
        self._inbox = inbox
        self.firing = threading.RLock()
        self.snooze_minutes = settings.reminders.snooze_minutes
        self._cancelled: deque[Reminder] = deque(maxlen=MAX_UNDONE)
        self._started = self._next_check = memory.clock.uptime()
        self._last_step = memory.clock.now()
        # Snoozes that are not stored yet: by the id of the event, the reminder's id and when it is due again.
        self._snoozes = {event: (source, float(due)) for event, source, due in memory.reminders.snooze_files.read(3)}

    def handle(self, asked: RemindArguments) -> dict[str, Any]:
        """Sets or cancels a reminder, if asked to. The answer always lists the active ones."""
        kinds: tuple[Kind, ...] = ("at", "every", "when_seen", "when_touched", "when_climate")
        triggers = [kind for kind in kinds if getattr(asked, kind)]
        done: dict[str, Any] = {}
        if asked.cancel and not triggers:
            with self.firing:
                self._cancel(asked.cancel)
            done = {"cancelled": asked.cancel}
        elif len(triggers) == 1 and asked.text and asked.text.strip() and not asked.cancel:
            (kind,) = triggers
            draft = Draft(type="reminder", description=asked.text.strip(), project=asked.project)
            reminder = self.set(draft, kind, str(getattr(asked, kind)))
            done = {"set": self._to_json(reminder), "warnings": self._warnings(kind)}
        elif asked.text is not None or triggers:
            raise BadInput(f"give text and exactly one of {', '.join(kinds)}; or cancel; or nothing, to list")
        return done | {"reminders": [self._to_json(reminder) for reminder in self._memory.reminders.standing()]}

    def due_in(self, period: Period, project: str | None) -> list[dict[str, Any]]:
        """The timed reminders that fire in a period, each with its first time in it."""
        found = []
        for reminder in self._memory.reminders.standing(due_by=period.end.timestamp()):
            due = reminder.due or 0
            if reminder.kind == "every" and due < period.start.timestamp():
                just_before = period.start.astimezone(self._memory.settings.zone) - timedelta(seconds=1)
                due = schedule_of(reminder).next_after(just_before, due)
            is_relevant = not project or reminder.project in (None, project)
            if is_relevant and period.start.timestamp() <= due < period.end.timestamp():
                found.append(replace(reminder, due=due))
        return [self._to_json(reminder) for reminder in sorted(found, key=lambda reminder: reminder.due or 0)]

    def step(self) -> None:
        now = self._memory.now()
        with self.firing:
            self._follow_the_clock(now)
            self._store_snoozes()
            for reminder in self._memory.reminders.standing(due_by=now.timestamp()):
                assert reminder.due is not None
                was_due = datetime.fromtimestamp(reminder.due, now.tzinfo)
                late = (
                    f"late: it was due {was_due:{LOCAL_TIME}}" if now.timestamp() - reminder.due > LATE_SECONDS else ""
                )
                schedule = schedule_of(reminder) if reminder.kind == "every" else None
                self.fire(reminder, late, next_due=schedule.next_after(now, reminder.due) if schedule else None)

    def touched(self, simulated: bool) -> None:
        with self.firing:
            for reminder in self._memory.reminders.standing("when_touched"):
                self.fire(reminder, "", SensorContext(simulated))

    def measured(self, reading: ClimateReading) -> None:
        with self.firing:
            for reminder in self._memory.reminders.standing("when_climate"):
                threshold = parse_threshold(reminder.rule)
                if threshold.is_crossed(reading) and self.is_ready(reminder):
                    figures = {"temperature_c": reading.temperature_c, "humidity_pct": reading.humidity_pct}
                    remark = f"the room is at {reading.temperature_c:.1f} °C and {reading.humidity_pct:.0f}% humidity"
                    self.fire(reminder, remark, SensorContext(reading.simulated, figures))
                elif not reminder.armed and threshold.is_well_clear(reading):
                    self._memory.reminders.rearm(reminder)

    def is_ready(self, trigger: Reminder) -> bool:
        return trigger.armed and self._cooldown_left(trigger) <= 0

    def _cooldown_left(self, trigger: Reminder) -> float:
        settings = self._settings.reminders
        seconds = {
            "when_climate": settings.climate_cooldown_minutes * 60,
            "when_seen": settings.sighting_cooldown_glances * self._settings.watch.interval_seconds,
        }.get(trigger.kind, 0)
        return seconds - abs(self._memory.clock.now() - (trigger.last_fired or 0))

    def _resting(self, reminder: Reminder) -> str | None:
        """Why a trigger cannot fire just now."""
        if reminder.kind not in REARMED_WHEN or self.is_ready(reminder):
            return None
        left = self._cooldown_left(reminder)
        reasons = [f"is cooling down for {math.ceil(left / 60)} min"] * (left > 0)
        reasons += [f"waits until {REARMED_WHEN[reminder.kind]}"] * (not reminder.armed)
        return f"It has fired, and {' and '.join(reasons)}."

    def snooze(self, event: Record) -> None:
        due = self._memory.clock.now() + self.snooze_minutes * 60
        with self.firing:
            self._snoozes[event.id] = (event.details["reminder"], due)
            self._store_snoozes()

    def _store_snoozes(self) -> None:
        """Each becomes a reminder of its own. One that a full disk still refuses when it is due fires from here."""
        for event_id, (reminder_id, due) in list(self._snoozes.items()):
            with suppress(NotFound):
                reminder = self._memory.reminders.of_record(reminder_id)
                if due <= (now := self._memory.clock.now()):
                    self.fire(reminder, "", ref=event_id + SNOOZE)
                else:
                    draft = Draft(
                        type="reminder", description=reminder.text, project=reminder.project, source=reminder.source
                    )
                    rule = f"in {due - now:.0f} seconds"
                    try:
                        self._memory.reminders.add(draft, "at", rule, due, is_a_delay=True, copy_of=reminder_id)
                    except StorageFull:
                        continue
            del self._snoozes[event_id]
        self._memory.reminders.snooze_files.replace((event_id, *rest) for event_id, rest in self._snoozes.items())

    def fire(
        self,
        reminder: Reminder,
        remark: str,
        cause: SensorContext | None = None,
        next_due: float | None = None,
        ref: str = "",
    ) -> None:
        draft = reminder.event(remark, ref or reminder.next_ref)
        details = {**(cause.details if cause else {}), "reminder": reminder.id}
        context = SensorContext(bool(cause and cause.simulated), details, copy_of=reminder.id)
        with suppress(NotFound):  # It was forgotten just now.
            # However often it came due in quiet hours or with nobody looking, it is said and shown once.
            self._drop_waiting(reminder.id, VOICE)
            self._drop_waiting(reminder.id, SCREEN)
            channels = self._inbox.waking_channels
            if reminder.source == "heard":  # The owner's phone is told in any case; only Claude needs the opt-in.
                channels = [*{*self._inbox.channels_for_heard(), *{WEBHOOK}.intersection(channels)}]
            channels = [*channels, SCREEN, *[VOICE] * self._body.present]
            self._memory.reminders.fire(reminder, draft, context, channels, next_due)
        with suppress(StorageFull):
            self._memory.deliveries.keep_latest(SCREEN, MAX_AT_ONCE)
        self._inbox.notify()

    def _cancel(self, reminder_id: str) -> None:
        """Also one that has fired for the last time, and waits for the end of quiet hours."""
        snoozes = {event: snooze for event, snooze in self._snoozes.items() if snooze[0] != reminder_id}
        was_waiting = self._drop_waiting(reminder_id, VOICE) or snoozes != self._snoozes
        self._snoozes = snoozes
        stood = [reminder for reminder in self._memory.reminders.standing() if reminder.id == reminder_id]
        try:
            self._memory.reminders.cancel(reminder_id)
        except NotFound:
            if not was_waiting:
                raise
        self._drop_waiting(reminder_id, SCREEN)
        self._cancelled += [replace(reminder, text="") for reminder in stood]  # `restore` reads the text afresh.

    def undo_cancel(self, reminder_id: str) -> dict[str, Any]:
        with self.firing:
            if not (cancelled := next((one for one in self._cancelled if one.id == reminder_id), None)):
                raise NotFound("That reminder was not cancelled lately, or stands again already.")
            self.restore(cancelled)
            self._cancelled.remove(cancelled)
        return self.handle(RemindArguments())

    def _drop_waiting(self, reminder_id: str, channel: str) -> bool:
        if waiting := self._memory.deliveries.events_of(reminder_id, channel):
            self._memory.deliveries.remove(waiting, [channel])
        return bool(waiting)

    def _follow_the_clock(self, now: datetime) -> None:
        """Brings reminders back from the future, when the clock goes back and otherwise once an hour."""
        clock, went_back = self._memory.clock, now.timestamp() < self._last_step - LATE_SECONDS
        self._last_step, uptime = now.timestamp(), clock.uptime()
        if went_back or (
            uptime >= self._next_check and (clock.is_trusted() or uptime > self._started + UNTRUSTED_SECONDS)
        ):
            self._next_check = uptime + CHECK_SECONDS
            for reminder in self._memory.reminders.standing("every", due_by=math.inf):
                if due := due_after_set_back(reminder, now):
                    with suppress(StorageFull):
                        self._memory.reminders.reschedule(reminder, due)
            with suppress(StorageFull):
                self._memory.reminders.review_spent(partial(fired_early, now), now.timestamp() - REVIEW_SECONDS)

    def set(self, draft: Draft, kind: Kind, rule: str, *, simulated: bool = False) -> Reminder:
        text = draft.description
        now, due, is_a_delay, stored = self._memory.now(), None, False, ""
        if kind == "at":
            moment = future_moment(rule, now, text)
            due, is_a_delay = moment.when.timestamp(), moment.is_a_delay
        elif kind == "every":
            schedule = parse_schedule(rule, text)
            due, is_a_delay, stored = schedule.next_after(now), bool(schedule.seconds_apart), schedule.to_json()
        elif not self._body.present:
            raise BadInput(f"{kind} needs a body, and this daemon has none")
        elif kind == "when_climate":
            rule = str(parse_threshold(rule))
        rule = "" if kind == "when_touched" else " ".join(rule.split())
        if len(self._memory.reminders.standing()) >= MAX_STANDING:
            raise BadInput(f"{MAX_STANDING:,} reminders are standing already; cancel some")
        return self._memory.reminders.add(
            draft, kind, rule, due, is_a_delay=is_a_delay, schedule=stored, simulated=simulated
        )

    def restore(self, cancelled: Reminder) -> None:
        """Sets a cancelled reminder again, as a copy that is forgotten with it."""
        record = self._memory.records.get(cancelled.id)
        draft = Draft.parse(
            {name: getattr(record, name) for name in ("type", "description", "project", "source", "tags")}
        )
        stored = schedule_of(cancelled).to_json() if cancelled.kind == "every" else ""
        self._memory.reminders.add(
            draft, cancelled.kind, cancelled.rule, cancelled.due, copy_of=cancelled.id, schedule=stored
        )

    def _warnings(self, kind: Kind) -> list[str]:
        warnings = []
        if kind == "when_seen" and not self._settings.watch.enabled:
            warnings.append("Watching is off, so only a look can set it off. The owner can set watch.enabled.")
        if (part := NEEDS_PART.get(kind)) and (state := self._body.state().parts[part]) != "ok":
            warnings.append(f"It needs the {part} part, whose state is: {state}.")
        if not self._memory.clock.is_trusted():
            warnings.append("The clock has not been set from the network yet, so check the time.")
        return warnings

    def _to_json(self, reminder: Reminder) -> dict[str, Any]:
        due = None if reminder.due is None else datetime.fromtimestamp(reminder.due, self._memory.settings.zone)
        when = {
            "at": "once",
            "every": f"every {schedule_of(reminder)}" if reminder.kind == "every" else "",
            "when_touched": "at the next touch",
            "when_climate": f"when {reminder.rule}",
            "when_seen": f"when the camera sees {reminder.rule}",
        }[reminder.kind]
        when += f", {'at' if reminder.kind == 'at' else 'next at'} {due:{LOCAL_TIME} %Z}" if due else ""
        warning = doubt(reminder)
        return {
            "id": reminder.id,
            "text": reminder.text,
            "kind": reminder.kind,
            "source": reminder.source,
            "when": f"{when}. {warning}" if warning else when,
            "doubtful": bool(warning),
            "resting": self._resting(reminder),
            "due": due.isoformat(timespec="seconds") if due else None,
        }
