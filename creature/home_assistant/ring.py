"""The ring's mood as a light in Home Assistant's JSON schema. The lights that cover a mood are not its business."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from body import PATTERNS, Body, Mood
from body.ring.colors import BLACK, Color, dim, parse_color, to_hex
from body.ring.moods import CUSTOM

FULL = 255


class _Rgb(BaseModel):
    r: int = Field(ge=0, le=FULL)
    g: int = Field(ge=0, le=FULL)
    b: int = Field(ge=0, le=FULL)


class _Command(BaseModel):
    state: Literal["ON", "OFF"]
    color: _Rgb | None = None
    brightness: int | None = Field(default=None, ge=0, le=FULL)
    effect: str | None = None


class RingLight:
    """It sets the body directly: an automation that follows the daylight must not fill the memory with records."""

    def __init__(self, body: Body) -> None:
        self._body = body
        # What the ring last showed, with the colour and the brightness apart, so that dimming loses no hue.
        self._last: tuple[Mood, Color, int] = (Mood(color="white"), (FULL, FULL, FULL), FULL)

    def state(self) -> dict[str, Any]:
        mood, light = self._body.mood_light
        if parse_color(light.color) == BLACK:
            return {"state": "OFF"}
        color, brightness = self._note(light)
        return {
            "state": "ON",
            "color_mode": "rgb",
            "color": dict(zip("rgb", color, strict=True)),
            "brightness": brightness,
            "effect": light.pattern if mood == CUSTOM else mood,
        }

    def set(self, payload: bytes) -> None:
        """What a command leaves out stays as it was. Raises ValueError or BodyError."""
        command = _Command.model_validate_json(payload)
        self.state()
        light, color, brightness = self._last
        if command.state == "OFF" or command.brightness == 0:
            self._body.set_mood("off")
        elif command.effect and command.effect not in PATTERNS:
            self._body.set_mood(command.effect)
        else:
            color = (command.color.r, command.color.g, command.color.b) if command.color else color
            brightness = command.brightness or brightness
            light = self._body.set_light(to_hex(dim(color, brightness / FULL)), command.effect or light.pattern)
            if parse_color(light.color) != BLACK:
                self._last = (light, color, brightness)

    def _note(self, light: Mood) -> tuple[Color, int]:
        if light != self._last[0]:
            shown = parse_color(light.color)
            self._last = (light, dim(shown, FULL / max(shown)), max(shown))
        return self._last[1:]
