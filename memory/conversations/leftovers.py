"""What a project, a conversation or a period holds that is no record, and that goes when it is forgotten whole."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory.conversations import turns, working_memory
from memory.conversations.projects import GLOBAL
from memory.store import audit
from memory.store.database import request_scrub

# Turns with the column names of `records`, so that a condition on records applies to them.
_TURNS = """(SELECT turns.id, project, session, at AS happened, at AS stored
             FROM turns JOIN conversations ON conversations.id = conversation) AS turn"""
_NO_MESSAGE = "NOT EXISTS (SELECT 1 FROM turn_records WHERE turn = turn.id AND role != 'observation')"


@dataclass(frozen=True)
class Leftovers:
    """`condition` is on project, session and time alone. `project` is given if all of it is forgotten."""

    db: sqlite3.Connection
    condition: str
    parameters: Sequence[Any]
    project: str | None

    def named(self) -> list[str]:
        """For the owner, who is asked before they go."""
        count = len(self._turns_without_a_message())
        found = [f"the tool calls of {count:,} turn{'s' * (count > 1)} with no message"] if count else []
        if self.project and self.project != GLOBAL:
            page = working_memory.read(self.db, self.project)
            found += ["the project's working memory"] if page.text or page.status else []
        return found

    def erase_tool_calls(self) -> None:
        """Before the records go, so that no summary is made again from these."""
        for turn in self._turns_without_a_message():
            turns.mark_erased(self.db, turn)
            turns.revise(self.db, turn)
            request_scrub(self.db)

    def erase_project(self) -> None:
        """After its records have gone. A turn stays while one of its records is in another project."""
        if not self.project:
            return
        db, name = self.db, (self.project,)
        if self.project != GLOBAL:
            working_memory.erase(db, self.project)
        empty = f"""SELECT id FROM {_TURNS} WHERE project = ?
                    AND NOT EXISTS (SELECT 1 FROM turn_records WHERE turn = turn.id)"""
        for (turn,) in db.execute(empty, name).fetchall():
            turns.delete(db, turn)
        unused = "DELETE FROM conversations WHERE project = ? AND id NOT IN (SELECT conversation FROM turns)"
        for (session,) in db.execute(f"{unused} RETURNING session", name).fetchall():
            audit.mark_forgotten(db, audit.key_of("session", session))  # Another program may have a copy of it.
        db.execute("DELETE FROM projects WHERE name = ? AND name NOT IN (SELECT project FROM conversations)", name)
        request_scrub(db)

    def _turns_without_a_message(self) -> list[int]:
        found = self.db.execute(
            f"""SELECT id FROM {_TURNS} WHERE {self.condition} AND {_NO_MESSAGE}
                AND EXISTS (SELECT 1 FROM tool_calls WHERE turn = turn.id)""",
            self.parameters,
        )
        return [turn for (turn,) in found]
