"""What the detectors found in each picture, and the queue of pictures that they have yet to examine."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from memory.models.detectors import Detection, Examination
from memory.store import audit, jobs
from memory.store.database import EACH, each
from memory.store.jobs import Urgency

# Conditions on `records`.
EXAMINABLE = "type = 'image' AND asset IS NOT NULL AND source != 'screenshot'"
UNEXAMINED = "NOT EXISTS (SELECT 1 FROM examinations WHERE record = seq AND detector = ?)"
MAX_WAITING_GLANCES = 30
RECHECKED_PICTURES = 1000


def save(db: sqlite3.Connection, seq: int, detector: str, found: Examination) -> None:
    db.execute("INSERT OR REPLACE INTO examinations VALUES (?, ?, ?)", (seq, detector, found.summary))
    if found.regions:
        db.execute("INSERT OR REPLACE INTO regions VALUES (?, ?)", (seq, found.regions))
    db.executemany(
        "INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?)",
        [(seq, position, one.name, one.score, json.dumps(one.box)) for position, one in enumerate(found.objects)],
    )


def objects_in(db: sqlite3.Connection, seqs: Iterable[int]) -> dict[int, list[Detection]]:
    """The surest first. A picture with none gives an empty list."""
    found = defaultdict(list)
    for seq, name, score, box in db.execute(
        f"SELECT record, name, score, box FROM objects WHERE record IN {EACH} ORDER BY record, position", (each(seqs),)
    ):
        found[seq].append(Detection(name, score, tuple(json.loads(box))))
    return found


def examined(db: sqlite3.Connection, seqs: Iterable[int], detector: str) -> set[int]:
    found = db.execute(
        f"SELECT record FROM examinations WHERE record IN {EACH} AND detector = ?", (each(seqs), detector)
    )
    return {seq for (seq,) in found}


def count_unexamined(db: sqlite3.Connection, detector: str, condition: str = "1", *parameters: Any) -> int:
    pictures, done = db.execute(
        "SELECT (SELECT count(*) FROM records WHERE type = 'image'), count(*) FROM examinations WHERE detector = ?",
        (detector,),
    ).fetchone()
    if pictures == done:  # The usual case, and far quicker to tell.
        return 0
    query = f"SELECT count(*) FROM records WHERE {EXAMINABLE} AND {UNEXAMINED} AND {condition}"
    return int(db.execute(query, (detector, *parameters)).fetchone()[0])


def enqueue(db: sqlite3.Connection, detector: str, urgency: Urgency, condition: str, *parameters: Any) -> int:
    """Queues the unexamined pictures that pass the condition, so that the newest goes first, and says how many."""
    return db.execute(
        f"""INSERT INTO jobs (record, kind, urgency) SELECT seq, ?, ? FROM records
            WHERE {EXAMINABLE} AND {UNEXAMINED} AND {condition} ORDER BY source = 'camera', happened
            ON CONFLICT DO UPDATE SET urgency = excluded.urgency WHERE urgency < excluded.urgency""",
        (detector, urgency, detector, *parameters),
    ).rowcount


def enqueue_new(db: sqlite3.Connection, detector: str, job: jobs.Job, most_photos: int) -> None:
    """For the picture of a job that has just run, unless it came with a large library."""
    ingested, day = db.execute(
        "SELECT ingested, cast(stored / 86400 AS INTEGER) FROM records WHERE seq = ?", (job.record,)
    ).fetchone()
    if ingested:
        (that_day,) = db.execute(
            f"""SELECT count(*) FROM records NOT INDEXED WHERE seq BETWEEN ?1 - ?2 AND ?1 + ?2 AND {EXAMINABLE}
                AND ingested AND cast(stored / 86400 AS INTEGER) = ?3""",
            (job.record, 2 * most_photos, day),
        ).fetchone()
        if that_day > most_photos:
            return
    enqueue(db, detector, Urgency(job.urgency), "seq = ?", job.record)
    jobs.drop_older_glances(db, detector, MAX_WAITING_GLANCES)


def enqueue_old(db: sqlite3.Connection, detector: str, most_photos: int | None) -> int:
    """The camera's pictures, and ingested photographs unless there are more than `most_photos` of those."""
    waiting = count_unexamined(db, detector, "ingested")
    which = "1" if most_photos is None or waiting <= most_photos else "NOT ingested"
    has_frame = "(NOT ingested OR EXISTS (SELECT 1 FROM frames WHERE record = seq))"
    return enqueue(db, detector, Urgency.BACKLOG, f"{which} AND {has_frame}")


def enqueue_crops(db: sqlite3.Connection) -> None:
    """Has the newest pictures compared with the taught things, if there are any."""
    newest = """SELECT seq FROM records WHERE type = 'image' AND seq IN (SELECT record FROM examinations)
        AND EXISTS (SELECT 1 FROM examples) ORDER BY source = 'camera' DESC, happened DESC LIMIT ?"""
    for (seq,) in reversed(db.execute(newest, (RECHECKED_PICTURES,)).fetchall()):
        jobs.enqueue(db, seq, jobs.CROP, Urgency.BULK)


def example_key(db: sqlite3.Connection, seq: int, name: str) -> str:
    """What a merge knows it by."""
    return audit.key_of("example", name, db.execute("SELECT digits FROM records WHERE seq = ?", (seq,)).fetchone()[0])


def forget_examples(db: sqlite3.Connection, condition: str, *parameters: Any) -> int:
    """Says how many. A hash of each stays, so that an older backup does not bring it back."""
    gone = db.execute(f"DELETE FROM examples WHERE {condition} RETURNING record, name", parameters).fetchall()
    for seq, name in gone:
        audit.mark_forgotten(db, example_key(db, seq, name))
    return len(gone)
