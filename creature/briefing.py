"""The briefing on demand: the memory's record, with the reminders that are due."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from creature._creature import Creature
from creature.reminders.scheduler import RemindArguments
from memory import BadInput
from memory.api import GLOBAL, HEARD, BriefingRequest, clipped
from memory.times import Period, parse_period

MAX_DUE, REMINDERS_NAMED = 100, 3
_MONTH_WITHOUT_YEAR = re.compile(
    r"(?i)(?:in )?(?:\d{1,2}\w{0,2} )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*(?: \d\d?)?"
)


def briefing(creature: Creature, request: BriefingRequest) -> dict[str, Any]:
    project = None if (request.project or GLOBAL).strip().lower() == GLOBAL else request.project
    conversations = creature.memory.conversations
    if request.since or request.until:
        text = of_period(creature, project, period_of(request, creature.memory.now()))
    else:
        text = conversations.briefing(project, list(filter(None, [standing_reminders(creature)])))
    return {"context": text, "project": project}


def standing_reminders(creature: Creature) -> str:
    standing = creature.reminders.handle(RemindArguments())["reminders"]
    named = [
        f'"{clipped(one["text"], 45)}" {clipped(one["when"], 60)}{_mark(one)}' for one in standing[:REMINDERS_NAMED]
    ]
    return f"Standing reminders ({len(standing):,}; `remind` lists them): {'; '.join(named)}." if standing else ""


def of_period(creature: Creature, project: str | None, period: Period, only: Sequence[str] = ()) -> str:
    due = creature.reminders.due_in(period, project)[:MAX_DUE]
    lines = [f"{one['when']}: {clipped(one['text'], 200)} ({one['id']}){_mark(one)}" for one in due]
    return creature.memory.conversations.period_briefing(project, period, lines, only)


def period_of(request: BriefingRequest, now: datetime, ahead_days: int = 120) -> Period:
    """With one end alone, the other is now. A period that is still to come is then taken by itself."""
    since, until = (_nearest(name, getattr(request, name), now, ahead_days) for name in ("since", "until"))
    if since:
        period = Period(since.start, until.end if until else max(since.end, now))
    else:
        assert until
        period = Period(now if until.end > now else datetime.fromtimestamp(86_400, UTC), until.end)
    if period.start > period.end:
        raise BadInput(f"the period starts ({period.start:%Y-%m-%d %H:%M}) after it ends ({period.end:%Y-%m-%d %H:%M})")
    return period


def _mark(reminder: dict[str, Any]) -> str:
    return f" ({HEARD})" if reminder["source"] == "heard" else ""


def _nearest(name: str, text: str | None, now: datetime, ahead_days: int) -> Period | None:
    """Asked in December, "January" is the one to come."""
    ahead = timedelta(days=ahead_days if text and _MONTH_WITHOUT_YEAR.fullmatch(text.strip()) else 0)
    try:
        return parse_period(text, now + ahead) if text else None
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
