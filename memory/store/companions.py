"""Rows that are stored in one transaction with their record, so that no crash leaves the one without the other."""

import sqlite3
from collections.abc import Callable, Iterable

Companion = Callable[[sqlite3.Connection, int], object]


def reminder(kind: str, rule: str, due: float | None, *, is_a_delay: bool) -> Companion:
    return lambda db, seq: db.execute(
        "INSERT INTO reminders (record, kind, rule, due, is_a_delay) VALUES (?, ?, ?, ?, ?)",
        (seq, kind, rule, due, is_a_delay),
    )


def delivery(ways: Iterable[str]) -> Companion:
    return lambda db, seq: db.executemany(
        "INSERT OR IGNORE INTO deliveries (way, record) VALUES (?, ?)", [(way, seq) for way in ways]
    )
