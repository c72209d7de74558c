"""The time and the date."""

import re
from contextlib import suppress
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from creature.commands import wording
from creature.commands.reply import Reply, Request
from memory import BadInput
from memory.times import as_typed, future_moment


def tell_the_time(request: Request) -> Reply:
    said, now = as_typed(request.said), request.now
    if not re.search(r"\b(?:time|hour|late)\b", said):
        return Reply(_date(said, request))
    if not (
        place := re.search(
            r"\b(?:in|on) (?:the )?(.+?)(?:,| what| right now| now|$)|\w+ time ?(?:zone)?$(?<!the time)"
            r"(?<!current time)",
            said,
        )
    ):
        return Reply(f"It's {wording.clock(now)}.")
    if zone := _zones().get(place[1] or ""):
        return Reply(f"It's {wording.clock(now.astimezone(ZoneInfo(zone)))} in {place[1].title()}.")
    return Reply(f"I don't know the time there. Here it's {wording.clock(now)}.")


def _date(said: str, request: Request) -> str:
    opening, when = "It's", request.now
    if ahead := re.search(r"\d+ (?:day|week|month|year)s?|tomorrow", said):
        with suppress(BadInput):
            when = future_moment(ahead[0] if ahead[0] == "tomorrow" else f"in {ahead[0]}", when).when
            opening = "Tomorrow is" if ahead[0] == "tomorrow" else "That will be"
        if opening == "It's":
            return "I don't know."
    return f"{opening} {when:%A} {wording.full_date(when, year=True)}."


@cache
def _zones() -> dict[str, str]:
    """By the city that names each."""
    names = (
        name
        for name in available_timezones()
        if "/" in name and not name.startswith(("Etc/", "US/", "Canada/", "Brazil/", "Mexico/"))
    )
    return {name.rpartition("/")[2].replace("_", " ").lower(): name for name in names}
