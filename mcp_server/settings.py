"""The server's settings."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class ServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=37780, ge=0, le=65535)
    allowed_hosts: tuple[str, ...] = Field(default=(), description="More names by which clients reach this machine")
    tls: bool = Field(default=False, description="Speak HTTPS, with a certificate of its own unless one is named")
    certificate: Path | None = Field(default=None, description="The owner's own, in PEM, with its chain")
    private_key: Path | None = Field(default=None, description="That certificate's key, unless it is in the same file")
    max_connections: int = Field(default=512, ge=8, le=2048)
    max_requests_per_second: int = Field(default=1000, ge=1, description="From each other machine")
    patience_seconds: float = Field(default=20, gt=0, description="How long a client may keep the server waiting")

    @model_validator(mode="after")
    def _a_key_has_its_certificate(self) -> Self:
        if self.private_key and not self.certificate:
            raise ValueError("private_key needs certificate")
        return self
