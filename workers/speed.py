"""How slow this machine is, and deadlines that allow for it.

A deadline that tells a hang from work is written for a machine `EXPECTED_SLOWNESS` times slower than the reference
of docs/doctor.md. Only when it runs out is the speed measured, so that costs nothing in the usual case, and counts
whatever slows the machine at that moment: its processor, heat, a quota or other programs.
"""

import random
import time
import zlib
from collections.abc import Callable

EXPECTED_SLOWNESS = 5.0
MAX_STRETCH = 20.0
# Compressing is ordinary work, and releases the GIL. On the reference machine, one round takes this long.
ROUND_SECONDS = 0.0023
SAMPLE = random.Random(0).randbytes(1 << 15).hex().encode()
# Longer than the period of a CPU quota.
MEASURING_SECONDS = 0.3


def slowness(seconds: float = MEASURING_SECONDS) -> float:
    """How many times longer work takes here and now than on one idle core of the reference machine."""
    began, rounds = time.monotonic(), 0
    while not rounds or time.monotonic() - began < seconds:
        zlib.compress(SAMPLE)
        rounds += 1
    return (time.monotonic() - began) / rounds / ROUND_SECONDS


def stretch() -> float:
    """What to multiply a deadline by. It never shortens one, and a hang is always noticed in the end."""
    return min(max(1.0, slowness() / EXPECTED_SLOWNESS), MAX_STRETCH)


class Deadline:
    def __init__(self, seconds: float, now: Callable[[], float] = time.monotonic, *, exact: bool = False) -> None:
        """An `exact` one is not stretched: the owner has set it, or there is something better to do than wait."""
        self.seconds = self._given = seconds
        self._now, self._began = now, now()
        self._is_final = exact

    def left(self) -> float:
        """Seconds, and 0 from the moment that it has passed."""
        spent = self._now() - self._began
        if spent >= self.seconds and not self._is_final:
            self.seconds = max(self.seconds, self._given * stretch())
            self._is_final = spent >= self.seconds
        return max(0.0, self.seconds - spent)

    def __str__(self) -> str:
        is_stretched = self.seconds > self._given
        return f"{self.seconds:.0f} s, allowing for this machine's speed" if is_stretched else f"{self.seconds:g} s"
