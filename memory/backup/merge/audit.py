"""Compares the two audit logs: what was erased locally, and which side has corrected which field."""

import sqlite3
from collections import defaultdict

from memory.store import audit

Changes = dict[str, dict[float, str | None]]


class AuditComparison:
    def __init__(self, source: sqlite3.Connection, local: sqlite3.Connection) -> None:
        self._source_changes: Changes = defaultdict(dict)
        self._local_changes: Changes = defaultdict(dict)
        self._erased: set[str] = set()
        self._read_up_to = 0
        for at, memory, fields in source.execute("SELECT at, memory, fields FROM trail WHERE action = 'changed'"):
            self._source_changes[memory][at] = fields
        storings = "SELECT at, memory FROM trail WHERE action = 'stored'"
        known = {hash(tuple(entry)) for entry in local.execute(storings)}
        self._merged_before = {hash(entry[1]) for entry in source.execute(storings) if hash(tuple(entry)) in known}
        self.catch_up(local)

    def catch_up(self, local: sqlite3.Connection) -> None:
        """The owner may go on correcting and forgetting during a merge."""
        later = "SELECT at, action, memory, fields FROM trail WHERE id > ? AND action != 'stored'"
        for at, action, memory, fields in local.execute(later, (self._read_up_to,)):
            if action == "changed":
                self._local_changes[memory][at] = fields
            else:
                self._erased.add(memory)
        self._read_up_to = local.execute("SELECT coalesce(max(id), 0) FROM trail").fetchone()[0]

    def was_erased(self, local: sqlite3.Connection, record: sqlite3.Row, ref: str | None) -> bool:
        keys = filter(None, (ref, record["ingested"] and record["asset"], audit.key_of("id", bare_id(record))))
        return bare_id(record) in self._erased or any(audit.is_forgotten(local, key) for key in keys)

    def was_merged(self, record: sqlite3.Row) -> bool:
        return hash(bare_id(record)) in self._merged_before

    def new_changes(self, record: sqlite3.Row) -> tuple[dict[str, float], dict[str, float]]:
        """The fields changed only in the source, then those changed only locally, each with its last time."""
        source, local = (changes.get(bare_id(record), {}) for changes in (self._source_changes, self._local_changes))
        return _fields(source, local), _fields(local, source)


def bare_id(record: sqlite3.Row) -> str:
    return f"{record['type']}_{record['digits']}"


def _fields(changes: dict[float, str | None], shared: dict[float, str | None]) -> dict[str, float]:
    # A change with no field is the owner accepting a generated description and tags.
    return {
        field: at
        for at in sorted(changes.keys() - shared.keys())
        for field in (changes[at] or "description,tags").split(",")
    }
