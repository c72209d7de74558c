"""Undelivered events. A row stays until its channel (the column `way`) takes the event, or the event is forgotten."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo

from memory.errors import NotFound, StorageFull
from memory.inputs import Draft
from memory.record import Record
from memory.store import ids, rows
from memory.store.database import EACH, Database, each
from memory.store.records import Records, SensorContext
from memory.store.unsaved_events import HeldFiring, UnsavedEvent, UnsavedEvents


@dataclass(frozen=True)
class Delivery:
    event: Record
    attempts: int


def enqueue(db: sqlite3.Connection, seq: int, channels: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO deliveries (way, record) VALUES (?, ?)", [(name, seq) for name in channels])


class EventQueue:
    def __init__(self, database: Database, records: Records, zone: tzinfo) -> None:
        self._database = database
        self._records = records
        self._zone = zone
        self._unsaved = UnsavedEvents(database.path.parent)

    def post(self, draft: Draft, channels: Iterable[str], context: SensorContext) -> Record:
        """Stores a new event and queues it, in one transaction."""
        with self._records.adding(draft, context) as (db, seq):
            enqueue(db, seq, channels)
            return rows.load(db, [seq], self._zone)[0]

    def hold(
        self, draft: Draft, context: SensorContext, channels: Iterable[str], firing: HeldFiring, source_text: str
    ) -> str:
        """Queues an event that a full disk refused, and returns its id. `release` follows later."""
        event = UnsavedEvent.of(draft, context, channels, firing, source_text, self._zone)
        with self._unsaved.lock:
            self._unsaved.events[event.record.id] = event
            self._unsaved.write_markers()
        return event.record.id

    def held_before_the_start(self) -> list[tuple[HeldFiring, list[str]]]:
        """Ask before the first `hold`, which drops them."""
        return self._unsaved.firings_on_disk()

    def held(self, event_id: str) -> UnsavedEvent | None:
        """None once the event is released, or the record that it repeats has been forgotten or corrected."""
        with suppress(NotFound):
            event = self._unsaved.events.get(event_id)
            if event and self._records.get(event.firing.reminder_id).description == event.source_text:
                return event
        return None

    def release(self, event_id: str, store: Callable[[UnsavedEvent | None], object]) -> None:
        """Lets `store` write a held event, while no channel can take it, and then drops the copy in RAM."""
        with self._unsaved.lock:
            store(self.held(event_id))
            self._unsaved.events.pop(event_id, None)
            self._unsaved.write_markers()

    def add(self, event_id: str, channels: Iterable[str]) -> None:
        with self._unsaved.lock:
            if event := self._unsaved.events.get(event_id):
                event.channels.update(channels)
                self._unsaved.write_markers()
                return
            pairs = {(event_id, channel) for channel in channels}
            if unqueued := [channel for _, channel in pairs - self._unsaved.removals]:
                with self._database.write() as db:
                    enqueue(db, ids.find(db, event_id), unqueued)
            self._unsaved.removals -= pairs
            self._unsaved.write_markers()

    def waiting(self, channels: Iterable[str], limit: int) -> list[Delivery]:
        """The oldest first."""
        channels, unsaved = set(channels), self._unsaved
        with unsaved.lock:
            self._save_removals()
            with self._database.read() as db:
                found = db.execute(
                    f"""SELECT record, max(attempts) FROM deliveries CROSS JOIN records ON seq = record
                        WHERE way IN {EACH} AND id || ' ' || way NOT IN {EACH}
                        GROUP BY record ORDER BY record LIMIT ?""",
                    (each(channels), each(map(" ".join, unsaved.removals)), limit),
                ).fetchall()
                events = rows.load(db, [seq for seq, _ in found], self._zone)
            due = [(event, attempts) for event, (_, attempts) in zip(events, found, strict=True)]
            for event_id, event in unsaved.events.items():
                if len(due) < limit and event.channels & channels and self.held(event_id):
                    due.append((event.record, 0))
            return [
                Delivery(event, attempts + sum(unsaved.attempts[event.id, channel] for channel in channels))
                for event, attempts in due
            ]

    def remove(self, event_ids: Iterable[str], channels: Iterable[str]) -> None:
        """Holds on a full disk too, or the same event would be delivered again and again."""
        channels = set(channels)
        with self._unsaved.lock:
            for event_id in event_ids:
                if event := self._unsaved.events.get(event_id):
                    event.channels -= channels
                self._unsaved.removals |= {(event_id, channel) for channel in channels if not event}
            self._save_removals()

    def _save_removals(self) -> None:
        if removals := self._unsaved.removals:
            with suppress(StorageFull):
                with self._database.write() as db:
                    db.executemany(
                        "DELETE FROM deliveries WHERE way = ? AND record = (SELECT seq FROM records WHERE digits = ?)",
                        [(channel, event_id.split("_")[1]) for event_id, channel in removals],
                    )
                removals.clear()
        self._unsaved.write_markers()

    def events_of(self, reminder_id: str, channel: str) -> list[str]:
        """The ids of a reminder's events that wait in the channel."""
        with self._unsaved.lock, self._database.read() as db:
            found = db.execute(
                """SELECT id FROM deliveries CROSS JOIN records ON seq = record
                   WHERE way = ? AND json_extract(details, '$.reminder') = ?""",
                (channel, reminder_id),
            )
            held = [
                event_id
                for event_id, event in self._unsaved.events.items()
                if event.firing.reminder_id == reminder_id and channel in event.channels
            ]
            return [*(event_id for (event_id,) in found), *held]

    def count_attempt(self, event_id: str, channel: str) -> None:
        try:
            with self._database.write() as db:
                db.execute(
                    "UPDATE deliveries SET attempts = attempts + 1 WHERE way = ? AND record = ?",
                    (channel, ids.find(db, event_id)),
                )
        except (StorageFull, NotFound):  # A held event has no row.
            self._unsaved.attempts[event_id, channel] += 1

    def keep_latest(self, channel: str, limit: int) -> None:
        with self._database.write(synced=False) as db:
            db.execute(
                """DELETE FROM deliveries WHERE way = ?1 AND record <= (
                       SELECT record FROM deliveries WHERE way = ?1 ORDER BY record DESC LIMIT 1 OFFSET ?2
                   )""",
                (channel, limit),
            )
