"""Timed reminders and sensor triggers. Each belongs to a record, which holds its id and its text."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, cast

from memory.errors import NotFound, StorageFull
from memory.inputs import Draft, SourceName
from memory.store import disk_reserve, event_queue, ids, passage_table, rows
from memory.store.clock_repair import ClockRepair
from memory.store.correction import Correction
from memory.store.database import EACH, Database, each
from memory.store.event_queue import EventQueue
from memory.store.jobs import Urgency
from memory.store.marker_files import MarkerFiles
from memory.store.records import Records, SensorContext
from memory.store.unsaved_events import HeldFiring, UnsavedEvent

Kind = Literal["at", "every", "when_touched", "when_climate", "when_seen"]
FIRE_ONCE = ("at", "when_touched")
FIRED = "Reminder: "  # how the event of a firing begins
SNOOZE = "/snooze"  # how the `ref` ends for the firing of a snooze that could not be stored
# A single reminder that has fired keeps its row for a while, in case the clock was wrong.
_SPENT = "(kind = 'at' AND NOT armed)"


@dataclass(frozen=True)
class Reminder:
    """`rule` is the time or condition as text. A trigger that fired is not `armed` until its condition has ended."""

    id: str
    text: str
    project: str | None
    kind: Kind
    rule: str
    due: float | None
    armed: bool = True
    firings: int = 0
    last_fired: float | None = None
    schedule: str | None = ""  # The times understood, if it repeats. None if release 0.1.0 set it.
    source: SourceName = "user"

    @property
    def next_ref(self) -> str:
        return f"{self.id}/{self.firings}"

    def event(self, remark: str, ref: str) -> Draft:
        description = f"{FIRED}{self.text}" + (f" ({remark})" if remark else "")
        source: SourceName = "heard" if self.source == "heard" else "generated"
        return Draft(type="reminder", source=source, description=description, project=self.project, ref=ref)


class Reminders:
    """A full disk stops no firing: its writes wait in RAM, in order, and `standing` answers as if they were done."""

    def __init__(self, database: Database, records: Records, time: ClockRepair, events: EventQueue) -> None:
        self._events = events
        self._unsaved_writes: deque[Callable[[], None]] = deque()
        self._unsaved_states: dict[str, Reminder | None] = {}  # None has fired for the last time.
        self._saving = threading.RLock()
        self._database = database
        self._records = records
        self._time = time
        self.snooze_files = MarkerFiles(database.path.parent, "snooze")
        self._hold_again()

    def add(
        self,
        draft: Draft,
        kind: Kind,
        rule: str,
        due: float | None,
        *,
        is_a_delay: bool = False,
        copy_of: str | None = None,
        schedule: str = "",
        simulated: bool = False,
    ) -> Reminder:
        """Stores the record and its rule together. A delay ("in 20 minutes") keeps its length if the clock jumps."""
        with self._records.adding(draft, SensorContext(simulated, at_the_body=False, copy_of=copy_of)) as (db, seq):
            db.execute(
                "INSERT INTO reminders (record, kind, rule, due, is_a_delay, schedule) VALUES (?, ?, ?, ?, ?, ?)",
                (seq, kind, rule, due, is_a_delay, schedule),
            )
            (record_id,) = db.execute("SELECT id FROM records WHERE seq = ?", (seq,)).fetchone()
        return Reminder(
            record_id, draft.description, draft.project, kind, rule, due, schedule=schedule, source=draft.source
        )

    def standing(self, kind: Kind | None = None, *, due_by: float | None = None) -> list[Reminder]:
        if due_by is not None:
            self._time.check()  # A jump must move the delays before any is taken to be due.
        with self._saving:
            self._save()
            current = (self._unsaved_states.get(stored.id, stored) for stored in self._stored(kind, due_by))
            return [each for each in current if each and (due_by is None or (each.due or 0) <= due_by)]

    def _stored(self, kind: Kind | None, due_by: float | None) -> list[Reminder]:
        with self._database.read() as db:
            rows = db.execute(
                f"""SELECT id, description, project, kind, rule, due, armed, firings, last_fired, schedule, source
                   FROM reminders CROSS JOIN records ON seq = record
                   WHERE NOT {_SPENT} AND (?1 IS NULL OR kind = ?1) AND (?2 IS NULL OR due <= ?2)
                   ORDER BY due IS NULL, due, record""",
                (kind, due_by),
            )
            return [Reminder(*row) for row in rows]

    def cancel(self, record_id: str) -> None:
        disk_reserve.release_if_full(self._database.path.parent)
        with self._database.write() as db:
            seq = ids.find(db, record_id)
            stood = db.execute(f"SELECT 1 FROM reminders WHERE record = ? AND NOT {_SPENT}", (seq,)).fetchone()
            db.execute("DELETE FROM reminders WHERE record = ?", (seq,))
        if not stood:
            raise NotFound(f"{ids.without_stem(record_id)} is no standing reminder. List them to see which are.")

    def review_spent(self, was_early: Callable[[float, float, float], bool], drop_before: float) -> None:
        """Sets single reminders again that `was_early` picks, given when each was set, was due and fired."""
        with self._database.read() as db:
            spent = db.execute(
                f"SELECT record, stored, due, last_fired FROM reminders JOIN records ON seq = record WHERE {_SPENT}"
            ).fetchall()
        early = [seq for seq, *times in spent if was_early(*times)]
        old = [seq for seq, _, _, fired in spent if fired < drop_before]
        if early or old:
            with self._database.write() as db:
                db.execute(f"UPDATE reminders SET armed = 1 WHERE record IN {EACH}", (each(early),))
                db.execute(f"DELETE FROM reminders WHERE record IN {EACH}", (each(old),))

    def reschedule(self, reminder: Reminder, due: float) -> None:
        with self._database.write() as db:
            db.execute("UPDATE reminders SET due = ? WHERE record = ?", (due, ids.find(db, reminder.id)))

    def rearm(self, reminder: Reminder) -> None:
        def write() -> None:
            with self._database.write() as db:
                db.execute("UPDATE reminders SET armed = 1 WHERE record = ?", (ids.find(db, reminder.id),))

        with self._saving:
            self._unsaved_states[reminder.id] = replace(reminder, armed=True)
            self._unsaved_writes.append(write)
            self._save()

    def fire(
        self, reminder: Reminder, draft: Draft, context: SensorContext, channels: list[str], next_due: float | None
    ) -> None:
        """Stores and queues the event in `draft`, and moves the reminder on, unless the draft's `ref` is a snooze's."""
        firing = HeldFiring(self._time.clock.now(), reminder.id, draft.ref or "", next_due, context.simulated)
        with self._saving:
            if self._save():
                with suppress(StorageFull):
                    return self._write(reminder, firing, draft, context, channels)
            return self._hold(reminder, firing, draft, context, channels)

    def _write(
        self, reminder: Reminder, firing: HeldFiring, event: Draft | None, context: SensorContext, channels: list[str]
    ) -> None:
        # After a crash between these two steps, the same `ref` finds the event that was already stored.
        stored = self._records.add([event], context) if event else []
        if not firing.ref.endswith(SNOOZE):
            event_id = stored[0].id if stored else reminder.id
            self.fired(reminder, event_id, channels * len(stored), firing.at, firing.next_due)
        elif stored:
            with self._database.write() as db:
                event_queue.enqueue(db, ids.find(db, stored[0].id), channels)

    def _hold(
        self, reminder: Reminder, firing: HeldFiring, draft: Draft, context: SensorContext, channels: list[str]
    ) -> None:
        def write(held: UnsavedEvent | None) -> None:
            dated = draft.model_copy(update={"timestamp": held.record.timestamp.isoformat()}) if held else None
            with suppress(NotFound):
                self._write(reminder, firing, dated, context, list(held.channels) if held else [])

        event_id = self._events.hold(draft, context, channels, firing, reminder.text)
        if not firing.ref.endswith(SNOOZE):
            moved_on = replace(
                reminder, due=firing.next_due, armed=False, firings=reminder.firings + 1, last_fired=firing.at
            )
            self._unsaved_states[reminder.id] = None if reminder.kind in FIRE_ONCE else moved_on
        self._unsaved_writes.append(lambda: self._events.release(event_id, write))

    def _hold_again(self) -> None:
        """The firings that a full disk had not taken at the last stop, less their remarks."""
        held = self._events.held_before_the_start()
        stored = {reminder.id: reminder for reminder in self._stored(None, None)} if held else {}
        for firing, channels in held:
            with suppress(NotFound):
                reminder = self._unsaved_states.get(firing.reminder_id, stored.get(firing.reminder_id))
                if firing.ref.endswith(SNOOZE):
                    reminder = self.of_record(firing.reminder_id)
                elif not reminder or firing.ref != reminder.next_ref:  # It was stored just before the stop.
                    continue
                context = SensorContext(firing.simulated, {"reminder": reminder.id}, copy_of=reminder.id)
                self._hold(reminder, firing, reminder.event("", firing.ref), context, channels)

    def of_record(self, record_id: str) -> Reminder:
        """Its text and project, whether or not it still stands. Raises NotFound if it has been forgotten."""
        record = self._records.get(record_id)
        return Reminder(
            record.id, record.description, record.project, "at", "", None, source=cast(SourceName, record.source)
        )

    def _save(self) -> bool:
        """Does the writes that wait, and says whether the disk took them all."""
        while self._unsaved_writes:
            try:
                with suppress(NotFound):  # The reminder has been forgotten.
                    self._unsaved_writes[0]()
            except StorageFull:
                return False
            self._unsaved_writes.popleft()
        self._unsaved_states.clear()
        return True

    def fired(self, reminder: Reminder, event_id: str, channels: list[str], now: float, next_due: float | None) -> None:
        """Updates the reminder and queues its event in one transaction, so a crash neither loses nor repeats it."""
        with self._database.write() as db:
            seq, event = ids.find(db, reminder.id), ids.find(db, event_id)
            event_queue.enqueue(db, event, channels)
            if reminder.kind == "at":
                db.execute(
                    """UPDATE reminders SET armed = 0, is_a_delay = 0, firings = firings + 1, last_fired = ?
                       WHERE record = ?""",
                    (now, seq),
                )
            elif reminder.kind in FIRE_ONCE:
                db.execute("DELETE FROM reminders WHERE record = ?", (seq,))
            else:
                db.execute(
                    "UPDATE reminders SET due = ?, armed = 0, firings = firings + 1, last_fired = ? WHERE record = ?",
                    (next_due, now, seq),
                )


class ReminderCopies:
    """Each firing of a reminder, and each snooze, is a record that repeats its text."""

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        """Rules and deliveries go with their records."""

    def after_correction(self, db: sqlite3.Connection, correction: Correction, affected: Collection[int]) -> set[int]:
        old, new = correction.before["description"], correction.after["description"]
        found = f"SELECT seq, description, project FROM records WHERE seq IN {EACH} AND type = 'reminder'"
        kept = set()
        for seq, text, project in db.execute(found, (each(affected),)).fetchall():
            if project == (correction.before["project"] or None):
                rows.change(db, seq, {"project": correction.after["project"] or None})
            prefix = FIRED if text.startswith(FIRED + old) else ""
            if text.startswith(prefix + old):
                rows.change(db, seq, {"description": prefix + new + text.removeprefix(prefix + old)})
                passage_table.refresh(db, seq, Urgency.BULK)
            elif correction.is_quoted_in(text):
                continue
            kept.add(seq)
        return kept

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        """Nothing is left of a forgotten reminder to copy."""
        return set()
