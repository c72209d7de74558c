"""Setting, listing and cancelling reminders and timers by voice."""

import re
from contextlib import suppress
from datetime import datetime

from creature.commands import wording
from creature.commands.discretion import Discretion
from creature.commands.relevance import Question
from creature.commands.reminder_phrases import ALARM, NO_TEXT, TIMER, WAKE_UP, SpokenReminder
from creature.commands.reply import Reply, Request
from creature.reminders.scheduler import RemindArguments, ReminderScheduler
from creature.reminders.stored_times import schedule_of
from memory import BadInput, Draft, Memory, NotFound
from memory.api import Reminder, clipped
from memory.times import as_typed, future_moment, parse_schedule

MAX_LISTED, LISTED_CHARACTERS, MAX_TEXT = 5, 150, 1000
_NOT_ITS_SUBJECT = re.compile(r"(?i)\b(?:reminders?|timers?|alarms?|countdown|all|both|every|set|any ?more)\b")
_CLOCK = re.compile(
    r"\b(?:(?:for|at) )?(\d[\d:.]*(?: ?[ap]m| oclock)|(?<=at )\d[\d:.]*|(?<=for )\d[\d:.]*$|noon|midnight)"
)
_LENGTH = re.compile(r"\b[\d.]+ (?:second|minute|hour)")


