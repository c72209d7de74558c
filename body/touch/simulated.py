"""A pad that is pressed on request."""

import threading

from body.touch.part import OnEdge
from workers.clock import Clock
from workers.loop import Loop


class SimulatedTouch:
    def __init__(self, clock: Clock) -> None:
        self.loop = Loop("body-simulated-finger", self._lift_when_due, clock=clock)
        self._clock = clock
        self._lock = threading.RLock()
        self._early_edges: list[tuple[bool, float]] = []
        self._on_edge: OnEdge = lambda pressed, at: self._early_edges.append((pressed, at))
        self._lift_at: float | None = None

    def listen(self, on_edge: OnEdge) -> bool:
        with self._lock:
            self._on_edge = on_edge
            # A press may come between the body's start and its thread's first step.
            while self._early_edges:
                on_edge(*self._early_edges.pop(0))
        return False

    def press(self, seconds: float) -> None:
        """Presses that overlap are one contact, as two fingers on a real pad are."""
        with self._lock:
            self._lift_when_due()
            now = self._clock.monotonic()
            if self._lift_at is None:
                self._on_edge(True, now)
            self._lift_at = max(self._lift_at or now, now + seconds)
        self.loop.wake()

    def close(self) -> None:
        self.loop.stop()

    def _lift_when_due(self) -> float | None:
        with self._lock:
            if self._lift_at is not None and self._lift_at <= self._clock.monotonic():
                self._on_edge(False, self._lift_at)
                self._lift_at = None
            return self._clock.seconds_until(self._lift_at)
