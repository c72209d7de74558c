"""What the event queue could not write to a full disk. It is kept in RAM, so that a reminder still sounds, and once."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from datetime import datetime
from typing import Any

from memory.inputs import Draft
from memory.record import Record
from memory.store import ids
from memory.store.records import SensorContext


@dataclass
class UnsavedEvent:
    """`record` has the id that it will have once stored. It repeats `source_text`, of the record `source_id`."""

    record: Record
    channels: set[str]
    source_id: str
    source_text: str

    @classmethod
    def of(
        cls, draft: Draft, context: SensorContext, channels: Iterable[str], source_text: str, now: datetime
    ) -> "UnsavedEvent":
        assert draft.ref
        assert context.copy_of
        values: dict[str, Any] = {
            each.name: getattr(draft, each.name, None) for each in fields(Record) if each.default is MISSING
        }
        values |= {"id": f"{draft.type}_{ids.hashed(draft.ref)}", "timestamp": now, "stored_at": now, "generated": []}
        values |= {"embedded": False, "time_uncertain": False, "simulated": context.simulated}
        values["details"] = dict(context.details)
        return cls(Record(**values), set(channels), context.copy_of, source_text)


@dataclass
class UnsavedEvents:
    """The pairs are of an event's id and a channel."""

    events: dict[str, UnsavedEvent] = field(default_factory=dict)
    removals: set[tuple[str, str]] = field(default_factory=set)
    attempts: Counter[tuple[str, str]] = field(default_factory=Counter)
    lock: threading.RLock = field(default_factory=threading.RLock)