class SpokenReminders:
    def __init__(self, memory: Memory, scheduler: ReminderScheduler, discretion: Discretion) -> None:
        self._memory = memory
        self._scheduler = scheduler
        self._discretion = discretion

    def set(self, asked: SpokenReminder, request: Request) -> Reply:
        if not asked.when:
            return Reply(_question(asked), awaits=asked)
        text = asked.text[:MAX_TEXT]
        said = self._confirmation(asked, text, request.now)
        if request.dry_run:
            return Reply(said)
        draft = Draft(type="reminder", description=text, source=request.source)
        made = self._scheduler.set(draft, asked.kind, asked.when, simulated=request.simulated)
        return Reply(said, [made.id], stored=made.id)

    def read_out(self, request: Request) -> Reply:
        noun = _noun(request.subject)
        found = self._of_kind(noun)
        if not found:
            return Reply(f"You have no {noun}s.")
        named = self.sayable(found)[:MAX_LISTED]
        opening = f"You have {wording.counted(len(found), noun)}."
        lines = [wording.sentence(self.describe(one, request.now)) for one in named]
        left = len(found) - len(named)
        rest = [f"I've left out {left}."] * bool(left)
        return Reply(" ".join([opening, *lines, *rest]), [one.id for one in named])

    def cancel(self, request: Request) -> Reply:
        noun = _noun(request.subject)
        found = self._meant(self.sayable(self._of_kind(noun)), request)
        if not found:
            return Reply(f"I can't find that {noun}.")
        if len(found) > 1 and not re.search(r"(?i)\b(?:all|both|every|(?:reminder|timer|alarm)s)\b", request.subject):
            return Reply(
                f"There are {len(found)} of those, so I cancelled none. Say it again with its subject or its time."
            )
        # The owner's word stands: a visitor must not silence the reminder for a medicine.
        allowed = [one for one in found if one.source == "heard" or request.source == "user"]
        if not allowed:
            return Reply("That wasn't set by voice, so I can't cancel it by voice.")
        for one in [] if request.dry_run else allowed:
            with suppress(NotFound):  # It fired just now.
                self._scheduler.handle(RemindArguments(cancel=one.id))

        def restore() -> str:
            for one in allowed:
                self._scheduler.restore(one)
            return f"Okay, {'it stands' if len(allowed) == 1 else 'they stand'} again."

        what = self.describe(allowed[0], request.now) if len(allowed) == 1 else wording.counted(len(allowed), noun)
        kept = f" I kept {len(found) - len(allowed)} not set by voice." * (allowed != found)
        return Reply(wording.sentence(f"Cancelled: {what}") + kept, [one.id for one in allowed[:1]], restore)

    def sayable(self, reminders: list[Reminder]) -> list[Reminder]:
        allowed = []
        for one in reminders:
            with suppress(NotFound):
                allowed += [one] * self._discretion.allows(self._memory.records.get(one.id))
        return allowed

    def describe(self, reminder: Reminder, now: datetime) -> str:
        text = wording.aloud(clipped(reminder.text, LISTED_CHARACTERS)).rstrip(".!?")
        if reminder.due is None:
            conditions = {"when_touched": "at the next touch", "when_seen": f"when I see {reminder.rule}"}
            above_or_below = reminder.rule.replace(">", "is above").replace("<", "is below")
            return f"{text}, {conditions.get(reminder.kind, f'when the {above_or_below}')}"
        if reminder.kind == "every":
            return f"{text}, every {wording.schedule(str(schedule_of(reminder)))}"
        if _is_a_timer(reminder.text):
            return f"{text}, with {wording.length(max(0, reminder.due - now.timestamp()))} left"
        return f"{text}, {wording.moment(datetime.fromtimestamp(reminder.due, now.tzinfo), now)}"

    def _confirmation(self, asked: SpokenReminder, text: str, now: datetime) -> str:
        if asked.kind == "every":
            when = f"every {wording.schedule(str(parse_schedule(asked.when, text)))}"
        elif (due := future_moment(asked.when, now, text)).is_a_delay:
            length = wording.length(due.when.timestamp() - now.timestamp())
            if _is_a_timer(text):
                return f"{text} set for {length}."
            when = f"in {length}, at {wording.clock(due.when)}"
        else:
            when = wording.moment(due.when, now)
        if text in (ALARM, WAKE_UP):
            return f"Alarm set for {when.removeprefix('on ')}." if text == ALARM else f"I'll wake you {when}."
        if text == NO_TEXT or self._discretion.is_secret(text):
            return f"I'll remind you {when}."
        return wording.sentence(f"I'll remind you {when}: {wording.aloud(text)}")

    def _of_kind(self, noun: str) -> list[Reminder]:
        standing = self._memory.reminders.standing()
        if noun == "timer":
            return [one for one in standing if _is_a_timer(one.text)]
        return [one for one in standing if noun != "alarm" or one.text in (ALARM, WAKE_UP)]

    def _meant(self, found: list[Reminder], request: Request) -> list[Reminder]:
        """Those that fit every hint: a length, a time of day, a day, and the other words."""
        said, now = as_typed(request.subject), request.now

        def due(one: Reminder) -> datetime:
            return datetime.fromtimestamp(one.due or 0, now.tzinfo)

        if length := _LENGTH.search(said):
            found, said = (
                [one for one in found if length[0] in as_typed(one.rule)],
                re.sub(rf"{_LENGTH.pattern}s?", "", said),
            )
        elif clock := _CLOCK.search(said):
            try:
                at = future_moment(f"at {clock[1]}", now).when
            except BadInput:
                return []
            hours = 24 if re.search("[ap]m|noon|midnight", clock[1]) else 12
            found = [one for one in found if (due(one).hour % hours, due(one).minute) == (at.hour % hours, at.minute)]
            said = said.replace(clock[0], "")
        if day := re.search(r"\b(today|tomorrow|\w{3,6}day)(?:'s)?", said):
            on_it = [one for one in found if day[1] in (wording.day(due(one), now), f"{due(one):%A}".lower())]
            found, said = (on_it, said.replace(day[0], "")) if on_it else (found, said)
        subject = Question(_NOT_ITS_SUBJECT.sub("", said))
        return [one for one in found if not subject.missing_from(as_typed(one.text))]


def _question(asked: SpokenReminder) -> str:
    if asked.is_a_timer:
        return "For how long?"
    if asked.text in (ALARM, WAKE_UP):
        return "For what time?"
    return "When should I remind you?" if asked.text else "What should I remind you of, and when?"


def _noun(subject: str) -> str:
    named = re.search(r"(?i)\b(reminder|timer|alarm|countdown)", subject)
    return named[1].lower().replace("countdown", "timer") if named else "reminder"


def _is_a_timer(text: str) -> bool:
    return text == TIMER or bool(re.fullmatch(r"[A-Z][a-z' ]+ timer", text))
