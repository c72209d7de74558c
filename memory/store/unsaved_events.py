"""What the event queue could not write to a full disk.

It is kept in RAM, and in marker files for the next start, so that a reminder still sounds, and once.
"""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from memory.inputs import Draft
from memory.record import Record
from memory.store import ids
from memory.store.marker_files import MarkerFiles
from memory.store.records import SensorContext


class HeldFiring(NamedTuple):
    """All that a restart needs to queue a firing again, but for the reminder's text."""

    at: float
    reminder_id: str
    ref: str
    next_due: float | None
    simulated: bool


@dataclass
class UnsavedEvent:
    """`record` has the id that it will have once stored. It repeats `source_text`, the reminder's."""

    record: Record
    channels: set[str]
    firing: HeldFiring
    source_text: str

    @classmethod
    def of(
        cls,
        draft: Draft,
        context: SensorContext,
        channels: Iterable[str],
        firing: HeldFiring,
        source_text: str,
        zone: tzinfo,
    ) -> "UnsavedEvent":
        now = datetime.fromtimestamp(firing.at, zone)
        values: dict[str, Any] = {
            each.name: getattr(draft, each.name, None) for each in fields(Record) if each.default is MISSING
        }
        values |= {"id": f"{draft.type}_{ids.hashed(firing.ref)}", "timestamp": now, "stored_at": now, "generated": []}
        values |= {"embedded": False, "time_uncertain": False, "simulated": context.simulated}
        values["details"] = dict(context.details)
        return cls(Record(**values), set(channels), firing, source_text)


class UnsavedEvents:
    """The pairs are of an event's id and a channel."""

    def __init__(self, home: Path) -> None:
        self._firing_files, self._removal_files = MarkerFiles(home, "firing"), MarkerFiles(home, "delivery")
        self.events: dict[str, UnsavedEvent] = {}
        self.removals = {(event_id, channel) for event_id, channel in self._removal_files.read(2)}
        self.attempts: Counter[tuple[str, str]] = Counter()
        self.lock = threading.RLock()

    def firings_on_disk(self) -> list[tuple[HeldFiring, list[str]]]:
        """The oldest first, each with the channels that had not taken it."""
        found = []
        for at, reminder_id, ref, next_due, simulated, channels in self._firing_files.read(6):
            with suppress(ValueError):
                due = None if next_due == "None" else float(next_due)
                firing = HeldFiring(float(at), reminder_id, ref, due, simulated == "True")
                found.append((firing, list(filter(None, channels.split(",")))))
        return sorted(found, key=lambda each: each[0].at)

    def write_markers(self) -> None:
        self._firing_files.replace([*each.firing, ",".join(sorted(each.channels))] for each in self.events.values())
        self._removal_files.replace(self.removals)
