"""How the creature behaves between conversations."""

import ipaddress
import re
import socket
from contextlib import suppress
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, HttpUrl, SecretStr, field_validator, model_validator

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


def _machine_id() -> str:
    return re.sub(r"[^a-z0-9_-]", "_", socket.gethostname().partition(".")[0].lower()) or "engram"


class HomeAssistantSettings(SettingsSection):
    host: str = Field(default="", description="An MQTT broker, which is sent the climate, touches and the mood")
    port: int | None = Field(default=None, ge=1, le=65535)
    username: str = ""
    password: SecretStr = SecretStr("")
    tls: bool = False
    ca_file: Path | None = None
    name: str = Field(default="Engram", min_length=1, max_length=100)
    id: str = Field(default_factory=_machine_id, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    discovery_prefix: str = Field(default="homeassistant", pattern=r"^[\w.-]+(/[\w.-]+)*$")

    @field_validator("host")
    @classmethod
    def _only_a_host(cls, host: str) -> str:
        with suppress(ValueError):
            return str(ipaddress.ip_address(host))
        if host and not re.fullmatch(r"([\w-]{1,63}(\.|$))+", host, re.ASCII):
            raise ValueError("should be a name or an address alone, such as homeassistant.local; port is its own key")
        return host

    @field_validator("username", "password", "id", mode="before")
    @classmethod
    def _digits_are_text(cls, value: object) -> object:
        return str(value) if type(value) is int else value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.password and not self.username:
            raise ValueError("password needs username to be set first")
        if self.ca_file and not self.tls:
            raise ValueError("ca_file needs tls = true")
        return self

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    def topic(self, name: str) -> str:
        return f"engram/{self.id}/{name}"


class CreatureSettings(SettingsSection):
    watch: WatchSettings = WatchSettings()
    reminders: ReminderSettings = ReminderSettings()
    quiet: QuietSettings = QuietSettings()
    reflexes: ReflexSettings = ReflexSettings()
    presence: PresenceSettings = PresenceSettings()
    hearing: HearingSettings = HearingSettings()
    outreach: OutreachSettings = OutreachSettings()
    talking: TalkingSettings = TalkingSettings()
    home_assistant: HomeAssistantSettings = HomeAssistantSettings()
