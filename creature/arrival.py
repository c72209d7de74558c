"""What Claude is told of its body when a conversation starts."""

from datetime import datetime
from functools import partial

from creature._creature import Creature
from memory import Query
from memory.conversations.events import Arrival
from memory.record import LOCAL_TIME
from memory.search.query import Filters

# What is counted of the time away: the type and source of its records, and the noun for one and for many.
HAPPENINGS = (("touch", "sensor", "touch", "touches"), ("image", "camera", "camera picture", "camera pictures"))


def start_context(creature: Creature, arrival: Arrival) -> dict[str, str]:
    return creature.memory.conversations.context(arrival, partial(_news, creature))


def _news(creature: Creature, since: datetime | None) -> list[str]:
    return [line for line in (_body(creature), _while_away(creature, since)) if line]


def _body(creature: Creature) -> str:
    body = creature.body
    if not body.present:
        return "Body: none; this Engram is only a memory."
    state = body.state()
    facts = ["simulated" if body.simulated else "real", f"mood {state.mood}"]
    if reading := body.climate():
        facts.append(f"{reading.temperature_c:.1f} °C and {reading.humidity_pct:.0f}% humidity")
    if faulty := [name for name, reason in state.parts.items() if reason != "ok"]:
        facts.append(f"not working: {', '.join(faulty)} (`sense` says why)")
    return f"Body: {', '.join(facts)}."


def _while_away(creature: Creature, since: datetime | None) -> str:
    told = []
    for kind, source, one, many in HAPPENINGS:
        filters = {"type": kind, "source": source, "since": since and since.isoformat()}
        if hits := creature.memory.search(Query.parse(filters | {"limit": 1})).hits:
            count, last = creature.memory.count(Filters.parse(filters)), hits[0].record
            simulated = ", simulated" if last.simulated else ""
            told.append(f"{count:,} {one if count == 1 else many} (the last is {last.id}{simulated})")
    period = f"Since the last conversation ({since:{LOCAL_TIME}})" if since else "Before this first conversation"
    return f"{period}: {', '.join(told)}." if told else ""
