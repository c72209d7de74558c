"""Times as people write them, read in the owner's zone."""

from memory.times.parse import parse_period
from memory.times.periods import Period
from memory.times.queries import Mention, mentions

__all__ = ["Mention", "Period", "mentions", "parse_period"]
