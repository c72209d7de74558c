"""Which driver stands behind each part. Nothing here touches a device or imports a hardware library."""

from collections.abc import Callable
from dataclasses import dataclass

from body.camera.part import CameraDriver
from body.camera.picamera import PiCameraDriver
from body.camera.simulated import SimulatedCamera
from body.climate.adafruit import AdafruitClimate
from body.climate.kernel import KernelClimate
from body.climate.part import ClimateDriver
from body.climate.simulated import SimulatedClimate
from body.ring.part import RingDriver
from body.ring.simulated import SimulatedRing
from body.ring.ws281x import Ws281xRing
from body.settings import BodySettings
from body.tail.angular_servo import GpiozeroServo
from body.tail.part import TailDriver
from body.tail.pwm import PwmServo
from body.tail.simulated import SimulatedServo
from body.touch.gpio_pad import GpioTouch
from body.touch.part import TouchDriver
from body.touch.simulated import SimulatedTouch
from body.voice.alsa import AlsaVoice
from body.voice.part import VoiceDriver
from body.voice.simulated import SimulatedVoice
from workers.clock import Clock


@dataclass(frozen=True)
class Drivers:
    """Those that hold a device inside the daemon are opened by their part's thread, and again after a failure."""

    lens: CameraDriver
    open_servo: Callable[[], TailDriver]
    open_strip: Callable[[], RingDriver]
    open_pad: Callable[[], TouchDriver]
    sensor: ClimateDriver
    speaker: VoiceDriver


def pi_drivers(settings: BodySettings, clock: Clock) -> Drivers:
    return Drivers(
        lens=PiCameraDriver(settings.camera),
        open_servo=lambda: (PwmServo if settings.tail.driver == "pwm" else GpiozeroServo)(settings.tail),
        open_strip=lambda: Ws281xRing(settings.ring),
        open_pad=lambda: GpioTouch(settings.touch, clock),
        sensor=(AdafruitClimate if settings.climate.driver == "adafruit" else KernelClimate)(settings.climate),
        speaker=AlsaVoice(settings.voice),
    )


class SimulatedDrivers:
    """The simulated drivers."""

    def __init__(self, settings: BodySettings, clock: Clock) -> None:
        self.lens = SimulatedCamera(settings.camera, settings.camera_source)
        self.pad = SimulatedTouch(clock)
        self.sensor = SimulatedClimate()
        speaker = SimulatedVoice(settings.voice, clock)
        self.drivers = Drivers(self.lens, SimulatedServo, SimulatedRing, lambda: self.pad, self.sensor, speaker)
