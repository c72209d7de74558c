"""Which of a file's possible dates its record gets. `date_from` names the choice."""

import math
import sqlite3
from datetime import MAXYEAR, datetime, tzinfo
from typing import Any

from memory.inputs import FileHints
from memory.readers.name_dates import date_in
from memory.store import rows
from workers.clock import Clock

# The most trusted first. A file stored before the choice was recorded has none, and keeps its date.
GIVEN, METADATA, SIDECAR, NAME, MODIFIED, STORED = "given", "metadata", "sidecar", "name", "modified", "stored"
EARLIEST_YEAR = 1800
# Archives and build tools put 1970 or 1980 in place of a modification time.
EARLIEST_MODIFIED_YEAR = 1981
# A date without an offset may be from a zone that is ahead of the owner's.
MAX_AHEAD_SECONDS = 26 * 3600


def columns(taken_at: datetime | None, filename: str, hints: FileHints, zone: tzinfo, clock: Clock) -> dict[str, Any]:
    """For a new file that was given no date."""
    if taken_at:
        return _metadata_columns(taken_at, zone)
    modified = hints.modified if hints.modified and hints.modified.year >= EARLIEST_MODIFIED_YEAR else None
    told = ((METADATA, hints.metadata_timestamp), (SIDECAR, hints.sidecar_timestamp))
    for origin, moment in (*told, (NAME, date_in(filename)), (MODIFIED, modified)):
        if moment and (seconds := _plausible_seconds(moment, zone, clock)):
            return {"happened": seconds, "time_uncertain": False, "date_from": origin}
    return {"date_from": STORED}


def set_from_metadata(db: sqlite3.Connection, seq: int, taken_at: datetime, zone: tzinfo, clock: Clock) -> None:
    """For a date that is found only when the whole file is read."""
    (origin,) = db.execute("SELECT date_from FROM records WHERE seq = ?", (seq,)).fetchone()
    if origin in (SIDECAR, NAME, MODIFIED, STORED) and _plausible_seconds(taken_at, zone, clock):
        rows.change(db, seq, _metadata_columns(taken_at, zone))


def _plausible_seconds(moment: datetime, zone: tzinfo, clock: Clock) -> float | None:
    """A date ahead is a deadline, or from a wrong clock. Zero is a sidecar's "unknown"."""
    if not EARLIEST_YEAR <= moment.year < MAXYEAR:
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    return seconds if 0 != seconds < (clock.now() + MAX_AHEAD_SECONDS if clock.is_trusted() else math.inf) else None


def _metadata_columns(moment: datetime, zone: tzinfo) -> dict[str, Any]:
    time_columns = rows.time_columns(moment.replace(tzinfo=moment.tzinfo or zone))
    return time_columns | {"time_uncertain": False, "date_from": METADATA}
