"""What the two audit trails say: what was erased here, and whose corrections are the later ones."""

import sqlite3
from collections import defaultdict

from memory.store import trail


class History:
    def __init__(self, theirs: sqlite3.Connection, ours: sqlite3.Connection) -> None:
        self._their_changes: dict[str, set[float]] = defaultdict(set)
        self._our_changes: dict[str, set[float]] = defaultdict(set)
        self._erased: set[str] = set()
        self._read_up_to = 0
        for at, memory in theirs.execute("SELECT at, memory FROM trail WHERE action = 'changed'"):
            self._their_changes[memory].add(at)
        self.catch_up(ours)

    def catch_up(self, ours: sqlite3.Connection) -> None:
        """The owner may go on correcting and forgetting during a merge."""
        later = "SELECT id, at, action, memory FROM trail WHERE id > ? AND action != 'stored' ORDER BY id"
        for _, at, action, memory in ours.execute(later, (self._read_up_to,)):
            if action == "changed":
                self._our_changes[memory].add(at)
            else:
                self._erased.add(memory)
        self._read_up_to = ours.execute("SELECT coalesce(max(id), 0) FROM trail").fetchone()[0]

    def was_erased(self, ours: sqlite3.Connection, record: sqlite3.Row, ref: str | None) -> bool:
        keys = filter(None, (ref, record["ingested"] and record["asset"]))
        return bare_id(record) in self._erased or any(trail.is_forgotten(ours, key) for key in keys)

    def has_news(self, record: sqlite3.Row) -> bool:
        return bool(self._their_changes.get(bare_id(record), set()) - self._our_changes.get(bare_id(record), set()))

    def is_only_theirs_changed(self, record: sqlite3.Row) -> bool:
        return self._our_changes.get(bare_id(record), set()) < self._their_changes.get(bare_id(record), set())


def bare_id(record: sqlite3.Row) -> str:
    return f"{record['type']}_{record['digits']}"
