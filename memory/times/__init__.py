"""Times as people write them, read in the owner's zone."""

from memory.times.future import future_moment
from memory.times.mentions import Mention, mentions
from memory.times.parse import parse_period
from memory.times.periods import Period
from memory.times.schedules import parse_schedule

__all__ = ["Mention", "Period", "future_moment", "mentions", "parse_period", "parse_schedule"]
