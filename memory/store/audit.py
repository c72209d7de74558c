"""What was stored, changed and forgotten, and when. It holds no content and no file name."""

import hashlib
import sqlite3
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Any


def note(db: sqlite3.Connection, action: str, seq: int, now: float, fields: Iterable[str] = ()) -> None:
    db.execute(
        "INSERT INTO trail (at, action, memory, fields) "
        "SELECT ?, ?, type || '_' || digits, ? FROM records WHERE seq = ?",
        (now, action, ",".join(fields) or None, seq),
    )


def latest(db: sqlite3.Connection, memory_id: str | None, most: int, zone: tzinfo) -> list[dict[str, Any]]:
    rows = db.execute(
        "SELECT at, action, memory, fields FROM trail WHERE ?1 IS NULL OR memory = ?1 ORDER BY id DESC LIMIT ?2",
        (memory_id, most),
    )
    return [
        {
            "at": datetime.fromtimestamp(at, zone).isoformat(timespec="seconds"),
            "action": action,
            "id": memory,
            "fields": fields.split(",") if fields else [],
        }
        for at, action, memory, fields in rows
    ]


def mark_forgotten(db: sqlite3.Connection, key: str) -> None:
    """`key` is what an import would know it by: its `ref`, or its file's SHA-256. Only a hash of that is kept."""
    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (digest(key),))


def key_of(kind: str, *parts: str) -> str:
    """For what a merge would know it by: an id, a link, or a line of working memory. No `ref` holds this separator."""
    return "\0".join([kind, *parts])


def is_forgotten(db: sqlite3.Connection, key: str) -> bool:
    return db.execute("SELECT 1 FROM forgotten WHERE digest = ?", (digest(key),)).fetchone() is not None


def digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=16).digest()
