"""Standing statements: the decisions, rules and open tasks that nothing has replaced."""

import sqlite3
from collections.abc import Sequence

from memory.store.database import EACH, each

# A condition on `records`.
NOT_REPLACED = "NOT EXISTS (SELECT 1 FROM links WHERE target = seq AND relation = 'supersedes')"


def current(db: sqlite3.Connection, kind: str, project: str | None) -> list[int]:
    """The latest first: those of the project and those that hold everywhere. With no project, all."""
    found = db.execute(
        f"""SELECT seq FROM records INDEXED BY records_by_statement WHERE statement = ?1 AND NOT done
            AND (?2 IS NULL OR project IS NULL OR project IN (?2, 'global')) AND {NOT_REPLACED}
            ORDER BY happened DESC, seq DESC""",
        (kind, project),
    )
    return [seq for (seq,) in found]


def kind_to_inherit(db: sqlite3.Connection, replaced: Sequence[int]) -> str | None:
    """What replaces a decision or a rule is one too, or the briefing would lose both."""
    found = f"SELECT statement FROM records WHERE seq IN {EACH} AND statement IN ('decision', 'rule')"
    row = db.execute(found, (each(replaced),)).fetchone()
    return str(row[0]) if row else None
