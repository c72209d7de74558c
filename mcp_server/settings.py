"""The server's settings."""

from pydantic import BaseModel, ConfigDict, Field


class ServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    host: str = "127.0.0.1"
    port: int = Field(default=37780, ge=0, le=65535)
    allowed_hosts: tuple[str, ...] = Field(default=(), description="More names by which clients reach this machine")
