"""How the creature behaves between conversations."""

from datetime import time
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, HttpUrl, model_validator

from memory.inputs import Type
from memory.settings import SettingsSection

MAX_LISTEN_SECONDS = 30  # Whisper's longest window
# "7:00" is how people write it, and pydantic wants "07:00".
TimeOfDay = Annotated[time, BeforeValidator(lambda given: given.zfill(5) if isinstance(given, str) else given)]


def is_between(moment: time, start: time | None, end: time | None) -> bool:
    if start is None or end is None:
        return False
    start, end = start.replace(tzinfo=None), end.replace(tzinfo=None)
    return start <= moment < end if start <= end else moment >= start or moment < end


class WatchSettings(SettingsSection):
    enabled: bool = False
    interval_seconds: float = Field(default=30, ge=0.01, le=86_400)
    keep: Literal["changes", "all"] = "changes"


class ReminderSettings(SettingsSection):
    snooze_minutes: float = Field(default=10, gt=0, le=1440)
    climate_cooldown_minutes: float = Field(default=10, ge=0)
    sighting_cooldown_glances: int = Field(default=6, ge=0)


class QuietSettings(SettingsSection):
    start: TimeOfDay | None = None
    end: TimeOfDay | None = None

    @model_validator(mode="after")
    def _both_ends(self) -> Self:
        if (self.start is None) != (self.end is None):
            raise ValueError("start and end go together; give both or neither")
        return self


class ReflexSettings(SettingsSection):
    wag: bool = True
    glow: bool = True
    privacy: bool = Field(default=True, description="A long hold switches privacy")
    wake_on: tuple[Literal["tap", "double_tap", "petting", "hold"], ...] = ("hold",)


class PresenceSettings(SettingsSection):
    activity: bool = True
    breathe: bool = True
    sleeps_at: TimeOfDay = time(23)
    wakes_at: TimeOfDay = time(7)


class OutreachSettings(SettingsSection):
    command: tuple[str, ...] = Field(default=(), description="A program and its arguments; no shell is involved")
    command_timeout_seconds: float = Field(default=300, gt=0, le=3600)
    webhook_url: HttpUrl | None = Field(default=None, repr=False)
    webhook_format: Literal["json", "text"] = "json"
    webhook_token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    daily_cap: int = Field(default=20, ge=0)


class HearingSettings(SettingsSection):
    double_tap: bool = Field(default=True, description="A double tap starts listening")
    wake_word: Literal["okay_nabu", "hey_jarvis", "hey_mycroft", "alexa"] | None = None
    listen_tool: bool = Field(default=False, description="Claude may open the microphone")
    silence_seconds: float = Field(default=0.8, ge=0.2, le=5)
    max_seconds: float = Field(default=15, ge=1, le=MAX_LISTEN_SECONDS)


class TalkingSettings(SettingsSection):
    answer_from: tuple[Type, ...] = Field(default=("note", "image", "reminder"), description="Types of record")
    say_secrets: bool = Field(default=False, description="Answers may hold codes and passwords")
    say_private: bool = Field(default=False, description="Answers may hold what is tagged private")
    wake_claude: bool = Field(default=False, description="What is heard may wake Claude")
    daily_cap: int = Field(default=20, ge=0)


class CreatureSettings(SettingsSection):
    watch: WatchSettings = WatchSettings()
    reminders: ReminderSettings = ReminderSettings()
    quiet: QuietSettings = QuietSettings()
    reflexes: ReflexSettings = ReflexSettings()
    presence: PresenceSettings = PresenceSettings()
    hearing: HearingSettings = HearingSettings()
    outreach: OutreachSettings = OutreachSettings()
    talking: TalkingSettings = TalkingSettings()
