"""Which collections on a Chroma server are this data folder's, and how it knows them again.

Their names hold a random owner. That is not enough, since a copy of the folder knows it too and goes on to give the
same ids to other vectors. So a collection gets a new stamp, a turn and a random part, before each write. With an
earlier turn than the database knows it is out of date; with any other unknown stamp, a copy has written to it.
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
    turns: dict[str, int] = field(default_factory=dict)
    # By model. There are several while it is not known whether a write arrived.
    stamps: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, db: sqlite3.Connection) -> Self:
        return cls(**get_meta(db, "chroma_claim", {}))

    def save(self, db: sqlite3.Connection) -> None:
        set_meta(db, "chroma_claim", asdict(self))

    def name(self, model: str) -> str:
        return f"engram-{self.owner}-{model}"

    def settle_in(self, database: Path) -> bool:
        """Notes where the database is, and says whether it is a copy: both another file and in another place."""
        inode, location = database.stat().st_ino, f"{socket.gethostname()}:{database.resolve()}"
        is_a_copy = bool(self.location) and inode != self.inode and location != self.location
        self.inode, self.location = inode, location
        return is_a_copy

    def leave(self) -> None:
        """Gives the collections up to whoever else uses them."""
        self.owner, self.turns, self.stamps = secrets.token_hex(8), {}, {}

    def next_stamp(self, model: str, present: str | None) -> str:
        self.turns[model] = self.turns.get(model, 0) + 1
        stamp = f"{self.turns[model]}-{secrets.token_hex(8)}"
        possible = [*self.stamps.get(model, [])[-STAMPS_KEPT:], *([present] if present else []), stamp]
        self.stamps[model] = list(dict.fromkeys(possible))
        return stamp

    def is_current(self, model: str, stamp: str) -> bool:
        return stamp in self.stamps.get(model, [])

    def is_outdated(self, model: str, stamp: str) -> bool:
        turn = stamp.partition("-")[0]
        return turn.isdecimal() and len(turn) < 20 and int(turn) < self.turns.get(model, 0)


def outdate(db: sqlite3.Connection) -> None:
    """From now on all that was sent is out of date, and is deleted wherever it is met."""
    claim = CollectionOwnership.load(db)
    if claim.stamps:
        claim.turns |= {model: claim.turns[model] + 1 for model in claim.stamps}
        claim.stamps = {}
        claim.save(db)
