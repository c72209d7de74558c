"""Stores the camera's pictures: each requested look, and the periodic frames that show a change."""

import statistics
from collections import deque
from contextlib import suppress
from typing import Any

from body import Body, PartUnavailable, Photo
from creature.settings import WatchSettings
from creature.watching.change import ChangeDetector
from creature.watching.sightings import Sightings
from memory import Draft, Memory, Record, StorageFull
from memory.api import SensorContext
from memory.errors import STORAGE_ERRORS
from workers.loop import Loop

BROKEN_PAUSE_SECONDS = 5.0
MAX_UNCHECKED_LOOKS = 4
# The owner is told when the last frames took this much longer each than the interval.
LATE_SECONDS, FRAMES_TIMED = 5.0, 5


class CameraLog:
    def __init__(self, body: Body, memory: Memory, settings: WatchSettings, sightings: Sightings) -> None:
        self.loop = Loop("watcher", self.step, unlogged=STORAGE_ERRORS)
        self.is_watching = settings.enabled and body.present and body.settings.camera.enabled
        self._body = body
        self._memory = memory
        self._settings = settings
        self._sightings = sightings
        self._detector = ChangeDetector()
        self._looks: deque[tuple[Record, bytes]] = deque(maxlen=MAX_UNCHECKED_LOOKS)
        self._next_frame = 0.0
        self._frame_seconds = deque([0.0] * FRAMES_TIMED, FRAMES_TIMED)
        body.set_watching(self.is_watching)

    def look(self, draft: Draft) -> Record:
        capture = self._body.capture()
        record = self._store(capture, draft)
        self._looks.append((record, capture.jpeg))
        self.loop.wake()
        return record

    def step(self) -> float | None:
        while self._looks:
            self._sightings.check(*self._looks.popleft(), change=None)
        if not self.is_watching:
            return None
        if (uptime := self._memory.clock.uptime()) >= self._next_frame:
            self._next_frame = uptime + self._settings.interval_seconds
            if not self._memory.is_behind_the_camera():  # `status` reports that.
                self._take_frame()
                self._frame_seconds.append(self._memory.clock.uptime() - uptime)
        return max(0.0, self._next_frame - self._memory.clock.uptime())

    def notices(self) -> list[str]:
        seconds, interval = statistics.median(self._frame_seconds), self._settings.interval_seconds
        if seconds < interval + LATE_SECONDS:
            return []
        return [
            f"Watching takes a frame every {seconds:.0f} s, not {interval:g}: this machine needs that to check one."
        ]

    def _take_frame(self) -> None:
        try:
            capture = self._body.capture(glance=True)
        except PartUnavailable:  # Privacy is on, or the camera is broken, which `status` reports.
            self._next_frame += 0 if self._body.state().private else BROKEN_PAUSE_SECONDS
            return
        change = self._detector.see(capture.jpeg)
        if change or self._settings.keep == "all":
            picture: Record | SensorContext = SensorContext(capture.simulated)
            with suppress(StorageFull):  # `status` reports that, and a reminder may be waiting for this frame.
                picture = self._store(capture, Draft(type="image", source="camera"), glance=True)
            if change:
                self._sightings.check(picture, capture.jpeg, change)

    def _store(self, capture: Photo, draft: Draft, **more: Any) -> Record:
        moment = {"width": capture.width, "height": capture.height, "mood": self._body.state().mood, **more}
        if reading := self._body.climate():
            moment |= {"temperature_c": reading.temperature_c, "humidity_pct": reading.humidity_pct}
        return self._memory.records.add_capture(capture.jpeg, draft, SensorContext(capture.simulated, moment))
