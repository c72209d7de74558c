"""If the owner opts in, a model adds to what the rules found: one call for each conversation that has gone quiet.

The daemon makes the call itself, or hands the request to a laptop that has Claude Code.
"""

import logging
import sqlite3
from collections.abc import Callable
from datetime import datetime

from memory.conversations.events import WriterAnswer
from memory.conversations.summaries import model_exchange
from memory.conversations.summaries.rows import DerivedRows
from memory.models.remote import chat
from memory.settings import MemorySettings
from memory.store.database import Database, get_meta, set_meta
from workers.clock import Clock

QUIET_SECONDS, LOOK_AGAIN_SECONDS, AFTER_FAILURE_SECONDS = 600, 60, 900
# So that opting in does not send a whole imported history.
OLDEST_SECONDS = 7 * 86_400
log = logging.getLogger(__name__)


class ModelSummariser:
    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        rows: DerivedRows,
        clock: Clock,
        on_change: Callable[[], None],
    ) -> None:
        self._settings = settings.distil
        is_endpoint = self._settings.writer == "endpoint"
        self._tokens = model_exchange.room_in(self._settings.context_tokens) if is_endpoint else None
        self._zone = settings.zone
        self._database = database
        self._rows = rows
        self._clock = clock
        self._on_change = on_change
        self._error: str | None = None
        self._not_before = 0.0

    def step(self) -> float | None:
        """Has one conversation written by the daemon's own model, if it has one."""
        if self._settings.writer == "rules":
            return None
        if not (request := self.next_request()):
            return LOOK_AGAIN_SECONDS
        answer = {"ticket": request["ticket"]}
        try:
            answer["answer"] = chat.ask(self._settings, request["instructions"], request["material"])
        except chat.ChatFailed as error:
            answer["error"] = str(error)
        self.take(WriterAnswer.parse(answer))
        return 0

    def next_request(self) -> dict[str, str] | None:
        """What to ask a model. It is counted against the day's cap now, so that a crash cannot lift the cap."""
        if self._clock.uptime() < self._not_before:
            return None
        with self._database.read() as db:
            if not self._due(db):
                return None
        with self._database.write() as db:
            while due := self._due(db):
                db.execute("UPDATE conversations SET offered = revision WHERE id = ?", (due["id"],))
                if shown := model_exchange.unwritten_turns(db, due["id"], self._tokens):
                    set_meta(db, "model_calls", {self._today(): self._calls_today(db) + 1})
                    material = model_exchange.material(db, due, shown, self._zone, self._tokens)
                    ticket = f"{due['id']}:{due['revision']}"
                    return {"ticket": ticket, "instructions": model_exchange.INSTRUCTIONS, "material": material}
        return None

    def take(self, given: WriterAnswer) -> bool:
        """Whether it was kept. It is not if the conversation has gone on, or a turn was forgotten meanwhile."""
        if given.error:
            self._not_before = self._clock.uptime() + AFTER_FAILURE_SECONDS
            return self._fail(given.error)
        if not (writing := model_exchange.parse(given.answer)):
            return self._fail("its answer is not the JSON that was asked for; try a stronger model")
        self._error = None
        with self._database.write() as db:
            unchanged = "SELECT * FROM conversations WHERE id = ? AND revision = ? AND offered = revision"
            if talk := db.execute(unchanged, given.ticket.split(":")).fetchone():
                model_exchange.keep(db, self._rows, talk, writing, self._tokens)
        self._on_change()
        return bool(talk)

    def problems(self) -> list[str]:
        return [f"The model that writes summaries failed: {self._error}. The rules stand in."] if self._error else []

    def _fail(self, reason: str) -> bool:
        self._error = reason
        log.warning("%s", *self.problems())
        return False

    def _due(self, db: sqlite3.Connection) -> sqlite3.Row | None:
        now = self._clock.now()
        due: sqlite3.Row | None = db.execute(
            """SELECT * FROM conversations WHERE offered < revision AND summarised = revision
               AND (ended OR heard < ?) AND last_active > ? ORDER BY last_active DESC""",
            (now - QUIET_SECONDS, now - OLDEST_SECONDS),
        ).fetchone()
        return due if self._calls_today(db) < self._settings.daily_calls else None

    def _calls_today(self, db: sqlite3.Connection) -> int:
        return int(get_meta(db, "model_calls", {}).get(self._today(), 0))

    def _today(self) -> str:
        return datetime.fromtimestamp(self._clock.now(), self._zone).date().isoformat()
