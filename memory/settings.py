"""The memory's settings."""

import re
from pathlib import Path
from typing import ClassVar, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationInfo, field_validator, model_validator

MEGABYTE = 1024 * 1024
# Without cp949 and utf_16_be: short Western, Japanese and Chinese texts are mistaken for them.
ENCODINGS = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "euc_kr"),
)
_VISIBLE_ASCII = re.compile(r"[!-~]+")


class SettingsSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class StorageSettings(SettingsSection):
    min_free_mb: int = Field(default=100, ge=0, description="Writes are refused when the disk has less than this")
    max_file_mb: int = Field(default=1024, ge=1, description="The largest file that is taken")
    thin_after_days: float | None = Field(default=None, gt=0, description="Thin the watch frames older than this")
    thin_to_minutes: float = Field(default=60, ge=1, description="Of those, one is kept in each such span")


class BackupSettings(SettingsSection):
    folder: Path | None = Field(default=None, description="Back up there on a timer; best on another device")
    every_hours: float = Field(default=24, gt=0, description="The time between two backups")
    keep: int = Field(default=7, ge=1, description="How many are kept")
    key_file: Path | None = Field(default=None, description="Encrypt backups with the key in this file")

    @field_validator("folder", "key_file", mode="before")
    @classmethod
    def _whole_path(cls, folder: object) -> object:
        if isinstance(folder, str | Path) and not Path(folder).is_absolute():
            if folder:
                raise ValueError("should be a whole path, such as /mnt/stick/engram")
            return None
        return folder


class EndpointSection(SettingsSection):
    """A section that can name a server. Its fields are `url` and `key`, or `endpoint_url` and `endpoint_key`."""

    example_url: ClassVar[str] = "http://localhost:11434/v1"

    @field_validator("url", "endpoint_url", check_fields=False)
    @classmethod
    def _plain_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if not url:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not _VISIBLE_ASCII.fullmatch(url):
            raise ValueError(f"should be an address such as {cls.example_url}")
        if "@" in parts.netloc:
            key = str(info.field_name).replace("url", "key")
            raise ValueError(f"should hold no password; a key has its own setting, `{key}` in the same section")
        return url

    @field_validator(
        "model", "endpoint_model", "key", "endpoint_key", "tenant", "database", mode="before", check_fields=False
    )
    @classmethod
    def _digits_are_text(cls, value: object) -> object:
        return str(value) if type(value) is int else value

    @field_validator("key", "endpoint_key", check_fields=False)
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if text and not _VISIBLE_ASCII.fullmatch(text):
            raise ValueError("should be ASCII with no spaces")
        return SecretStr(text) if text else None


class ModelSettings(EndpointSection):
    fetch: bool = Field(default=True, description="Download missing models in the background")
    text: Literal["minilm", "e5-small-v2", "multilingual-minilm", "endpoint"] = Field(
        default="minilm", description="The text model. After a change, everything is embedded again"
    )
    endpoint_url: str | None = Field(default=None, description="An OpenAI-compatible server, which is sent all text")
    endpoint_model: str | None = Field(default=None, description="The embedding model's name on that server")
    endpoint_key: SecretStr | None = Field(default=None, description="Its key, if it wants one")

    @model_validator(mode="after")
    def _complete_endpoint(self) -> Self:
        if self.text == "endpoint" and not (self.endpoint_url and self.endpoint_model):
            raise ValueError('text = "endpoint" needs endpoint_url and endpoint_model to be set first')
        return self


class FileSettings(SettingsSection):
    worker_mb: int = Field(default=1000, ge=1, description="Reading a file is given up when it takes more memory")
    most_seconds: float | None = Field(default=None, gt=0, description="The same for time; by default, by its size")
    folders: list[str] = Field(default=[], description="More folders from which the ingest tool may take a path")
    encodings: list[str] = Field(default=list(ENCODINGS), description="What a text file may be in, besides Unicode")

    @field_validator("encodings")
    @classmethod
    def _known_encodings(cls, names: list[str]) -> list[str]:
        from charset_normalizer.constant import IANA_SUPPORTED
        from charset_normalizer.utils import iana_name

        if unknown := [name for name in names if iana_name(name, strict=False) not in IANA_SUPPORTED]:
            raise ValueError(f"{unknown[0]!r} is not a known encoding; give names such as cp1250 or iso-8859-2")
        return names


