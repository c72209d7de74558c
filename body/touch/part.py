"""The driver's thread only queues edges. The part's thread reports contacts, and a third thread reports gestures."""

import math
from collections import deque
from collections.abc import Callable
from typing import Protocol

from body.device import Closable, Device
from body.errors import DriverError
from body.listeners import ListenerQueue, call_each
from body.part import Part, PartContext
from body.part_settings import TouchSettings
from body.touch.recognizer import MAX_HOLD_SECONDS, HoldStage, Recognizer, Touch

CONTACT_GAP_SECONDS = 0.2
MAX_QUEUED_EDGES = 4096

OnEdge = Callable[[bool, float], None]


class TouchDriver(Closable, Protocol):
    def listen(self, on_edge: OnEdge) -> bool:
        """Reports each edge from now on (pressed or not, and when), and returns whether the pad is already down."""


class TouchSensor(Part[TouchSettings]):
    def __init__(self, context: PartContext[TouchSettings], open_driver: Callable[[], TouchDriver]) -> None:
        super().__init__(context)
        self.contact_listeners: list[Callable[[], object]] = []
        self.hold_listeners: list[Callable[[HoldStage], object]] = []
        self._stage: HoldStage = "none"
        self._device = Device(open_driver, self._health, self._clock)
        self.loop = self._add_loop(self._step, self._device.close)
        self.gestures: ListenerQueue[Touch] = ListenerQueue("touch", self._clock)
        self.loops.append(self.gestures.loop)
        self._recognizer = Recognizer(self._settings.debounce_seconds, simulated=self._body.simulated)
        self._edges: deque[tuple[bool, float]] = deque(maxlen=MAX_QUEUED_EDGES)
        self._last_contact = -math.inf

    def _listen(self, pad: TouchDriver) -> None:
        if pad.listen(self._on_edge):
            self._recognizer.found_pressed(self._clock.monotonic())

    def _on_edge(self, pressed: bool, at: float) -> None:
        self._edges.append((pressed, at))
        self.loop.wake()

    def _step(self) -> float | None:
        if not self._device.is_open and not self._device.use(self._listen):
            return self._clock.seconds_until(self._device.retry_at)
        now = self._clock.monotonic()
        while self._edges:
            pressed, at = self._edges.popleft()
            if self._recognizer.edge(pressed, at) and at - self._last_contact >= CONTACT_GAP_SECONDS:
                self._last_contact = at
                call_each(self.contact_listeners)
        self._recognizer.advance(now)
        while self._recognizer.gestures:
            self.gestures.send(self._recognizer.gestures.pop(0))
        self._report_sticking()
        stage, changes_at = self._recognizer.hold_stage(now)
        if stage != self._stage:
            self._stage = stage
            call_each(self.hold_listeners, stage)
        return self._clock.seconds_until(self._recognizer.due(), changes_at)

    def _report_sticking(self) -> None:
        if not self._recognizer.stuck:
            self._health.succeed()
            return
        self._health.fail(
            DriverError(
                f"it is stuck, reading as touched for over {MAX_HOLD_SECONDS:g} s; take away whatever lies on it, "
                f"and check its wire to GPIO{self._settings.pin} and touch.active_high"
            )
        )
