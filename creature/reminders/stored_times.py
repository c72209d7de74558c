"""The times of a stored reminder: what they are, whether they are in doubt, and where a clock jump leaves them."""

import re
from datetime import datetime, timedelta

from memory import BadInput
from memory.api import Reminder
from memory.times import Schedule, parse_schedule, released_schedule

LATE_SECONDS = 120
# A clock that is set back by less than this repeats no reminder. If by more, the clock was wrong before.
SET_BACK_SECONDS, SET_BACK_AFTER_A_LATE_FIRING_SECONDS = 3 * 86_400, 2 * 3600
_BARE_SMALL_HOUR = re.compile(r"^(?!.*(?:morning|night|\d-\d)).* [1-6](?::\d\d)?$", re.IGNORECASE)


def schedule_of(reminder: Reminder) -> Schedule:
    return Schedule.from_json(reminder.schedule) if reminder.schedule else released_schedule(reminder.rule)


def doubt(reminder: Reminder) -> str | None:
    """A sentence, if release 0.1.0 set the reminder and its words would now be read in another way."""
    if reminder.schedule is not None:
        return None
    if reminder.kind == "at" and _BARE_SMALL_HOUR.match(reminder.rule) and reminder.rule[:2].lower() != "at":
        return f'Check this: it was set as "{reminder.rule}", which may have meant the afternoon'
    if reminder.kind != "every":
        return None
    try:
        today = str(parse_schedule(reminder.rule, reminder.text))
    except BadInput:
        return f'Check this: it was set as "{reminder.rule}", which may not have been understood in full'
    if today == str(schedule_of(reminder)):
        return None
    return f'Check this: it was set as "{reminder.rule}", which now means every {today}'


def due_after_set_back(reminder: Reminder, now: datetime) -> float | None:
    """An earlier time for a repeating reminder whose next time was worked out by a clock that was ahead."""
    schedule, due, fired = schedule_of(reminder), reminder.due or 0, reminder.last_fired
    if schedule.seconds_apart:
        return soonest if (soonest := schedule.next_after(now)) < due - LATE_SECONDS else None
    if fired is not None:
        just_before = datetime.fromtimestamp(fired, now.tzinfo) - timedelta(seconds=LATE_SECONDS)
        was_on_time = schedule.next_after(just_before, due) <= fired
        if fired - now.timestamp() < (SET_BACK_SECONDS if was_on_time else SET_BACK_AFTER_A_LATE_FIRING_SECONDS):
            return None
    return soonest if (soonest := schedule.next_after(now, due)) < due else None


def fired_early(now: datetime, set_at: float, due: float, fired: float) -> bool:
    """Whether a single reminder was fired by a clock that was ahead, and has since returned."""
    if now.timestamp() < set_at - LATE_SECONDS:  # No return goes back that far, so the clock is wrong now.
        return False
    was_jumped_over = fired - due > LATE_SECONDS
    return fired - now.timestamp() > SET_BACK_SECONDS or (was_jumped_over and due > now.timestamp())
