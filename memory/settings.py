"""The memory's settings."""

from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, field_validator

MEGABYTE = 1024 * 1024


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StorageSettings(Section):
    min_free_mb: int = Field(default=100, ge=0, description="Writes are refused when the disk has less than this")
    max_file_mb: int = Field(default=1024, ge=1, description="The largest file that is taken")


class ModelSettings(Section):
    fetch: bool = Field(default=True, description="Download missing models in the background")


class MemorySettings(Section):
    home: Path
    models_folder: Path
    timezone: str = "UTC"
    expects_pictures: bool = Field(default=False, description="Fetch the picture model before the first picture")
    storage: StorageSettings = StorageSettings()
    models: ModelSettings = ModelSettings()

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
