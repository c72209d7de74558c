"""The durable queue of background jobs on stored records: reading, describing and embedding."""

import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum

from memory.store.database import EACH, each

RETRY_SECONDS = (2, 10, 60)
# Besides the kinds of passage that wait for a vector. A picture or a video is read twice: first for its pixels, which
# is quick, and then for its words.
PREVIEW, READ, OCR, LISTEN = "preview", "read", "ocr", "listen"
# Queued by an upgrade: finds out whether this release would read more of the file.
RECHECK = "recheck"
DESCRIBE, VISION = "describe", "vision"
# One for each detector, by its model's name, and one for the crops that taught things are compared with.
DETECT, CROP = ("detr", "owl-vit"), "crop"
# A condition on `jobs`: while one of these waits, the record is not fully searchable.
FOR_SEARCH = f"kind NOT IN {(DESCRIBE, VISION, RECHECK, *DETECT, CROP)}"
OF_AN_INGESTED_FILE = "(SELECT ingested FROM records WHERE seq = record)"
OF_A_GLANCE = "(SELECT json_extract(details, '$.glance') FROM records WHERE seq = record)"


class Urgency(IntEnum):
    BACKLOG = 0
    BULK = 1
    FRESH = 2


IS_FRESH = f"urgency = {Urgency.FRESH}"
_WAITING_GLANCES = f"SELECT id FROM jobs WHERE failed = 0 AND kind = ? AND {IS_FRESH} AND {OF_A_GLANCE}"


@dataclass(frozen=True)
class Job:
    id: int
    record: int
    kind: str
    urgency: int
    attempts: int


def enqueue(db: sqlite3.Connection, record: int, kind: str, urgency: Urgency) -> None:
    # Replacing gives a new id, so a run that began before the record changed cannot mark this one as done.
    db.execute("INSERT OR REPLACE INTO jobs (record, kind, urgency) VALUES (?, ?, ?)", (record, kind, urgency))


def next_jobs(
    db: sqlite3.Connection, kinds: Collection[str], uptime: float, most: int, condition: str = "1"
) -> list[Job]:
    """Due jobs of one kind: the most urgent, and of those the latest, which is the likeliest to be asked about.

    Glances go last among the fresh, since they may never end.
    """
    no_glance = f"{IS_FRESH} AND {OF_A_GLANCE} IS NOT 1 AND {condition}"
    return _first_due(db, kinds, uptime, most, no_glance) or _first_due(db, kinds, uptime, most, condition)


def _first_due(db: sqlite3.Connection, kinds: Iterable[str], uptime: float, most: int, condition: str) -> list[Job]:
    best: list[Job] = []
    for kind in kinds:
        rows = db.execute(
            f"""SELECT id, record, kind, urgency, attempts FROM jobs WHERE failed = 0 AND kind = ? AND not_before <= ?
               AND {condition} ORDER BY urgency DESC, id DESC LIMIT ?""",
            (kind, uptime, most),
        )
        due = [Job(*row) for row in rows]
        if due and (not best or due[0].urgency > best[0].urgency):
            best = [job for job in due if job.urgency == due[0].urgency]
    return best


def seconds_until_due(db: sqlite3.Connection, kinds: Iterable[str], uptime: float) -> float | None:
    (soonest,) = db.execute(
        f"SELECT min(not_before) FROM jobs WHERE failed = 0 AND kind IN {EACH}", (each(kinds),)
    ).fetchone()
    return None if soonest is None else max(0.01, float(soonest) - uptime)


def waiting_glances(db: sqlite3.Connection, kind: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM ({_WAITING_GLANCES})", (kind,)).fetchone()[0])


def drop_older_glances(db: sqlite3.Connection, kind: str, kept: int) -> None:
    db.execute(f"DELETE FROM jobs WHERE id IN ({_WAITING_GLANCES} ORDER BY id DESC LIMIT -1 OFFSET ?)", (kind, kept))


def is_queued(db: sqlite3.Connection, job: Job) -> bool:
    """False once its record is forgotten, or a newer job has replaced it."""
    return db.execute("SELECT 1 FROM jobs WHERE id = ?", (job.id,)).fetchone() is not None


def finish(db: sqlite3.Connection, job: Job) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", (job.id,))


def fail(db: sqlite3.Connection, job: Job, error: str, uptime: float, *, final: bool) -> None:
    given_up = final or job.attempts >= len(RETRY_SECONDS)
    db.execute(
        "UPDATE jobs SET attempts = attempts + 1, failed = ?, error = ?, not_before = ? WHERE id = ?",
        (given_up, error, 0 if given_up else uptime + RETRY_SECONDS[job.attempts], job.id),
    )


def retry_failed(db: sqlite3.Connection, kind: str | None = None) -> int:
    """Gives those that were given up a fresh start, and says how many."""
    return db.execute(
        "UPDATE jobs SET failed = 0, attempts = 0, error = NULL WHERE failed = 1 AND kind = coalesce(?, kind)", (kind,)
    ).rowcount


def forget_delays(db: sqlite3.Connection) -> None:
    """Delays count from boot, so those of an earlier run mean nothing."""
    db.execute("UPDATE jobs SET not_before = 0 WHERE not_before > 0")


def count(db: sqlite3.Connection, *, failed: bool) -> int:
    return int(db.execute("SELECT count(*) FROM jobs WHERE failed = ?", (failed,)).fetchone()[0])


def problems(db: sqlite3.Connection, most: int = 5) -> list[str]:
    rows = db.execute(
        """SELECT records.id, error, failed, kind FROM jobs JOIN records ON seq = record WHERE error IS NOT NULL
           ORDER BY jobs.id DESC LIMIT ?""",
        (most,),
    )
    return [
        f"{memory_id} is stored but {'has only a guessed description' if kind == VISION else 'not fully searchable'}: "
        f"{error}.{'' if failed else ' It will be tried again.'}"
        for memory_id, error, failed, kind in rows
    ]
