"""Conversations as one object: events go in; start contexts and recollections come out."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from memory.clock import Clock
from memory.conversations import briefing, projects, windows
from memory.conversations.capture import Capture
from memory.conversations.events import Arrival, Cue, Event
from memory.conversations.scratchpads import Scratchpads
from memory.errors import BadInput, TooLarge
from memory.settings import MemorySettings
from memory.store.assets import Assets
from memory.store.database import Database
from memory.store.jobs import Urgency
from memory.store.records import FRESH_BATCH, MAX_BATCH, Records

# Lines for the head of a start context, given when Claude was last at work.
News = Callable[[datetime | None], Sequence[str]]


class Conversations:
    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        assets: Assets,
        records: Records,
        clock: Clock,
        on_change: Callable[[], None],
    ) -> None:
        self._zone = settings.zone
        self._database = database
        self._assets = assets
        self._records = records
        self._clock = clock
        self._on_change = on_change
        self.projects = projects.Projects(database, settings.zone)
        self.scratchpads = Scratchpads(database, clock)

    def take(self, events: Sequence[object]) -> dict[str, Any]:
        """Stores the events in order, and has synced them when it returns. A bad one is refused alone."""
        if len(events) > MAX_BATCH:
            raise TooLarge(f"{len(events):,} events are too many for one call; send at most {MAX_BATCH:,}")
        self._assets.require_room()
        new, refused = [], []
        with self._database.write() as db:
            urgency = Urgency.FRESH if len(events) <= FRESH_BATCH else Urgency.BULK
            capture = Capture(db, self._records, self._clock.now(), urgency)
            for index, given in enumerate(events):
                db.execute("SAVEPOINT event")
                try:
                    new.append(capture.take(Event.parse(given)))
                except BadInput as error:
                    db.execute("ROLLBACK TO event")
                    refused.append({"index": index, "error": str(error).encode(errors="replace").decode()})
                db.execute("RELEASE event")
        self._on_change()
        return {"stored": sum(new), "known": len(new) - sum(new), "refused": refused}

    def context(self, arrival: Arrival, news: News = lambda _: ()) -> dict[str, str]:
        with self._database.read() as db:
            project = projects.name_of(db, arrival.project)
            lines = news(briefing.last_heard(db, arrival.session, self._zone))
            text, shown = briefing.Briefing(db, project, arrival.session, self._zone).write(
                compacted=arrival.source == "compact", news=lines
            )
        if not arrival.preview:
            with self._database.write(synced=False) as db:
                projects.register(db, arrival.project)
                if arrival.source in ("compact", "clear"):
                    windows.empty(db, arrival.session)
                windows.show(db, arrival.session, shown, self._clock.now())
        return {"context": text, "project": project}

    def recall(self, cue: Cue) -> str:
        return ""
