"""What can go wrong, in words that Claude or the owner can act on."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class BodyError(Exception):
    """The base of this package's errors."""


class BadCommand(BodyError, ValueError):
    """The request itself is at fault."""


class PartUnavailable(BodyError):
    """A part is absent, switched off or broken. The message gives the likely cause and the remedy."""


class DriverError(BodyError):
    """A driver's diagnosis, as "cause; remedy". It reaches callers as a part's state or as PartUnavailable."""


def choose(kind: str, name: str, table: Mapping[str, T]) -> tuple[str, T]:
    """Looks a name up without regard to case, and returns it as the table spells it, with its entry."""
    key = name.strip().lower()
    if key not in table:
        raise BadCommand(f"There is no {kind} {name[:40]!r}; choose one of {', '.join(table)}.")
    return key, table[key]


def check_seconds(seconds: float, limit: float) -> None:
    if not 0 < seconds <= limit:
        raise BadCommand(f"seconds must be above 0 and at most {limit:g}, not {seconds}.")


def missing_library(name: str, error: Exception, apt: str | None = None) -> DriverError:
    remedy = f"run `sudo apt install {apt}`" if apt else "install engram-pi[pi]"
    if apt and apt.startswith("python3-"):
        remedy += " and use a virtual environment made with --system-site-packages"
    return DriverError(f"{name} cannot be loaded ({error}); {remedy}")
