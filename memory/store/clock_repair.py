"""Keeps stored times right on a machine that boots with the wrong time and learns the true one later.

The wall clock minus the uptime is constant until the clock jumps. Rows stamped while the clock was untrusted move
with the jump. If the clock had been trusted there is no telling which side was right, so they are only marked.
"""

import logging
import secrets
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass

from memory.errors import StorageFull
from memory.store.database import Database, get_meta, set_meta
from workers.clock import Clock

JUMP_SECONDS = 120
log = logging.getLogger(__name__)


@dataclass
class Span:
    """A stretch without a jump, and the rows that came before it."""

    boot: str
    offset: float
    trusted: bool
    last_record: int
    last_reading: int
    # Delays up to this record were set before a boot with the wrong time, so they are right and must not move.
    last_fixed_delay: int = 0


class ClockRepair:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.clock = clock
        self._database = database
        self._boot = clock.boot() or secrets.token_hex(8)

    def stamp(self, db: sqlite3.Connection) -> tuple[float, bool]:
        """The time for a new row and whether it can be trusted, after correcting earlier rows if need be."""
        now, trusted = self.clock.now(), self.clock.is_trusted()
        offset = now - self.clock.uptime()
        span = self._span(db)
        if span and self._is_unchanged(span, offset, trusted):
            return now, trusted
        if span:
            self._repair(db, span, offset - span.offset, trusted)
        if span and not span.trusted and not trusted:
            span.offset = offset
        else:
            last = db.execute("SELECT (SELECT max(seq) FROM records), (SELECT max(id) FROM readings)").fetchone()
            fixed = 0 if trusted or span else last[0] or 0
            span = Span(self._boot, offset, trusted, last[0] or 0, last[1] or 0, fixed)
        set_meta(db, "clock_span", asdict(span))
        return now, trusted

    def check(self) -> None:
        """Notices a jump while nothing is being stored."""
        with self._database.read() as db:
            span = self._span(db)
        if span and not self._is_unchanged(span, self.clock.now() - self.clock.uptime(), self.clock.is_trusted()):
            with suppress(StorageFull), self._database.write() as db:  # The next check tries again.
                self.stamp(db)

    def _span(self, db: sqlite3.Connection) -> Span | None:
        saved = get_meta(db, "clock_span")
        return Span(**saved) if saved and saved["boot"] == self._boot else None

    @staticmethod
    def _is_unchanged(span: Span, offset: float, trusted: bool) -> bool:
        return abs(offset - span.offset) < JUMP_SECONDS and span.trusted == trusted

    @staticmethod
    def _repair(db: sqlite3.Connection, span: Span, jump: float, trusted: bool) -> None:
        db.execute("UPDATE reminders SET due = due + ? WHERE is_a_delay AND record > ?", (jump, span.last_fixed_delay))
        # A record whose two times are equal got its timestamp from this clock, not from its caller.
        if not span.trusted:
            db.execute(
                """UPDATE records SET stored = stored + :jump, happened = happened + :jump * (happened = stored),
                   time_uncertain = time_uncertain AND NOT :trusted WHERE seq > :after""",
                {"jump": jump, "trusted": trusted, "after": span.last_record},
            )
            db.execute("UPDATE readings SET happened = happened + ? WHERE id > ?", (jump, span.last_reading))
            log.info("The clock moved by %+.0f s; what was stored before that has been corrected.", jump)
        elif abs(jump) >= JUMP_SECONDS:
            db.execute("UPDATE records SET time_uncertain = 1 WHERE seq > ? AND happened = stored", (span.last_record,))
            log.warning("The clock jumped by %+.0f s; what was stored before that is marked as uncertain.", jump)
