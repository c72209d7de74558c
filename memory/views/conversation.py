"""One conversation as it was held: its messages, files and observations in order, a page at a time."""

import sqlite3
from datetime import tzinfo
from typing import Any

from pydantic import Field

from memory.errors import NotFound, quoted
from memory.inputs import MAX_TEXT_CHARACTERS, Label, StrictInput
from memory.search.query import MAX_LIMIT
from memory.store import rows

_OF_SESSION = "FROM records INDEXED BY records_by_session WHERE session = ?"
# What Claude Code wrote when it compacted is a summary too, but has its place among the messages.
_IS_ITS_SUMMARY = "(type = 'summary' AND json_extract(details, '$.writer') IS NOT NULL)"


class ConversationPage(StrictInput):
    session: Label
    start: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=200, ge=1, le=MAX_LIMIT)


def read(db: sqlite3.Connection, page: ConversationPage, zone: tzinfo) -> dict[str, Any]:
    """It has a summary for each project that it touched. `next` is the `start` of the next page, if there is one."""
    total, messages = db.execute(f"SELECT count(*), sum(type = 'message') {_OF_SESSION}", (page.session,)).fetchone()
    if not total:
        raise NotFound(f"There is no conversation {quoted(page.session)}.")
    summaries = [seq for (seq,) in db.execute(f"SELECT seq {_OF_SESSION} AND {_IS_ITS_SUMMARY}", (page.session,))]
    in_order = db.execute(
        f"""SELECT seq, length(description) {_OF_SESSION} AND NOT {_IS_ITS_SUMMARY}
            ORDER BY happened, type != 'message', seq LIMIT ? OFFSET ?""",
        (page.session, page.limit, page.start),
    )
    seqs, characters = [], 0
    for seq, length in in_order.fetchall():
        if characters < MAX_TEXT_CHARACTERS:
            seqs.append(seq)
            characters += length
    title = db.execute("SELECT max(title) FROM conversations WHERE session = ?", (page.session,)).fetchone()[0]
    return {
        "title": title,
        "messages": messages,
        "summaries": [record.to_json() for record in rows.load(db, summaries, zone)],
        "results": [record.to_json() | {"extracted_text": None} for record in rows.load(db, seqs, zone)],
        "next": end if (end := page.start + len(seqs)) < total - len(summaries) else None,
    }
