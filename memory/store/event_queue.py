"""Events that still have to go somewhere. A row stays until its way has taken the event, or the event is forgotten."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo

from memory.record import Record
from memory.store import companions, ids, rows
from memory.store.database import EACH, Database, each


@dataclass(frozen=True)
class Delivery:
    event: Record
    attempts: int


class EventQueue:
    def __init__(self, database: Database, zone: tzinfo) -> None:
        self._database = database
        self._zone = zone

    def add(self, event_id: str, ways: Iterable[str]) -> None:
        with self._database.write() as db:
            companions.delivery(ways)(db, ids.find(db, event_id))

    def waiting(self, ways: Iterable[str], most: int) -> list[Delivery]:
        """The oldest first."""
        with self._database.read() as db:
            found = db.execute(
                f"""SELECT record, max(attempts) FROM deliveries WHERE way IN {EACH}
                    GROUP BY record ORDER BY record LIMIT ?""",
                (each(ways), most),
            ).fetchall()
            events = rows.load(db, [seq for seq, _ in found], self._zone)
        return [Delivery(event, attempts) for event, (_, attempts) in zip(events, found, strict=True)]

    def remove(self, event_ids: Iterable[str], ways: Iterable[str]) -> None:
        with self._database.write() as db:
            db.execute(
                f"""DELETE FROM deliveries WHERE way IN {EACH}
                    AND record IN (SELECT seq FROM records WHERE digits IN {EACH})""",
                (each(ways), each(event_id.split("_")[1] for event_id in event_ids)),
            )

    def count_attempt(self, event_id: str, way: str) -> None:
        with self._database.write() as db:
            db.execute(
                "UPDATE deliveries SET attempts = attempts + 1 WHERE way = ? AND record = ?",
                (way, ids.find(db, event_id)),
            )

    def keep_latest(self, way: str, most: int) -> None:
        with self._database.write(synced=False) as db:
            db.execute(
                """DELETE FROM deliveries WHERE way = ?1 AND record <= (
                       SELECT record FROM deliveries WHERE way = ?1 ORDER BY record DESC LIMIT 1 OFFSET ?2
                   )""",
                (way, most),
            )
