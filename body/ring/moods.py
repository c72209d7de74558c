"""Moods: a colour, a pattern and perhaps a gesture. Owners add their own as [moods.NAME]."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from body.errors import choose
from body.ring.colors import parse_color, to_hex
from body.ring.patterns import PATTERNS

CUSTOM = "custom"


class Mood(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    color: str
    pattern: str = "solid"
    period_seconds: float | None = Field(default=None, ge=0.35, le=60)  # at most three flashes a second
    gesture: str | None = None

    @field_validator("color")
    @classmethod
    def _as_hex(cls, color: str) -> str:
        return to_hex(parse_color(color))

    @field_validator("pattern")
    @classmethod
    def _is_known(cls, pattern: str) -> str:
        return choose("pattern", pattern, PATTERNS)[0]


MOODS = {
    "happy": Mood(color="#ffc81e", pattern="sparkle", gesture="happy"),
    "excited": Mood(color="#ffffff", pattern="rainbow", period_seconds=1.2, gesture="excited"),
    "curious": Mood(color="#1ee6d2", pattern="spin", period_seconds=2.4, gesture="curious"),
    "thinking": Mood(color="#9664ff", pattern="spin"),
    "calm": Mood(color="#3cc88c", pattern="breathe", period_seconds=6),
    "sad": Mood(color="#2850dc", pattern="breathe", period_seconds=7, gesture="droop"),
    "sleepy": Mood(color="#a05a28", pattern="breathe", period_seconds=9, gesture="slow"),
    "alert": Mood(color="#ff2814", pattern="blink", gesture="twitch"),
    "loving": Mood(color="#ff5096", pattern="heartbeat", gesture="gentle"),
    "proud": Mood(color="#50ff50", pattern="sparkle", gesture="happy"),
    "off": Mood(color="#000000"),
}
