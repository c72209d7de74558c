"""Which driver stands behind each part. Nothing here touches a device or imports a hardware library."""

from collections.abc import Callable
from dataclasses import dataclass

from body.camera.part import Lens
from body.camera.picamera import PiLens
from body.camera.simulated import SimulatedLens
from body.climate.adafruit import AdafruitSensor
from body.climate.kernel import KernelSensor
from body.climate.part import Sensor
from body.climate.simulated import SimulatedSensor
from body.clock import Clock
from body.ring.part import Strip
from body.ring.simulated import SimulatedStrip
from body.ring.ws281x import Ws281xStrip
from body.settings import BodySettings
from body.tail.angular_servo import GpiozeroServo
from body.tail.part import Servo
from body.tail.pwm import PwmServo
from body.tail.simulated import SimulatedServo
from body.touch.gpio_pad import GpioPad
from body.touch.part import Pad
from body.touch.simulated import SimulatedPad
from body.voice.alsa import AlsaSpeaker
from body.voice.part import Speaker
from body.voice.simulated import SimulatedSpeaker


@dataclass(frozen=True)
class Drivers:
    """Those that hold a device inside the daemon are opened by their part's thread, and again after a failure."""

    lens: Lens
    open_servo: Callable[[], Servo]
    open_strip: Callable[[], Strip]
    open_pad: Callable[[], Pad]
    sensor: Sensor
    speaker: Speaker


def pi_drivers(settings: BodySettings, clock: Clock) -> Drivers:
    return Drivers(
        lens=PiLens(settings.camera),
        open_servo=lambda: (PwmServo if settings.tail.driver == "pwm" else GpiozeroServo)(settings.tail),
        open_strip=lambda: Ws281xStrip(settings.ring),
        open_pad=lambda: GpioPad(settings.touch, clock),
        sensor=(AdafruitSensor if settings.climate.driver == "adafruit" else KernelSensor)(settings.climate),
        speaker=AlsaSpeaker(settings.voice),
    )


class Twins:
    """The simulated drivers."""

    def __init__(self, settings: BodySettings, clock: Clock) -> None:
        self.lens = SimulatedLens(settings.camera, settings.camera_source)
        self.pad = SimulatedPad(clock)
        self.sensor = SimulatedSensor()
        speaker = SimulatedSpeaker(settings.voice, clock)
        self.drivers = Drivers(self.lens, SimulatedServo, SimulatedStrip, lambda: self.pad, self.sensor, speaker)
