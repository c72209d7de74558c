"""A servo on any pin, through gpiozero. Its pulses are timed in software and come in coarse steps."""

from body.gpio import claiming
from body.part_settings import TailSettings


class GpiozeroServo:
    def __init__(self, settings: TailSettings) -> None:
        with claiming(settings.pin):
            from gpiozero import AngularServo

            self._servo = AngularServo(
                settings.pin,
                initial_angle=None,
                min_pulse_width=settings.min_pulse_us / 1e6,
                max_pulse_width=settings.max_pulse_us / 1e6,
            )

    def move(self, angle: float) -> None:
        self._servo.angle = max(-90, min(90, angle))  # a rounding error past the end would raise

    def relax(self) -> None:
        self._servo.detach()

    def close(self) -> None:
        self._servo.close()
