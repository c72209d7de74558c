"""The table of body parts. To add one, write its settings, part and drivers in a folder, and add a row here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from body import part_settings
from body.camera.part import Camera
from body.camera.picamera import PiCameraDriver
from body.camera.simulated import SimulatedCamera
from body.climate.adafruit import AdafruitClimate
from body.climate.kernel import KernelClimate
from body.climate.part import Climate
from body.climate.simulated import SimulatedClimate
from body.microphone.arecord import ArecordMicrophone
from body.microphone.part import Microphone
from body.microphone.simulated import SimulatedMicrophone
from body.part import Part, PartContext
from body.ring.part import Ring
from body.ring.ws281x import Ws281xRing
from body.simulation import SimulatedOutput
from body.tail.angular_servo import GpiozeroServo
from body.tail.part import Tail
from body.tail.pwm import PwmServo
from body.touch.gpio_pad import GpioTouch
from body.touch.part import TouchSensor
from body.touch.simulated import SimulatedTouch
from body.voice.alsa import AlsaVoice
from body.voice.part import Voice
from body.voice.simulated import SimulatedVoice
from workers.clock import Clock


@dataclass(frozen=True)
class PartType:
    title: str
    settings: type[part_settings.PartSettings]  # Its section of config.toml. A `pin` in it is checked for clashes.
    build: Callable[[PartContext[Any], Callable[[], Any]], Part[Any]]
    pi_driver: Callable[[Any, Clock], Any]
    simulated_driver: Callable[[PartContext[Any]], Any]  # If the driver has a `loop`, that runs with the part.
    groups: tuple[str, ...]  # The Unix groups that the Pi driver needs.
    when_ok: str  # What the doctor says of a working part. It claims no more than the driver can know.


PARTS = {
    "camera": PartType(
        "camera",
        part_settings.CameraSettings,
        Camera,
        pi_driver=lambda settings, _: PiCameraDriver(settings),
        simulated_driver=lambda context: SimulatedCamera(context.settings, context.body.settings.camera_source),
        groups=("video",),
        when_ok="A camera is attached.",
    ),
    "tail": PartType(
        "tail",
        part_settings.TailSettings,
        Tail,
        pi_driver=lambda settings, _: (PwmServo if settings.driver == "pwm" else GpiozeroServo)(settings),
        simulated_driver=lambda _: SimulatedOutput(),
        groups=("gpio",),
        when_ok="Its pin is ready. Only --guided shows whether it moves.",
    ),
    "ring": PartType(
        "light ring",
        part_settings.RingSettings,
        Ring,
        pi_driver=lambda settings, _: Ws281xRing(settings),
        simulated_driver=lambda _: SimulatedOutput(),
        groups=("gpio", "spi"),
        when_ok="SPI takes its frames. Only --guided shows whether it lights.",
    ),
    "touch": PartType(
        "touch sensor",
        part_settings.TouchSettings,
        TouchSensor,
        pi_driver=GpioTouch,
        simulated_driver=lambda context: SimulatedTouch(context.clock),
        groups=("gpio",),
        when_ok="Its pin is ready. Only --guided shows whether it feels.",
    ),
    "climate": PartType(
        "climate sensor",
        part_settings.ClimateSettings,
        Climate,
        pi_driver=lambda settings, _: (AdafruitClimate if settings.driver == "adafruit" else KernelClimate)(settings),
        simulated_driver=lambda _: SimulatedClimate(),
        groups=("gpio",),
        when_ok="It answers.",
    ),
    "voice": PartType(
        "voice",
        part_settings.VoiceSettings,
        Voice,
        pi_driver=lambda settings, _: AlsaVoice(settings),
        simulated_driver=lambda context: SimulatedVoice(context.settings, context.clock),
        groups=("audio",),
        when_ok="The sound card takes speech. Only --guided shows whether it is heard.",
    ),
    "microphone": PartType(
        "microphone",
        part_settings.MicrophoneSettings,
        Microphone,
        pi_driver=lambda settings, _: ArecordMicrophone(settings),
        simulated_driver=lambda _: SimulatedMicrophone(),
        groups=("audio",),
        when_ok="No fault is known. Only --guided shows whether it hears.",
    ),
}
