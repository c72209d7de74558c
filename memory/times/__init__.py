"""Times as people write them, read in the owner's zone."""

from memory.times.future import future_moment
from memory.times.mentions import Mention, mentions
from memory.times.parse import parse_period
from memory.times.periods import Period
from memory.times.released_schedules import released_schedule
from memory.times.schedule_parser import parse_schedule
from memory.times.schedules import Schedule
from memory.times.spoken import as_typed

__all__ = [
    "Mention",
    "Period",
    "Schedule",
    "as_typed",
    "future_moment",
    "mentions",
    "parse_period",
    "parse_schedule",
    "released_schedule",
]
