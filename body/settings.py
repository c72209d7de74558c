"""The settings of the whole body: a section for each row of PARTS, and the moods and gestures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, StringConstraints, create_model, model_validator

from body import part_settings
from body.parts import PARTS
from body.ring.moods import CUSTOM, MOODS, Mood
from body.tail.gestures import GESTURES, Gesture

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,31}$")]

if TYPE_CHECKING:

    class PartSections(BaseModel):
        """For type checkers only. A new part needs no line here, since it is handed its own section."""

        camera: part_settings.CameraSettings = part_settings.CameraSettings()
        tail: part_settings.TailSettings = part_settings.TailSettings()
        ring: part_settings.RingSettings = part_settings.RingSettings()
        touch: part_settings.TouchSettings = part_settings.TouchSettings()
        climate: part_settings.ClimateSettings = part_settings.ClimateSettings()
        voice: part_settings.VoiceSettings = part_settings.VoiceSettings()
        microphone: part_settings.MicrophoneSettings = part_settings.MicrophoneSettings()

else:
    PartSections = create_model("PartSections", **{name: (row.settings, row.settings()) for name, row in PARTS.items()})


class BodySettings(PartSections):
    model_config = part_settings.PartSettings.model_config

    mode: Literal["auto", "pi", "sim", "none"] = "auto"
    camera_source: Path | None = None
    moods: dict[Name, Mood] = {}
    gestures: dict[Name, Gesture] = {}

    def pins(self) -> dict[str, int]:
        """The pin of each enabled part that has a `pin` setting."""
        return {name: part.pin for name, part in self if name in PARTS and part.enabled and hasattr(part, "pin")}

    @model_validator(mode="after")
    def _moods_can_be_shown(self) -> Self:
        if CUSTOM in self.moods:
            raise ValueError(f"moods.{CUSTOM}: that name is kept for a light that is no mood")
        gestures = GESTURES | self.gestures
        for name, mood in (MOODS | self.moods).items():
            if mood.gesture is not None and mood.gesture not in gestures:
                raise ValueError(f"moods.{name}.gesture must be one of {', '.join(gestures)}")
        return self

    @model_validator(mode="after")
    def _no_pin_is_shared(self) -> Self:
        users = {part_settings.RING_PIN: "the ring"} if self.ring.enabled else {}
        for name, pin in self.pins().items():
            if users.setdefault(pin, f"{name}.pin") != f"{name}.pin":
                raise ValueError(f"{name}.pin and {users[pin]} both use GPIO{pin}")
        return self
