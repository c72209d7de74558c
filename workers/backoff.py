"""A pause that doubles with each failure in a row."""

import math
from collections.abc import Callable


class BackOff:
    def __init__(self, first: float, longest: float, now: Callable[[], float], *, free_failures: int = 0) -> None:
        """`first` and `longest` are seconds of `now`. The first `free_failures` cause no pause."""
        self._first, self._longest, self._now, self._free_failures = first, longest, now, free_failures
        self.reset()

    def reset(self) -> None:
        self.failures = 0
        self._not_before = -math.inf

    def fail(self, at_least: float = 0) -> None:
        self.failures += 1
        if (doublings := self.failures - self._free_failures - 1) >= 0:
            self._not_before = self._now() + max(at_least, min(self._first * 2 ** min(doublings, 30), self._longest))

    def seconds_left(self) -> float:
        return max(0.0, self._not_before - self._now())
