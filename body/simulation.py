"""Inputs for a simulated body: touches, the climate, what the camera sees and what the microphone hears."""

from collections.abc import Mapping
from typing import Any

from body.climate.part import Climate, is_plausible
from body.errors import BadCommand, check_seconds
from body.health import Health

MAX_TOUCH_SECONDS = 3600.0
DELIVERY_WAIT_SECONDS = 30.0


class SimulatedOutput:
    """The simulated driver of the tail and the ring. It discards commands, since `Body.state` shows their effect."""

    def _discard(self, *_: object) -> None: ...

    move = relax = show = close = _discard


class Simulation:
    def __init__(self, drivers: Mapping[str, Any], climate: Climate, health: Mapping[str, Health]) -> None:
        self.drivers = drivers
        self._climate = climate
        self._health = health

    def touch(self, seconds: float) -> None:
        """Presses the pad now and lets go after `seconds`. Returns at once."""
        self._health["touch"].require_enabled()
        check_seconds(seconds, MAX_TOUCH_SECONDS)
        self.drivers["touch"].press(seconds)

    def set_climate(self, temperature_c: float, humidity_pct: float) -> None:
        """Sets the values, and returns once the sensor has been read and its listeners called."""
        self._health["climate"].require_enabled()
        if not is_plausible(temperature_c, humidity_pct):
            raise BadCommand(
                f"{temperature_c} °C at {humidity_pct}% is not a possible reading; "
                "give -40 to 80 °C and 0 to 100%, not both zero."
            )
        self.drivers["climate"].values = (temperature_c, humidity_pct)
        delivered = self._climate.measure()
        if delivered and self._climate.readings.loop.is_alive():
            delivered.wait(DELIVERY_WAIT_SECONDS)

    def show(self, picture: bytes) -> None:
        """Makes the camera return this picture until another is given."""
        self._health["camera"].require_enabled()
        self.drivers["camera"].show(picture)
        self._health["camera"].succeed()

    def play(self, sound: bytes) -> float:
        """Gives the microphone a WAV or FLAC file to hear, now or when it next opens. Returns its length in seconds."""
        self._health["microphone"].require_enabled()
        return float(self.drivers["microphone"].play(sound))
