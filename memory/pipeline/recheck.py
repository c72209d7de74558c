"""After an upgrade: which stored files this release would read better, and the job that reads each again."""

import sqlite3

from memory.readers.formats import format_of
from memory.record import RECORD_TYPES
from memory.store import extracted, jobs
from memory.store.jobs import LISTEN, OCR, PREVIEW, READ, Job, Urgency

# Release 0.1.0 kept these as markup, or misread a part: numbers, formulas, turned scans, a mailbox's later mails.
READ_BETTER = {
    "ics",
    "vcf",
    "vtt",
    "srt",
    "json",
    "jsonl",
    "ipynb",
    "rtf",
    "eml",
    "mbox",
    "pdf",
    "docx",
    "pptx",
    "xlsx",
}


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
    elif extension in READ_BETTER or not (describer or extracted.frames(db, seq)):
        kinds = [first_job]
    else:
        kinds = [OCR] if has_caption else []
    for kind in kinds:
        jobs.enqueue(db, seq, kind, Urgency.BACKLOG)
