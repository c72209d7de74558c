"""The settings of each part. Pins are BCM numbers."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

RING_PIN = 10  # SPI0's data line, the only way to drive the ring without root
PWM_CHANNELS = {12: 0, 18: 0, 13: 1, 19: 1}
I2S_OVERLAY, I2S_CARD = "googlevoicehat-soundcard", "sndrpigooglevoi"
I2S_GAIN_DB = 24.0  # By its data sheet, an INMP441 gives about -60 dB for speech a metre away.

Pin = Annotated[int, Field(ge=2, le=27)]
Angle = Annotated[float, Field(ge=-90, le=90)]
PulseWidth = Annotated[int, Field(ge=400, le=2600)]


class PartSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    enabled: bool = True

    def is_on(self, *, simulated: bool) -> bool:
        return self.enabled

    def is_listed(self, *, simulated: bool) -> bool:
        """Whether the body's state names the part."""
        return True


class CameraSettings(PartSettings):
    width: int = Field(default=1280, ge=64, le=8192)
    height: int = Field(default=960, ge=64, le=8192)
    rotation: int = 0
    flip_horizontal: bool = False
    flip_vertical: bool = False
    quality: int = Field(default=88, ge=1, le=100)
    autofocus: bool = True
    settle_seconds: float = Field(default=1.0, ge=0, le=10)
    timeout_seconds: float = Field(default=4.0, gt=0, le=60)
    idle_seconds: float = Field(default=60.0, gt=0, le=86_400)

    @field_validator("rotation")
    @classmethod
    def _is_a_right_angle(cls, rotation: int) -> int:
        if rotation not in (0, 90, 180, 270):
            raise ValueError("must be 0, 90, 180 or 270")
        return rotation


class TailSettings(PartSettings):
    driver: Literal["pwm", "gpiozero"] = "pwm"
    pin: Pin = 12
    pwm_chip: int = Field(default=0, ge=0)
    min_pulse_us: PulseWidth = 1000
    max_pulse_us: PulseWidth = 2000
    min_angle: Angle = -60
    rest_angle: Angle = 0
    max_angle: Angle = 60

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.min_pulse_us >= self.max_pulse_us:
            raise ValueError("min_pulse_us must be below max_pulse_us")
        if not self.min_angle <= self.rest_angle <= self.max_angle:
            raise ValueError("rest_angle must lie between min_angle and max_angle")
        if self.driver == "pwm" and self.pin not in PWM_CHANNELS:
            raise ValueError('pin must be 12, 13, 18 or 19 unless driver is "gpiozero"')
        return self


class RingSettings(PartSettings):
    pixels: int = Field(default=16, ge=1, le=240)
    color_order: Literal["grb", "rgb", "grbw", "rgbw"] = "grb"
    brightness: float = Field(default=0.3, ge=0.01, le=1)
    gamma: float = Field(default=2.2, ge=1, le=4)


class TouchSettings(PartSettings):
    pin: Pin = 17
    active_high: bool = True
    debounce_seconds: float = Field(default=0.03, ge=0, le=0.3)


class ClimateSettings(PartSettings):
    driver: Literal["adafruit", "kernel"] = "adafruit"
    pin: Pin = 4
    interval_seconds: float = Field(default=60.0, ge=0.05, le=86_400)


class VoiceSettings(PartSettings):
    driver: Literal["espeak", "piper"] = "espeak"
    piper_model: Path | None = None
    device: str = Field(default="default", min_length=1)
    voice: str = Field(default="en-us", min_length=1)
    words_per_minute: int = Field(default=165, ge=80, le=450)
    volume: float = Field(default=0.8, ge=0, le=1)
    quiet_volume: float = Field(default=0.25, ge=0, le=1)
    idle_seconds: float = Field(default=60.0, ge=1, le=86_400)


class MicrophoneSettings(PartSettings):
    """Unless `enabled` is given, a simulated microphone is on, and a real body has none."""

    enabled: bool = False
    driver: Literal["usb", "i2s"] = "usb"
    device: str | None = Field(default=None, min_length=1)
    gain_db: float | None = Field(default=None, ge=-20, le=60)

    @property
    def alsa_device(self) -> str:
        return self.device or (f"plughw:CARD={I2S_CARD}" if self.driver == "i2s" else "default")

    @property
    def gain(self) -> float:
        return (I2S_GAIN_DB if self.driver == "i2s" else 0.0) if self.gain_db is None else self.gain_db

    def is_on(self, *, simulated: bool) -> bool:
        return self.enabled if "enabled" in self.model_fields_set else simulated

    def is_listed(self, *, simulated: bool) -> bool:
        # Programs take any state but "ok" for a fault, and most bodies were built without a microphone.
        return simulated or "enabled" in self.model_fields_set
