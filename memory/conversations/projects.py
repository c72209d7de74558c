"""Projects: one short, lasting name for each repository or folder, and what is known of each."""

import itertools
import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from memory.conversations.events import Project
from memory.errors import NotFound, quoted
from memory.store.database import Database

GLOBAL = "global"
MAX_NAME = 100
DEFAULT_STATUS = "active"
MAX_CONVERSATIONS = 200

# A project exists once anything names it: a conversation, a scratchpad or a record.
_LISTING = """
WITH activity (name, at) AS (
    SELECT project, max(happened) FROM records WHERE project IS NOT NULL GROUP BY project
    UNION ALL SELECT project, last_active FROM conversations
    UNION ALL SELECT project, changed FROM scratchpads
        WHERE project != 'global' AND project NOT IN (SELECT project FROM conversations)
)
SELECT name, max(at) AS last_active, (SELECT key FROM projects WHERE projects.name = activity.name) AS key,
    (SELECT status FROM scratchpads WHERE project = name) AS status,
    (SELECT count(DISTINCT session) FROM records WHERE project = name AND type = 'message') AS conversations
FROM activity WHERE ?1 IS NULL OR name = ?1 GROUP BY name ORDER BY last_active DESC"""


class Projects:
    def __init__(self, database: Database, zone: tzinfo) -> None:
        self._database = database
        self._zone = zone

    def resolve(self, project: Project) -> str:
        """Its name, which it is given now if it has none."""
        with self._database.read() as db:
            if name := _known(db, project):
                return name
        with self._database.write() as db:
            return register(db, project)

    def is_in_use(self, name: str) -> bool:
        with self._database.read() as db:
            named = "SELECT 1 FROM records WHERE project = ?1 UNION ALL SELECT 1 FROM scratchpads WHERE project = ?1"
            return db.execute(named, (name,)).fetchone() is not None

    def all(self) -> list[dict[str, Any]]:
        """The last active first."""
        with self._database.read() as db:
            return [self._entry(row) for row in db.execute(_LISTING, (None,))]

    def one(self, name: str) -> dict[str, Any]:
        """With its latest conversations."""
        with self._database.read() as db:
            if not (row := db.execute(_LISTING, (name,)).fetchone()):
                raise NotFound(f"There is no project {quoted(name)}. `engram projects` lists them.")
            talks = db.execute(
                """SELECT session, min(happened), max(happened), count(*) FROM records
                   WHERE project = ? AND type = 'message' AND session IS NOT NULL
                   GROUP BY session ORDER BY max(happened) DESC LIMIT ?""",
                (name, MAX_CONVERSATIONS),
            ).fetchall()
            return self._entry(row) | {"latest": [self._conversation(db, name, *talk) for talk in talks]}

    def _conversation(
        self, db: sqlite3.Connection, project: str, session: str, first: float, last: float, messages: int
    ) -> dict[str, Any]:
        summary = db.execute(
            """SELECT id, description, json_extract(details, '$.substantial') IS NOT FALSE AS substantial
               FROM records INDEXED BY records_by_session WHERE session = ? AND project = ?
               AND type = 'summary' AND json_extract(details, '$.writer') IS NOT NULL""",
            (session, project),
        ).fetchone()
        return {
            "session": session,
            "started": self._time(first),
            "last_active": self._time(last),
            "messages": messages,
            "summary_id": summary and summary["id"],
            "summary": summary and summary["description"],
            "substantial": bool(summary and summary["substantial"]),
        }

    def _entry(self, row: sqlite3.Row) -> dict[str, Any]:
        return dict(row) | {"status": row["status"] or DEFAULT_STATUS, "last_active": self._time(row["last_active"])}

    def _time(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self._zone).isoformat(timespec="seconds")


def name_of(db: sqlite3.Connection, project: Project) -> str:
    """The name that it has, or would be given."""
    taken = "SELECT 1 FROM projects WHERE name = ?"
    return _known(db, project) or next(
        name for name in _names(project) if name.lower() != GLOBAL and not db.execute(taken, (name,)).fetchone()
    )


def register(db: sqlite3.Connection, project: Project) -> str:
    name = name_of(db, project)
    db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", (project.key, name))
    return name


def _known(db: sqlite3.Connection, project: Project) -> str | None:
    row = db.execute("SELECT name FROM projects WHERE key = ?", (project.key,)).fetchone()
    return str(row[0]) if row else None


def _names(project: Project) -> Iterator[str]:
    """`api`, `b/api`, `example.org/b/api`, and then `api-2`."""
    parts = [" ".join(part.split()) for part in re.split(r"[/\\:]+", project.key) if part.strip()]
    name = (" ".join(project.name.split()) or "".join(parts[-1:]) or "root")[:MAX_NAME]
    yield name
    for start in reversed(range(len(parts) - 1)):
        if len(longer := "/".join([*parts[start:-1], name])) <= MAX_NAME:
            yield longer
    yield from (f"{name}-{number}" for number in itertools.count(2))
