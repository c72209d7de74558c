"""After an upgrade: which stored files this release would read better, and the job that reads each again."""

import sqlite3

from memory.readers.formats import format_of
from memory.record import RECORD_TYPES
from memory.store import extracted, jobs
from memory.store.jobs import LISTEN, OCR, PREVIEW, READ, Job, Urgency


def queue_reading(db: sqlite3.Connection, job: Job, extension: str, *, has_caption: bool) -> None:
    """Leaves alone a file whose text the owner gave. Its date stays too: see store/file_dates.py."""
    jobs.finish(db, job)
    seq, first_job = job.record, RECORD_TYPES[format_of(extension).type].first_job
    if not first_job or extracted.has_supplied_text(db, seq):
        return
    unfinished = db.execute(
        "SELECT kind, failed FROM jobs WHERE record = ? AND kind IN (?, ?, ?, ?)", (seq, PREVIEW, READ, OCR, LISTEN)
    ).fetchall()
    (describer,) = db.execute("SELECT describer FROM records WHERE seq = ?", (seq,)).fetchone()
    if unfinished:
        kinds = [kind for kind, failed in unfinished if failed]
    elif _is_read_better(extension) or not (describer or extracted.frames(db, seq)):
        kinds = [first_job]
    else:
        kinds = [OCR] if has_caption else []
    for kind in kinds:
        jobs.enqueue(db, seq, kind, Urgency.BACKLOG)


def _is_read_better(extension: str) -> bool:
    """Release 0.1.0 kept these as markup, or misread a part: numbers, formulas, turned scans, later mails."""
    row = format_of(extension)
    return row.type == "document" and row.reader != "documents.plain"
