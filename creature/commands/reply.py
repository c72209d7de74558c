"""What a command is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from creature.commands.reminder_phrases import SpokenReminder


@dataclass(frozen=True)
class Request:
    said: str
    subject: str
    now: datetime
    source: Literal["heard", "user"]
    dry_run: bool
    simulated: bool


@dataclass(frozen=True)
class Reply:
    text: str
    sources: Sequence[str] = ()  # the ids of the records whose words it repeats
    undo: Callable[[], str] | None = None  # takes the command back, and returns what to say then
    awaits: SpokenReminder | None = None  # the reminder whose time the reply asks for
    stored: str | None = None  # the id of the record that the command made