class DetectionSettings(SettingsSection):
    detr: bool = Field(default=True, description="Find 80 common kinds of thing in pictures")
    owl_vit: bool = Field(default=True, description="Find any other thing in pictures, by its name")
    most_photos: int = Field(
        default=1000, ge=0, le=10**9, description="A larger library of photographs waits for `engram examine`"
    )


class VisionSettings(EndpointSection):
    url: str | None = Field(default=None, description="An OpenAI-compatible server, which is sent every new picture")
    model: str | None = Field(default=None, description="The vision model's name on that server")
    key: SecretStr | None = Field(default=None, description="Its key, if it wants one")
    captures: bool = Field(default=True, description="Also send what the camera sees")
    timeout_seconds: float = Field(default=120, gt=0, le=3600, description="How long one description may take")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.url and not self.model:
            raise ValueError("url needs model to be set first")
        return self


class DistilSettings(EndpointSection):
    writer: Literal["rules", "endpoint", "claude"] = Field(
        default="rules", description="What writes observations and summaries. A model is sent the conversations"
    )
    daily_calls: int = Field(default=20, ge=0, description="The most calls to that model in a day")
    model: str | None = Field(default=None, description="Its name")
    endpoint_url: str | None = Field(default=None, description="An OpenAI-compatible chat server")
    endpoint_key: SecretStr | None = Field(default=None, description="Its key, if it wants one")
    context_tokens: int = Field(default=4096, ge=2048, description="The context of that server's model")
    claude_command: str = Field(default="claude", pattern=r"^[^\x00]+$", description="Claude Code, on this machine")

    @model_validator(mode="after")
    def _complete_endpoint(self) -> Self:
        if self.writer == "endpoint" and not (self.endpoint_url and self.model):
            raise ValueError('writer = "endpoint" needs endpoint_url and model to be set first')
        return self


class IndexSettings(EndpointSection):
    example_url: ClassVar[str] = "http://desktop.local:8000"

    url: str | None = Field(default=None, description="A Chroma server, which is sent ids and vectors")
    key: SecretStr | None = Field(default=None, description="Its key, if it wants one")
    tenant: str = Field(default="default_tenant", description="The tenant on that server")
    database: str = Field(default="default_database", description="The database within that tenant")
    timeout_seconds: float = Field(default=1, gt=0, le=60, description="How long a search waits for it")

    @field_validator("url")
    @classmethod
    def _no_parameters(cls, url: str | None) -> str | None:
        if url and re.search("[?#]", url):
            raise ValueError("should hold no parameters; a key has its own setting, index.key")
        return url

    @field_validator("tenant", "database")
    @classmethod
    def _chroma_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{1,510}[A-Za-z0-9]", name):
            raise ValueError("should be three or more letters and digits, with . _ or - only between them")
        return name


class PlaceSettings(SettingsSection):
    """Where the body is. "Lyon, France" is looked up; a name such as "Study" can be given coordinates."""

    name: str | None = None
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)

    @model_validator(mode="after")
    def _whole_position(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("lat and lon go together; give both or neither")
        return self


class MemorySections(SettingsSection):
    """The memory's sections of `config.toml`."""

    storage: StorageSettings = StorageSettings()
    backup: BackupSettings = BackupSettings()
    models: ModelSettings = ModelSettings()
    index: IndexSettings = IndexSettings()
    files: FileSettings = FileSettings()
    detection: DetectionSettings = DetectionSettings()
    vision: VisionSettings = VisionSettings()
    distil: DistilSettings = DistilSettings()
    place: PlaceSettings = PlaceSettings()


class MemorySettings(MemorySections):
    home: Path
    models_folder: Path
    timezone: str = "UTC"
    expects_pictures: bool = Field(default=False, description="Fetch the picture model before the first picture")
    settings_text: str = Field(default="", description="The owner's settings, to be kept in each backup")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Berlin") from None
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)
