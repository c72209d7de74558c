"""The climate as a time series: every reading, and nothing in the gaps."""

import sqlite3
from dataclasses import dataclass
from typing import Any

from memory.store.clock_repair import ClockRepair
from memory.store.database import Database


@dataclass(frozen=True)
class StoredReading:
    happened: float
    temperature_c: float
    humidity_pct: float
    simulated: bool


class ClimateReadings:
    def __init__(self, database: Database, time: ClockRepair) -> None:
        self._database = database
        self._time = time

    def add(self, temperature_c: float, humidity_pct: float, *, simulated: bool) -> None:
        with self._database.write() as db:
            now, _ = self._time.stamp(db)
            db.execute(
                "INSERT INTO readings (happened, temperature_c, humidity_pct, simulated) VALUES (?, ?, ?, ?)",
                (now, temperature_c, humidity_pct, simulated),
            )

    def between(self, start: float, end: float) -> list[StoredReading]:
        with self._database.read() as db:
            found = db.execute(
                """SELECT happened, temperature_c, humidity_pct, simulated FROM readings
                   WHERE happened >= ? AND happened < ? ORDER BY happened""",
                (start, end),
            )
            return [StoredReading(row[0], row[1], row[2], bool(row[3])) for row in found]


def summary(db: sqlite3.Connection, start: float, end: float) -> dict[str, Any] | None:
    """The lowest and highest values of a period, if it has any readings."""
    row = db.execute(
        """SELECT count(*), max(simulated), min(temperature_c), max(temperature_c), min(humidity_pct), max(humidity_pct)
           FROM readings WHERE happened >= ? AND happened < ?""",
        (start, end),
    ).fetchone()
    if not row[0]:
        return None
    return {"readings": row[0], "simulated": bool(row[1]), "temperature_c": row[2:4], "humidity_pct": row[4:6]}
