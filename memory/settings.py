"""The memory's settings."""

from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

MEGABYTE = 1024 * 1024


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StorageSettings(Section):
    min_free_mb: int = Field(default=100, ge=0, description="Writes are refused when the disk has less than this")
    max_file_mb: int = Field(default=1024, ge=1, description="The largest file that is taken")


class ModelSettings(Section):
    fetch: bool = Field(default=True, description="Download missing models in the background")


class PlaceSettings(Section):
    """Where the body is. "Lyon, France" is looked up; a name such as "Study" can be given coordinates."""

    name: str | None = None
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)

    @model_validator(mode="after")
    def _whole_position(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("lat and lon go together; give both or neither")
        return self


class MemorySettings(Section):
    home: Path
    models_folder: Path
    timezone: str = "UTC"
    expects_pictures: bool = Field(default=False, description="Fetch the picture model before the first picture")
    storage: StorageSettings = StorageSettings()
    models: ModelSettings = ModelSettings()
    place: PlaceSettings = PlaceSettings()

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
