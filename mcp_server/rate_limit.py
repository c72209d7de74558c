"""How fast one address may call."""

import ipaddress
import time
from collections.abc import Callable

BURST_SECONDS = 10
ADDRESSES_KEPT = 4096


def is_loopback(peer: str) -> bool:
    try:
        return ipaddress.ip_address(peer.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


class RateLimit:
    """A token bucket for each address, which holds `BURST_SECONDS` of its allowance. For one thread."""

    def __init__(self, per_second: float, now: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._now = now
        self._buckets: dict[str, tuple[float, float]] = {}

    def allows(self, peer: str) -> bool:
        now, full = self._now(), self._per_second * BURST_SECONDS
        left, then = self._buckets.pop(peer, (full, now))
        left = min(full, left + (now - then) * self._per_second)
        self._buckets[peer] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > ADDRESSES_KEPT:
            del self._buckets[next(iter(self._buckets))]
        return left >= 1
