"""The briefing on demand: the memory's record, with the reminders that are due."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from creature._creature import Creature
from creature.start_context import standing_reminders
from memory import BadInput
from memory.api import GLOBAL, BriefingRequest, clipped
from memory.times import Period, parse_period

MAX_DUE = 100
_MONTH_WITHOUT_YEAR = re.compile(
    r"(?i)(?:in )?(?:\d{1,2}\w{0,2} )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*(?: \d\d?)?"
)


def briefing(creature: Creature, request: BriefingRequest) -> dict[str, Any]:
    project = None if (request.project or GLOBAL).strip().lower() == GLOBAL else request.project
    conversations = creature.memory.conversations
    if request.since or request.until:
        period = _period(request, creature.memory.now())
        due = creature.reminders.due_in(period, project)[:MAX_DUE]
        lines = [f"{one['when']}: {clipped(one['text'], 200)} ({one['id']})" for one in due]
        text = conversations.period_briefing(project, period, lines)
    else:
        text = conversations.briefing(project, list(filter(None, [standing_reminders(creature)])))
    return {"context": text, "project": project}


def _period(request: BriefingRequest, now: datetime) -> Period:
    """With one end alone, the other is now. A period that is still to come is then taken by itself."""
    since, until = (_nearest(name, text, now) for name, text in (("since", request.since), ("until", request.until)))
    if since:
        period = Period(since.start, until.end if until else max(since.end, now))
    else:
        assert until
        period = Period(now if until.end > now else datetime.fromtimestamp(86_400, UTC), until.end)
    if period.start > period.end:
        raise BadInput(f"the period starts ({period.start:%Y-%m-%d %H:%M}) after it ends ({period.end:%Y-%m-%d %H:%M})")
    return period


def _nearest(name: str, text: str | None, now: datetime) -> Period | None:
    """Asked in December, "January" is the one to come."""
    ahead = timedelta(days=120 if text and _MONTH_WITHOUT_YEAR.fullmatch(text.strip()) else 0)
    try:
        return parse_period(text, now + ahead) if text else None
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
