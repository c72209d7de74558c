"""Fields of other programs' data, any of which may be missing, null or of another type."""

import hashlib
import json
import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from engram.client.capture.state import Json

YEARS = range(1971, 3000)
# In seconds this is the year 5138, and in milliseconds 1973.
MILLISECONDS_FROM = 1e11


def text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def key(value: object) -> str:
    """An id, which may be a number."""
    return str(value).encode(errors="replace").decode() if isinstance(value, str | int) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def decoded(value: object) -> Json:
    """An object that may be given as JSON text."""
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(value, strict=False) if isinstance(value, str | bytes) else value)
    return {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: object) -> list[Json]:
    return [item for item in listed(value) if isinstance(item, dict)]


def moment(*values: object, zone: tzinfo | None = UTC) -> datetime | None:
    """The first that is a time: ISO 8601, or Unix seconds or milliseconds. `zone` None means this machine's."""
    for value in values:
        with suppress(ValueError, OverflowError, OSError):
            if isinstance(value, int | float) or re.fullmatch(r"\d{9,}(\.\d+)?", text(value)):
                seconds = float(str(value))
                found = datetime.fromtimestamp(seconds / 1000 if seconds > MILLISECONDS_FROM else seconds, UTC)
            elif value:
                found = datetime.fromisoformat(text(value))
            else:
                continue
            if found.year in YEARS:
                return found if found.tzinfo else found.replace(tzinfo=zone) if zone else found.astimezone()
    return None


def iso(when: datetime | None) -> str | None:
    return when.isoformat() if when else None


def digest(*parts: object) -> str:
    """For a `ref`, which must not hold the text that it stands for."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))
