"""The climate as a time series: every reading, and nothing in the gaps."""

from dataclasses import dataclass

from memory.store.database import Database
from memory.store.timekeeper import Timekeeper


@dataclass(frozen=True)
class StoredReading:
    happened: float
    temperature_c: float
    humidity_pct: float
    simulated: bool


class Readings:
    def __init__(self, database: Database, time: Timekeeper) -> None:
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
