"""Which collections on a Chroma server are this data folder's, and how they are recognised.

Their names hold a random owner. A copy of the folder has the same owner, but gives the same ids to other vectors.
So before each write a collection gets a new stamp: a write count and a random part. A count lower than the database's
means that the collection is out of date. Any other unknown stamp means that a copy has written to it.
"""

import secrets
import socket
import sqlite3
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from memory.store.database import get_meta, set_meta

STAMPS_KEPT = 8


@dataclass
class CollectionOwnership:
    owner: str = field(default_factory=lambda: secrets.token_hex(8))
    address: str = ""
    inode: int = 0
    location: str = ""
    write_counts: dict[str, int] = field(default_factory=dict)
    # By model. There are several while it is not known whether a write arrived.
    stamps: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, db: sqlite3.Connection) -> Self:
        stored = get_meta(db, "chroma_claim", {})
        return cls(write_counts=stored.pop("turns", {}), **stored)

    def save(self, db: sqlite3.Connection) -> None:
        stored = asdict(self)
        set_meta(db, "chroma_claim", {"turns": stored.pop("write_counts"), **stored})

    def name(self, model: str) -> str:
        return f"engram-{self.owner}-{model}"

    def detect_copy(self, database: Path) -> bool:
        """Notes where the database is, and says whether it is a copy: both another file and in another place."""
        inode, location = database.stat().st_ino, f"{socket.gethostname()}:{database.resolve()}"
        is_a_copy = bool(self.location) and inode != self.inode and location != self.location
        self.inode, self.location = inode, location
        return is_a_copy

    def abandon(self) -> None:
        """Takes a new owner name, leaving the old collections to the other copy."""
        self.owner, self.write_counts, self.stamps = secrets.token_hex(8), {}, {}

    def next_stamp(self, model: str, present: str | None) -> str:
        self.write_counts[model] = self.write_counts.get(model, 0) + 1
        stamp = f"{self.write_counts[model]}-{secrets.token_hex(8)}"
        possible = [*self.stamps.get(model, [])[-STAMPS_KEPT:], *([present] if present else []), stamp]
        self.stamps[model] = list(dict.fromkeys(possible))
        return stamp

    def is_outdated(self, model: str, stamp: str) -> bool:
        count = stamp.partition("-")[0]
        return count.isdecimal() and len(count) < 20 and int(count) < self.write_counts.get(model, 0)


def outdate(db: sqlite3.Connection) -> None:
    """Marks every collection as out of date, so that each is deleted when its server is next opened."""
    owned = CollectionOwnership.load(db)
    if owned.stamps:
        owned.write_counts |= {model: owned.write_counts[model] + 1 for model in owned.stamps}
        owned.stamps = {}
        owned.save(db)
