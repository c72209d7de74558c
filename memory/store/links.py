"""Typed links between memories, and the paths along them."""

import re
import sqlite3
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

from memory.errors import BadInput, NotFound, quoted
from memory.inputs import distinct_tags
from memory.record import Record
from memory.store import audit, heard, ids, rows, statements
from memory.store.database import Database

SUPERSEDES = "supersedes"
MAX_NEIGHBOURS = 100
_RELATION = re.compile(r"[^\W\d_]\w{0,39}")


class _Link(NamedTuple):
    origin: int
    relation: str
    target: int


@dataclass(frozen=True)
class Trace:
    """Links as (from id, relation, to id), and the records that they join, beginning with the one asked about."""

    links: list[tuple[str, str, str]]
    records: list[Record]

    def to_json(self) -> dict[str, Any]:
        return {
            "links": [{"from_id": origin, "relation": name, "to_id": target} for origin, name, target in self.links],
            "records": [record.to_json() for record in self.records],
        }


class Links:
    def __init__(self, database: Database, zone: tzinfo) -> None:
        self._database = database
        self._zone = zone

    def set(self, from_id: str, relation: str, to_id: str, *, present: bool = True) -> Trace:
        """Makes the link, or removes it."""
        with self._database.write() as db:
            link = _Link(ids.find(db, from_id), _relation(relation), ids.find(db, to_id))
            if link.origin == link.target:
                raise BadInput("a memory cannot be linked to itself")
            if present and link.relation == SUPERSEDES:
                supersede(db, link.origin, link.target)
                _inherit_kind(db, link)
                heard.require_no_authority(db, link.origin)
            elif present:
                db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", link)
            elif not db.execute("DELETE FROM links WHERE origin = ? AND relation = ? AND target = ?", link).rowcount:
                raise NotFound(f"There is no such link. `trace` shows those of {from_id}.")
            else:
                audit.mark_forgotten(db, link_key(db, *link))
                if link.relation == SUPERSEDES:  # It is no version of that file, so the next edit leaves it alone.
                    shared = "origin IN (SELECT origin FROM versions WHERE record = ?)"
                    db.execute(f"DELETE FROM versions WHERE record = ? AND {shared}", (link.target, link.origin))
            return self._trace(db, link.origin, [link])

    def trace(self, from_id: str, to_id: str | None = None) -> Trace:
        """The neighbours, or a shortest path, following links in either direction. With no path, no links."""
        with self._database.read() as db:
            start = ids.find(db, from_id)
            found = _path(db, start, ids.find(db, to_id)) if to_id else list(_touching(db, start))[:MAX_NEIGHBOURS]
            return self._trace(db, start, found)

    def _trace(self, db: sqlite3.Connection, start: int, links: list[_Link]) -> Trace:
        seqs = list(dict.fromkeys([start, *(seq for link in links for seq in (link.origin, link.target))]))
        records = dict(zip(seqs, rows.load(db, seqs, self._zone), strict=True))
        named = [(records[link.origin].id, link.relation, records[link.target].id) for link in links]
        return Trace(named, list(records.values()))


def supersede(db: sqlite3.Connection, new: int, old: int) -> None:
    """The new record inherits a pin, since a replaced one leaves the briefing."""
    db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (new, SUPERSEDES, old))
    db.execute("UPDATE records SET pinned = 1 WHERE seq = ? AND (SELECT pinned FROM records WHERE seq = ?)", (new, old))


def add_unless_removed(db: sqlite3.Connection, origin: int, relation: str, target: int) -> bool:
    """For an import, which must not bring back a link that the owner removed. Whether it is new."""
    link = _Link(origin, _relation(relation), target)
    if origin == target or audit.is_forgotten(db, link_key(db, *link)):
        return False
    return bool(db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", link).rowcount)


def _inherit_kind(db: sqlite3.Connection, link: _Link) -> None:
    plain_note = "UPDATE records SET statement = ? WHERE seq = ? AND type = 'note' AND statement IS NULL"
    if (kind := statements.kind_to_inherit(db, [link.target])) and db.execute(plain_note, (kind, link.origin)).rowcount:
        rows.set_tags(db, link.origin, distinct_tags([kind, *rows.load(db, [link.origin], UTC)[0].tags]))


def successors(db: sqlite3.Connection, seq: int) -> list[int]:
    """What directly replaces this record, the latest first."""
    found = db.execute(
        "SELECT origin FROM links JOIN records ON seq = origin WHERE target = ? AND relation = ? "
        "ORDER BY happened DESC",
        (seq, SUPERSEDES),
    )
    return [origin for (origin,) in found]


def link_key(db: sqlite3.Connection, origin: int, relation: str, target: int) -> str:
    """The same in every memory that holds both records."""
    ends = (db.execute("SELECT digits FROM records WHERE seq = ?", (seq,)).fetchone() for seq in (origin, target))
    return audit.key_of("link", relation, *(end[0] if end else "" for end in ends))


def _relation(text: str) -> str:
    name = re.sub(r"[ -]", "_", text.strip().lower())
    if not _RELATION.fullmatch(name):
        raise BadInput(f"the relation {quoted(text)} should be a word of at most 40 characters, such as led_to")
    return name


def _touching(db: sqlite3.Connection, seq: int) -> Iterator[_Link]:
    for row in db.execute("SELECT origin, relation, target FROM links WHERE origin = ?1 OR target = ?1", (seq,)):
        yield _Link(*row)


def _path(db: sqlite3.Connection, start: int, goal: int) -> list[_Link]:
    came_by: dict[int, tuple[int, _Link] | None] = {start: None}
    frontier = deque([start])
    while frontier and goal not in came_by:
        here = frontier.popleft()
        for link in _touching(db, here):
            if (there := link.target if link.origin == here else link.origin) not in came_by:
                came_by[there] = (here, link)
                frontier.append(there)
    path: list[_Link] = []
    while step := came_by.get(goal):
        goal = step[0]
        path.append(step[1])
    return path[::-1]
