import threading
import time

from body import Clock
from workers.loop import Loop


class ManualClock(Clock):
    """A clock for `Body` that moves only when told, and lets the body's threads finish each moment in turn."""

    def __init__(self, start=1000.0):
        self._now = start
        self._changed = threading.Condition()
        self._sleepers = {}
        self.wakings = 0

    def now(self):
        return self._now

    def sleep(self, alarm, until):
        thread = threading.current_thread()
        with self._changed:
            self._sleepers[thread] = (alarm, until)
            self._changed.notify_all()
        if until is None or until > self._now:
            alarm.wait()
        with self._changed:
            del self._sleepers[thread]
            self.wakings += 1

    def settle(self, ignoring=()):
        """Returns when every thread on this clock is asleep. `ignoring` names threads that the test keeps blocked."""
        deadline = time.monotonic() + 60
        with self._changed:
            while busy := [loop.name for loop in self._loops() if loop.name not in ignoring and self._is_busy(loop)]:
                assert time.monotonic() < deadline, f"{busy} never came to rest"
                self._changed.wait(0.01)

    def advance(self, seconds, ignoring=()):
        end = self._now + seconds
        self.settle(ignoring)
        while self._now < end:
            with self._changed:
                timed = [(alarm, until) for alarm, until in self._sleepers.values() if until is not None]
                self._now = max(self._now, min([end, *(until for _, until in timed)]))
                for alarm, until in timed:
                    if until <= self._now:
                        alarm.set()
            self.settle(ignoring)

    def _loops(self):
        return [thread for thread in threading.enumerate() if isinstance(thread, Loop) and thread.clock is self]

    def _is_busy(self, loop):
        if loop not in self._sleepers:
            return True
        alarm, until = self._sleepers[loop]
        return alarm.is_set() or (until is not None and until <= self._now)
