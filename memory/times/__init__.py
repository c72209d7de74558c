"""Times as people write them, read in the owner's zone."""

from memory.times.mentions import Mention, mentions
from memory.times.parse import parse_period
from memory.times.periods import Period

__all__ = ["Mention", "Period", "mentions", "parse_period"]
