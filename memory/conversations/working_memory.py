"""Working memory: a page of Markdown for each project, and one for them all."""

import sqlite3
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StringConstraints

from memory.conversations.projects import GLOBAL
from memory.errors import BadInput, TooLarge
from memory.inputs import Label, StrictInput, Text
from memory.store import audit
from memory.store.database import Database, request_scrub
from workers.clock import Clock

MAX_CHARACTERS = 30_000


class WorkingMemoryEdit(StrictInput):
    project: Label | None = Field(default=None, description='By default the present one; "global" is for all')
    append: Text | None = None
    replace: Text | None = Field(default=None, description="The whole new text; read it first")
    status: Annotated[str, StringConstraints(max_length=200)] | None = Field(
        default=None, description='The project\'s, such as "paused" or "blocked on review"'
    )


@dataclass(frozen=True)
class WorkingMemory:
    project: str
    text: str = ""
    status: str | None = None


class WorkingMemories:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def apply(self, jotting: WorkingMemoryEdit, base: str | None = None) -> WorkingMemory:
        """Makes the change, if it names one. `base` is the text that a replacement was edited from."""
        project = (jotting.project or "").strip() or GLOBAL
        project = GLOBAL if project.lower() == GLOBAL else project
        if jotting.append is not None and jotting.replace is not None:
            raise BadInput("give append or replace, not both")
        if jotting.status is not None and project == GLOBAL:
            raise BadInput("a status belongs to a project; name one")
        if jotting.append is None and jotting.replace is None and jotting.status is None:
            with self._database.read() as db:
                return read(db, project)
        with self._database.write() as db:
            before = read(db, project)
            text = _joined(before.text, jotting.append or "")
            if jotting.replace is not None:
                text = _joined(jotting.replace, _appended_since(base, before.text))
            if len(text) > MAX_CHARACTERS:
                raise TooLarge(
                    f"a scratchpad holds {MAX_CHARACTERS:,} characters and this would make {len(text):,}; "
                    "replace it with a shorter text, and remember the rest as notes"
                )
            status = before.status if jotting.status is None else " ".join(jotting.status.split()) or None
            db.execute("REPLACE INTO scratchpads VALUES (?, ?, ?, ?)", (project, text, status, self._clock.now()))
            _forget_removed(db, before, WorkingMemory(project, text, status))
        return WorkingMemory(project, text, status)


def read(db: sqlite3.Connection, project: str) -> WorkingMemory:
    row = db.execute("SELECT text, status FROM scratchpads WHERE project = ?", (project,)).fetchone()
    return WorkingMemory(project, *(row or ()))


def erase(db: sqlite3.Connection, project: str) -> None:
    _forget_removed(db, read(db, project), WorkingMemory(project))
    db.execute("DELETE FROM scratchpads WHERE project = ?", (project,))


def _forget_removed(db: sqlite3.Connection, before: WorkingMemory, after: WorkingMemory) -> None:
    """What the owner takes out may be a secret, so it leaves the files, and a merge does not bring it back."""
    removed = [("line", line) for line in set(before.text.splitlines()) - set(after.text.splitlines()) if line.strip()]
    if before.status and before.status != after.status:
        removed.append(("status", before.status))
    for kind, text in removed:
        audit.mark_forgotten(db, audit.key_of(kind, before.project, text))
    if removed:
        request_scrub(db)


def _appended_since(base: str | None, present: str) -> str:
    if base is None:
        return ""
    if not present.startswith(base):
        raise BadInput("the scratchpad was rewritten meanwhile; read it again")
    return present[len(base) :]


def _joined(*parts: str) -> str:
    return "\n".join(part.strip("\n").rstrip() for part in parts if part.strip())
