"""Undelivered events. A row stays until its channel (the column `way`) takes the event, or the event is forgotten."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo

from memory.inputs import Draft
from memory.record import Record
from memory.store import ids, rows
from memory.store.database import EACH, Database, each
from memory.store.records import Records, SensorContext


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

    def post(self, draft: Draft, channels: Iterable[str], context: SensorContext) -> Record:
        """Stores a new event and queues it, in one transaction."""
        with self._records.adding(draft, context) as (db, seq):
            enqueue(db, seq, channels)
            return rows.load(db, [seq], self._zone)[0]

    def add(self, event_id: str, channels: Iterable[str]) -> None:
        with self._database.write() as db:
            enqueue(db, ids.find(db, event_id), channels)

    def waiting(self, channels: Iterable[str], limit: int) -> list[Delivery]:
        """The oldest first."""
        with self._database.read() as db:
            found = db.execute(
                f"""SELECT record, max(attempts) FROM deliveries WHERE way IN {EACH}
                    GROUP BY record ORDER BY record LIMIT ?""",
                (each(channels), limit),
            ).fetchall()
            events = rows.load(db, [seq for seq, _ in found], self._zone)
        return [Delivery(event, attempts) for event, (_, attempts) in zip(events, found, strict=True)]

    def remove(self, event_ids: Iterable[str], channels: Iterable[str]) -> None:
        with self._database.write() as db:
            db.execute(
                f"""DELETE FROM deliveries WHERE way IN {EACH}
                    AND record IN (SELECT seq FROM records WHERE digits IN {EACH})""",
                (each(channels), each(event_id.split("_")[1] for event_id in event_ids)),
            )

    def events_of(self, reminder_id: str, channel: str) -> list[str]:
        """The ids of a reminder's events that wait in the channel."""
        with self._database.read() as db:
            found = db.execute(
                """SELECT id FROM deliveries CROSS JOIN records ON seq = record
                   WHERE way = ? AND json_extract(details, '$.reminder') = ?""",
                (channel, reminder_id),
            )
            return [event_id for (event_id,) in found]

    def count_attempt(self, event_id: str, channel: str) -> None:
        with self._database.write() as db:
            db.execute(
                "UPDATE deliveries SET attempts = attempts + 1 WHERE way = ? AND record = ?",
                (channel, ids.find(db, event_id)),
            )

    def keep_latest(self, channel: str, limit: int) -> None:
        with self._database.write(synced=False) as db:
            db.execute(
                """DELETE FROM deliveries WHERE way = ?1 AND record <= (
                       SELECT record FROM deliveries WHERE way = ?1 ORDER BY record DESC LIMIT 1 OFFSET ?2
                   )""",
                (channel, limit),
            )
