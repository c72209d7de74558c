"""What the two audit trails say: what was erased here, and which side has corrected which field."""

import sqlite3
from collections import defaultdict

from memory.store import audit

Changes = dict[str, dict[float, str | None]]


class AuditComparison:
    def __init__(self, theirs: sqlite3.Connection, ours: sqlite3.Connection) -> None:
        self._their_changes: Changes = defaultdict(dict)
        self._our_changes: Changes = defaultdict(dict)
        self._erased: set[str] = set()
        self._read_up_to = 0
        for at, memory, fields in theirs.execute("SELECT at, memory, fields FROM trail WHERE action = 'changed'"):
            self._their_changes[memory][at] = fields
        storings = "SELECT at, memory FROM trail WHERE action = 'stored'"
        known = {hash(tuple(entry)) for entry in ours.execute(storings)}
        self._met = {hash(entry[1]) for entry in theirs.execute(storings) if hash(tuple(entry)) in known}
        self.catch_up(ours)

    def catch_up(self, ours: sqlite3.Connection) -> None:
        """The owner may go on correcting and forgetting during a merge."""
        later = "SELECT at, action, memory, fields FROM trail WHERE id > ? AND action != 'stored'"
        for at, action, memory, fields in ours.execute(later, (self._read_up_to,)):
            if action == "changed":
                self._our_changes[memory][at] = fields
            else:
                self._erased.add(memory)
        self._read_up_to = ours.execute("SELECT coalesce(max(id), 0) FROM trail").fetchone()[0]

    def was_erased(self, ours: sqlite3.Connection, record: sqlite3.Row, ref: str | None) -> bool:
        keys = filter(None, (ref, record["ingested"] and record["asset"], audit.key_of("id", bare_id(record))))
        return bare_id(record) in self._erased or any(audit.is_forgotten(ours, key) for key in keys)

    def was_merged(self, record: sqlite3.Row) -> bool:
        return hash(bare_id(record)) in self._met

    def news(self, record: sqlite3.Row) -> tuple[dict[str, float], dict[str, float]]:
        """The fields that they have changed and we have not heard of, with the last time; then the reverse."""
        theirs, ours = (changes.get(bare_id(record), {}) for changes in (self._their_changes, self._our_changes))
        return _fields(theirs, ours), _fields(ours, theirs)


def bare_id(record: sqlite3.Row) -> str:
    return f"{record['type']}_{record['digits']}"


def _fields(changes: dict[float, str | None], shared: dict[float, str | None]) -> dict[str, float]:
    # A change with no field is one that made generated words the owner's own.
    return {
        field: at
        for at in sorted(changes.keys() - shared.keys())
        for field in (changes[at] or "description,tags").split(",")
    }
