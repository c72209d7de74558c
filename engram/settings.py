"""The one place that reads `config.toml` and the environment, and hands each package its own settings."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import platformdirs
import tzlocal
from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, PydanticBaseSettingsSource, SettingsError

from body import Gesture, Mood
from body.settings import BodySettings, PartSections
from creature.settings import CreatureSettings
from engram.client import service
from engram.client.errors import Failure
from mcp_server.settings import ServerSettings
from memory.api import VOICE_MODEL
from memory.errors import explain
from memory.settings import MemorySections, MemorySettings, SettingsSection

CONFIG = "config.toml"
PREFIX, SEPARATOR = "ENGRAM_", "__"
SECRET_KEYS = ("key", "endpoint_key", "webhook_url", "webhook_token", "password")


class BodySection(SettingsSection):
    mode: Literal["auto", "pi", "sim", "none"] = "auto"
    camera_source: Path | None = None


class _FirstSections(BaseSettings, env_prefix=PREFIX, env_nested_delimiter=SEPARATOR):
    timezone: str | None = None
    server: ServerSettings = ServerSettings()


class _BodySections(MemorySections, _FirstSections):  # type: ignore[misc]
    body: BodySection = BodySection()


class Config(CreatureSettings, PartSections, _BodySections):  # type: ignore[misc]
    """The layout of `config.toml`: the sections of its bases, from the last to the first, then these."""

    moods: dict[str, Mood] = {}
    gestures: dict[str, Gesture] = {}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        assert isinstance(env_settings, EnvSettingsSource)
        # ENGRAM_MODELS is a folder, and must not be taken for the [models] section.
        env_settings.env_vars = {name: value for name, value in env_settings.env_vars.items() if SEPARATOR in name}
        return env_settings, init_settings


class Settings:
    """Everything that a daemon on `home` runs with. `flags` are the command line's, by section, and win over all.

    With `text`, that is tried in place of the file. With `lan`, the host is by default every address.

    Raises:
        Failure: naming the key that is unknown or wrong.
    """

    def __init__(self, home: Path, *, text: str | None = None, lan: bool = False, **flags: dict[str, Any]) -> None:
        self.home = home
        text = read_config(home) if text is None else text
        try:
            self.config = config = _load(home / CONFIG, text)
            server = ({"host": "0.0.0.0"} if lan else {}) | config.server.model_dump(exclude_unset=True)
            self.server = ServerSettings(**server | _given(flags.get("server", {})))
            parts = {name: value for name, value in config if name in BodySettings.model_fields}
            if not config.voice.piper_model:
                fetched = models_folder(home) / VOICE_MODEL.name / "model.onnx"
                parts["voice"] = config.voice.model_copy(update={"piper_model": fetched})
            self.body = BodySettings(**parts | dict(config.body) | _given(flags.get("body", {})))
            self.creature = CreatureSettings(**{name: getattr(config, name) for name in CreatureSettings.model_fields})
            self.memory = MemorySettings(
                home=home,
                models_folder=models_folder(home),
                settings_text=_without_secrets(text),
                timezone=config.timezone or _machine_zone(),
                expects_pictures=self.body.mode != "none" and self.body.camera.enabled,
                **{name: value for name, value in config if name in MemorySections.model_fields},
            )
        except (ValidationError, SettingsError) as error:
            finding = explain(error, every_key()) if isinstance(error, ValidationError) else error
            raise Failure(f"A setting is wrong: {finding}. Check {home / CONFIG} and {PREFIX}* variables.") from None


def models_folder(home: Path | None = None) -> Path:
    """The service has its own, which a daemon on another `home` could not write to."""
    if chosen := os.environ.get("ENGRAM_MODELS"):
        return Path(chosen).expanduser().absolute()
    installed = service.installed()
    if installed and home in (None, installed.home):
        return installed.models
    return platformdirs.user_cache_path("engram") / "models"


def read_config(home: Path) -> str:
    """The text of `config.toml`; empty if there is none."""
    path = home / CONFIG
    try:
        saved = path.read_bytes() if path.exists() else b""
        # Notepad and PowerShell save with a byte-order mark, which TOML itself does not allow.
        return saved.decode("utf-16" if saved[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise Failure(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Failure(f"{path} cannot be read: {error}") from None


def _load(path: Path, text: str) -> Config:
    for name in os.environ:
        section, separator, _ = name.removeprefix(PREFIX).partition(SEPARATOR)
        if name.startswith(PREFIX) and separator and section.lower() not in Config.model_fields:
            raise Failure(f"{name} is not a setting: there is no section [{section.lower()}].")
    try:
        written = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Failure(f"{path} cannot be read: {error}") from None
    if private := [name for name in written if name.startswith("_")]:
        raise Failure(f"A setting is wrong: {private[0]} is unknown. Check {path}.")
    return Config(**written)


def _without_secrets(text: str) -> str:
    """The settings for a backup: without secrets, and without comments, which may hold an old key."""
    if not (written := tomllib.loads(text)):
        return ""
    import tomlkit

    for section in written.values():
        for key in SECRET_KEYS if isinstance(section, dict) else ():
            section.pop(key, None)
    return tomlkit.dumps(written)


def _machine_zone() -> str:
    named = os.environ.get("TZ", "").removeprefix(":")
    if named and not named.startswith("/"):
        return named
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except LookupError as error:
        raise Failure(f"The machine's time zone is unclear ({error}). Set timezone in {CONFIG}.") from None


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def every_key() -> list[str]:
    sections = {name: getattr(field.annotation, "model_fields", {}) for name, field in Config.model_fields.items()}
    return [*sections, *(f"{section}.{key}" for section, keys in sections.items() for key in keys)]
