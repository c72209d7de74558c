"""Which driver stands behind each part. Nothing here touches a device or imports a hardware library."""

from collections.abc import Callable
from dataclasses import dataclass

from body.camera.part import CameraDriver
from body.camera.picamera import PiCameraDriver
from body.camera.simulated import SimulatedCamera
from body.climate.adafruit import AdafruitSensor
from body.climate.kernel import KernelSensor
from body.climate.part import ClimateDriver
from body.climate.simulated import SimulatedSensor
from body.ring.part import RingDriver
from body.ring.simulated import SimulatedStrip
from body.ring.ws281x import Ws281xStrip
from body.settings import BodySettings
from body.tail.angular_servo import GpiozeroServo
from body.tail.part import Servo
from body.tail.pwm import PwmServo
from body.tail.simulated import SimulatedServo
from body.touch.gpio_pad import GpioPad
from body.touch.part import TouchDriver
from body.touch.simulated import SimulatedPad
from body.voice.alsa import AlsaSpeaker
from body.voice.part import VoiceDriver
from body.voice.simulated import SimulatedSpeaker
from workers.clock import Clock


@dataclass(frozen=True)
class Drivers:
    """Those that hold a device inside the daemon are opened by their part's thread, and again after a failure."""

    lens: CameraDriver
    open_servo: Callable[[], Servo]
    open_strip: Callable[[], RingDriver]
    open_pad: Callable[[], TouchDriver]
    sensor: ClimateDriver
    speaker: VoiceDriver


def pi_drivers(settings: BodySettings, clock: Clock) -> Drivers:
    return Drivers(
        lens=PiCameraDriver(settings.camera),
        open_servo=lambda: (PwmServo if settings.tail.driver == "pwm" else GpiozeroServo)(settings.tail),
        open_strip=lambda: Ws281xStrip(settings.ring),
        open_pad=lambda: GpioPad(settings.touch, clock),
        sensor=(AdafruitSensor if settings.climate.driver == "adafruit" else KernelSensor)(settings.climate),
        speaker=AlsaSpeaker(settings.voice),
    )


class SimulatedDrivers:
    """The simulated drivers."""

    def __init__(self, settings: BodySettings, clock: Clock) -> None:
        self.lens = SimulatedCamera(settings.camera, settings.camera_source)
        self.pad = SimulatedPad(clock)
        self.sensor = SimulatedSensor()
        speaker = SimulatedSpeaker(settings.voice, clock)
        self.drivers = Drivers(self.lens, SimulatedServo, SimulatedStrip, lambda: self.pad, self.sensor, speaker)
