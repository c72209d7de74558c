"""What the memory holds, counted for `status`."""

import sqlite3
from typing import Any

from memory.store import jobs


def counts(db: sqlite3.Connection) -> dict[str, Any]:
    projects = db.execute("SELECT project, count(*) FROM records WHERE project IS NOT NULL GROUP BY project")
    return {
        "counts": dict(map(tuple, db.execute("SELECT type, count(*) FROM records GROUP BY type"))),
        "projects": dict(map(tuple, projects)),
        "readings": db.execute("SELECT count(*) FROM readings").fetchone()[0],
        "pending": jobs.count(db, failed=False),
        "failed": jobs.count(db, failed=True),
    }
