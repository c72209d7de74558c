"""A TTP223 or a button, through gpiozero."""

from body.gpio import claiming
from body.part_settings import TouchSettings
from body.touch.part import OnEdge
from workers.clock import Clock


class GpioTouch:
    def __init__(self, settings: TouchSettings, clock: Clock) -> None:
        self._clock = clock
        with claiming(settings.pin):
            from gpiozero import DigitalInputDevice

            # No bounce_time, because lgpio's delays the first edge. No Button, because its hold thread polls.
            self._input = DigitalInputDevice(settings.pin, pull_up=not settings.active_high)

    def listen(self, on_edge: OnEdge) -> bool:
        pressed = bool(self._input.is_active)
        self._input.when_activated = lambda: on_edge(True, self._clock.monotonic())
        self._input.when_deactivated = lambda: on_edge(False, self._clock.monotonic())
        return pressed and bool(self._input.is_active)

    def close(self) -> None:
        self._input.close()
