"""Conversations as one object: events go in; start contexts and recollections come out."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from memory.base.tasks import Task
from memory.conversations import projects, turns
from memory.conversations.context import briefing, dated_notes
from memory.conversations.context.recall import Recaller
from memory.conversations.event_store import EventStore
from memory.conversations.events import Event, RecallRequest, StartRequest
from memory.conversations.imports import Imports
from memory.conversations.summaries.by_model import ModelSummariser
from memory.conversations.summaries.updater import SummaryUpdater
from memory.conversations.working_memory import WorkingMemories
from memory.errors import BadInput, StorageFull, TooLarge
from memory.inputs import STATEMENT_KINDS
from memory.record import LOCAL_TIME, Record
from memory.search.hits import later_hits
from memory.search.later import LaterStatements
from memory.search.query import Hit
from memory.settings import MemorySettings
from memory.store import already_shown, rows, statements
from memory.store.assets import Assets
from memory.store.database import Database, get_meta
from memory.store.jobs import Urgency
from memory.store.records import FRESH_BATCH, MAX_BATCH, Records
from memory.times import Period
from workers.clock import Clock

# A conversation is distilled when a turn is answered, or else after this long without an event.
QUIET_SECONDS = 30
TURNS_AT_ONCE, CONVERSATIONS_AT_A_START = 20, 3
TOOL_CALLS_KEPT = 20_000
NOTICE_SECONDS = 14 * 86_400
NO_MODEL = "The text model is missing, so `search` goes by keywords alone; `status` says why."
IMPORT_AGAIN = (
    "Conversations from before the upgrade were kept with less detail. `engram import --again`, where Claude Code "
    "runs, adds their commits, tasks, plans and answers."
)

# Lines for the head of a start context, given when Claude was last at work.
News = Callable[[datetime | None], Sequence[str]]


class Conversations:
    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        assets: Assets,
        records: Records,
        recaller: Recaller,
        later: LaterStatements,
        clock: Clock,
        wake: Callable[[str], None],
    ) -> None:
        self._zone = settings.zone
        self._database = database
        self._assets = assets
        self._records = records
        self._clock = clock
        self._wake = wake
        self._later = later
        self.projects = projects.Projects(database, settings.zone)
        self.imports = Imports(database, assets, records, lambda: wake("embed"))
        self.scratchpads = WorkingMemories(database, clock)
        self.journal = SummaryUpdater(records)
        self.recaller = recaller
        self.writer = ModelSummariser(settings, database, self.journal.rows, clock, lambda: wake("embed"))

    def tasks(self) -> list[Task]:
        return [
            Task("distil", self._distil_step),
            # A model may take minutes, and what the rules wrote stands.
            Task("write", self.writer.step, self.writer.problems, join_seconds=1),
        ]

    def take(self, events: Sequence[object]) -> dict[str, Any]:
        """Stores the events in order, and has synced them when it returns. A bad one is refused alone."""
        if len(events) > MAX_BATCH:
            raise TooLarge(f"{len(events):,} events are too many for one call; send at most {MAX_BATCH:,}")
        self._assets.require_room()
        new, refused = [], []
        with self._database.write() as db:
            urgency = Urgency.FRESH if len(events) <= FRESH_BATCH else Urgency.BULK
            store = EventStore(db, self._records, self._clock.now(), urgency)
            for index, given in enumerate(events):
                db.execute("SAVEPOINT event")
                try:
                    new.append(store.take(Event.parse(given)))
                except BadInput as error:
                    db.execute("ROLLBACK TO event")
                    refused.append({"index": index, "error": str(error).encode(errors="replace").decode()})
                db.execute("RELEASE event")
        self._wake("embed")
        self._wake("distil")
        return {"stored": sum(new), "known": len(new) - sum(new), "refused": refused}

    def context(self, start: StartRequest, news: News = lambda _: ()) -> dict[str, str]:
        with self._database.read() as db:
            project = projects.name_of(db, start.project)
            lines = news(briefing.last_active(db, start.session, self._zone))
        self._catch_up(project)
        with self._database.read() as db:
            text, shown = briefing.Briefing(db, project, start.session, self._zone).standing(
                compacted=start.source == "compact", news=[*lines, *self._warnings()]
            )
        if not start.preview:
            with suppress(StorageFull):
                self._note_start(start, shown)
            self.recaller.models.text.warm_soon()
        return {"context": text, "project": project}

    def briefing(self, project: str | None, news: Sequence[str] = (), only: Sequence[str] = ()) -> str:
        """How things stand in a project, or with None in all. `only` names sections."""
        self._catch_up(project)
        with self._database.read() as db:
            return briefing.Briefing(db, project, None, self._zone, only).standing(news=[*news, *self._warnings()])[0]

    def period_briefing(self, project: str | None, period: Period, due: Sequence[str], only: Sequence[str] = ()) -> str:
        self._catch_up(project)
        start, end = (moment.astimezone(self._zone) for moment in (period.start, period.end))
        words = f"from {start:{LOCAL_TIME}} to {end:{LOCAL_TIME}}"
        with self._database.read() as db:
            noted = dated_notes.due_in(db, period, project, self._zone)

            def later(seqs: list[int]) -> dict[int, list[int]]:
                found = self._later.after(db, dict.fromkeys(seqs))
                return {seq: [one.seq for one in related] for seq, related in found.items()}

            return briefing.Briefing(db, project, None, self._zone, only).period(
                start.timestamp(), end.timestamp(), words, due, noted, later
            )

    def notes_due(self, period: Period) -> list[Hit]:
        """The notes that named a day in the period ahead of time, each with what came later on its subject."""
        with self._database.read() as db:
            seqs = dated_notes.due_in(db, period, None, self._zone)
            later = later_hits(db, self._later.after(db, dict.fromkeys(seqs)), self._zone)
            notes = zip(seqs, rows.load(db, seqs, self._zone), strict=True)
            return [Hit(note, note.description, later=later.get(seq, ())) for seq, note in notes]

    def notices(self) -> list[str]:
        """For the owner, and no fault."""
        with self._database.read() as db:
            upgraded_at = get_meta(db, "upgraded_at")
        is_just_upgraded = upgraded_at and abs(self._clock.now() - upgraded_at) < NOTICE_SECONDS
        return [*([IMPORT_AGAIN] if is_just_upgraded else []), *self.recaller.notices()]

    def open_tasks(self, project: str | None) -> list[Record]:
        self._catch_up(project)
        with self._database.read() as db:
            return [task for _, task in briefing.Briefing(db, project, None, self._zone).open_tasks()]

    def statements(self, project: str | None) -> list[Record]:
        """Every decision, rule and open task that stands, also those for which the briefing has no room."""
        self._catch_up(project)
        with self._database.read() as db:
            seqs = [seq for kind in STATEMENT_KINDS for seq in statements.current(db, kind, project)]
            return rows.load(db, seqs, self._zone)

    def recall(self, request: RecallRequest) -> str:
        if text := self.recaller.recall(request):
            self._wake("distil")
        return text

    def _catch_up(self, project: str | None) -> None:
        """The latest conversations may not be summarised yet."""
        with self._database.read() as db:
            behind = db.execute(
                """SELECT id FROM conversations WHERE summarised < revision AND coalesce(?, project) = project
                   ORDER BY last_active DESC LIMIT ?""",
                (project, CONVERSATIONS_AT_A_START),
            ).fetchall()
        with suppress(StorageFull):
            for (conversation,) in behind:
                self._distil(conversation)

    def _warnings(self) -> list[str]:
        return [*([] if self.recaller.has_text_model() else [NO_MODEL]), *self.notices()]

    def _note_start(self, start: StartRequest, shown: Sequence[int]) -> None:
        self.recaller.save()
        with self._database.write(synced=False) as db:
            projects.register(db, start.project)
            if start.source in ("compact", "clear"):
                already_shown.empty(db, start.session)
            already_shown.show(db, start.session, shown, self._clock.now())
            already_shown.prune(db, self._clock.now())

    def _distil_step(self) -> float | None:
        self.recaller.save()
        with self._database.read() as db:
            behind = db.execute(
                """SELECT id, ended OR abs(? - heard) >= ? OR EXISTS (
                       SELECT 1 FROM turns JOIN turn_records ON turn = turns.id
                       WHERE conversation = conversations.id AND stale AND role = 'final'
                   ) AS due FROM conversations WHERE summarised < revision ORDER BY last_active DESC""",
                (self._clock.now(), QUIET_SECONDS),
            )
            waiting = False
            while (row := behind.fetchone()) and not row["due"]:
                waiting = True
            behind.close()
        if not row:
            self._wake("write")
            return QUIET_SECONDS if waiting else None
        self._distil(row["id"])
        return 0

    def _distil(self, conversation: int) -> None:
        with self._database.write(synced=False) as db:
            self.journal.catch_up(db, conversation, TURNS_AT_ONCE)
            turns.prune_calls(db, TOOL_CALLS_KEPT)
        self._wake("embed")
