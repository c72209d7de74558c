"""A digest of each day, written after midnight from what was stored, with no language model."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo

from memory.inputs import Draft
from memory.record import FILE_TYPES
from memory.store import audit, climate_readings, passage_table, provenance, rows
from memory.store.correction import Correction
from memory.store.database import EACH, Database, each, get_meta, set_meta
from memory.store.jobs import Urgency
from memory.store.records import Records
from memory.text.excerpts import HEARD, clipped
from workers.clock import Clock

REF = "day:"
LINKED = "summarizes"
# Long enough for the last conversation to be summed up.
AFTER_MIDNIGHT = timedelta(minutes=5)
# Of a longer silence, or a clock that was far off, only the end is looked at.
MAX_DAYS_BEHIND = 400
MAX_QUOTED, MAX_PROJECTS, SHEET_PICTURES, QUOTE_CHARACTERS = 4, 8, 12, 160


class DailyDigest:
    """Digests begin with the day of the first start, so importing years of photographs makes none."""

    def __init__(self, database: Database, records: Records, clock: Clock, zone: tzinfo) -> None:
        self._database = database
        self._records = records
        self._clock = clock
        self._zone = zone

    def step(self) -> bool:
        """Digests the oldest day that is over and has none, and says whether there was one."""
        if not self._clock.is_trusted():
            return False
        now = datetime.fromtimestamp(self._clock.now(), self._zone)
        with self._database.read() as db:
            waiting = get_meta(db, "day_to_digest")
        if waiting and date.fromisoformat(waiting) > now.date():
            with self._database.write() as db:  # The clock went back, or has returned from a jump ahead.
                set_meta(db, "days_passed_before", max(waiting, get_meta(db, "days_passed_before", "")))
                set_meta(db, "day_to_digest", now.date().isoformat())
            return False
        if waiting and date.fromisoformat(waiting) >= (now - AFTER_MIDNIGHT).date():
            return False
        with self._database.write() as db:
            if waiting:
                day = max(date.fromisoformat(waiting), now.date() - timedelta(days=MAX_DAYS_BEHIND))
                if day.isoformat() >= get_meta(db, "days_passed_before", "") or self._has_news(db, day):
                    self.rewrite(db, day)
            set_meta(db, "day_to_digest", (day + timedelta(days=1) if waiting else now.date()).isoformat())
        return bool(waiting)

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        """A digest keeps nothing outside its record."""

    def after_correction(self, db: sqlite3.Connection, correction: Correction, affected: Collection[int]) -> set[int]:
        """Every digest is made again."""
        return set()

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        own = db.execute(
            f"SELECT ref FROM records WHERE seq IN {EACH} AND json_extract(details, '$.day') IS NOT NULL",
            (each(affected),),
        ).fetchall()
        remade = (self.rewrite(db, date.fromisoformat(ref.removeprefix(REF)), affected) for (ref,) in own)
        return set(filter(None, remade))

    def rewrite(self, db: sqlite3.Connection, day: date, without: Collection[int] = ()) -> int | None:
        start, end = self._bounds(day)
        ref, content = f"{REF}{day}", _Day(db, start, end, without)
        if not (lines := list(content.lines())) or audit.is_forgotten(db, ref):
            return None
        text = "\n".join([f"{day:%A} {day.day} {day:%B %Y}, in brief.", *lines])
        details = {"day": day.isoformat(), "sheet": content.sheet}
        known = db.execute("SELECT seq, json_extract(details, '$.day') FROM records WHERE ref = ?", (ref,)).fetchone()
        if known and not known[1]:  # Somebody else's record has that ref.
            return None
        if known:
            rows.change(db, seq := known[0], {"description": text, "details": json.dumps(details)})
            passage_table.refresh(db, seq, Urgency.BULK)
        else:
            # The day's last moment, so that a list of that day begins with it.
            last = (end - timedelta(microseconds=1)).replace(tzinfo=None).isoformat()
            draft = Draft(
                type="summary", source="generated", description=text, ref=ref, timestamp=last, tags=["digest"]
            )
            seq = self._records.add_within(db, draft, Urgency.BULK, details)
        rows.change(db, seq, {"simulated": content.simulated})
        provenance.set_for(db, seq, [row["seq"] for row in content.rows])
        db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", [(seq, LINKED, key) for key in content.named])
        return int(seq)

    def _bounds(self, day: date) -> tuple[datetime, datetime]:
        return datetime.combine(day, time(), self._zone), datetime.combine(day + timedelta(days=1), time(), self._zone)

    def _has_news(self, db: sqlite3.Connection, day: date) -> bool:
        """For a day that the clock passes a second time: whether something was stored on it that no digest has seen.

        So a clock that was set back makes no digests of imported history, and leaves a corrected digest alone.
        """
        start, end = (moment.timestamp() for moment in self._bounds(day))
        digest = db.execute("SELECT seq, edited FROM records WHERE ref = ?", (f"{REF}{day}",)).fetchone()
        if digest and digest["edited"]:
            return False
        newer = db.execute(
            """SELECT 1 FROM records WHERE happened >= ?1 AND happened < ?2 AND stored >= ?1 AND stored < ?2
               AND seq > ?3""",
            (start, end, digest["seq"] if digest else 0),
        ).fetchone()
        return bool(newer or (not digest and climate_readings.summary(db, start, end)))


def day_of(record: sqlite3.Row) -> date | None:
    """If it is a digest."""
    if (record["ref"] or "").startswith(REF) and json.loads(record["details"]).get("day"):
        return date.fromisoformat(record["ref"].removeprefix(REF))
    return None


class _Day:
    """`lines` also gathers the records that it names, and the pictures for the contact sheet."""

    def __init__(self, db: sqlite3.Connection, start: datetime, end: datetime, without: Collection[int]) -> None:
        self._db = db
        self._climate = climate_readings.summary(db, start.timestamp(), end.timestamp())
        self.rows = db.execute(
            f"""SELECT seq, id, type, source, project, session, simulated, filename, asset,
                substr(description, 1, 1000) AS text, json_extract(details, '$.gesture') AS gesture,
                json_extract(details, '$.reminder') AS reminder FROM records WHERE happened >= ? AND happened < ?
                AND json_extract(details, '$.day') IS NULL AND seq NOT IN {EACH} ORDER BY happened""",
            (start.timestamp(), end.timestamp(), each(without)),
        ).fetchall()
        self.simulated = any(row["simulated"] for row in self.rows) or bool(
            self._climate and self._climate["simulated"]
        )
        self.named: list[int] = []
        self.sheet: list[str] = []

    def lines(self) -> Iterator[str]:
        yield from self._work()
        if notes := self._of("note"):
            yield f"Notes ({len(notes)}): {self._quoted(notes)}"
        if files := [row for row in self._of(*FILE_TYPES) if row["source"] != "camera"]:
            yield f"Files ({len(files)}): {self._quoted(files, 'filename')}"
        if seen := [row for row in self._of("image") if row["source"] == "camera" and row["asset"]]:
            yield self._seen(seen)
        if touches := self._of("touch"):
            gestures = Counter((row["gesture"] or "other").replace("_", " ") for row in touches)
            yield f"Touches ({len(touches)}): {', '.join(f'{name} {count}' for name, count in gestures.most_common())}"
        if self._climate:
            (coldest, warmest), (driest, wettest) = self._climate["temperature_c"], self._climate["humidity_pct"]
            yield f"The room: {coldest:.1f} to {warmest:.1f} °C, {driest:.0f} to {wettest:.0f}% humidity"
        if fired := [row for row in self._of("reminder") if row["reminder"]]:
            yield f"Reminders ({len(fired)}): {self._quoted(fired).replace('Reminder: ', '')}"

    def _work(self) -> Iterator[str]:
        projects: dict[str, list[sqlite3.Row]] = defaultdict(list)
        for row in self._of("message", "observation", "summary"):
            projects[row["project"] or "no project"].append(row)
        for name, held in sorted(projects.items(), key=lambda project: -len(project[1]))[:MAX_PROJECTS]:
            self.named += [row["seq"] for row in held if row["type"] == "summary"][:MAX_QUOTED]
            messages = [row for row in held if row["type"] == "message"]
            gist = [row for row in held if row["type"] == "observation"] or messages[:1] or held
            yield f"Worked on {name} (messages: {len(messages)}): {self._quoted(gist)}"

    def _seen(self, pictures: list[sqlite3.Row]) -> str:
        shown = _spread(list({row["asset"]: row for row in pictures}.values()), SHEET_PICTURES)
        self.named += [row["seq"] for row in shown]
        self.sheet = [row["id"] for row in shown]
        # What they show is left to the contact sheet: a guess, once written down here, would be searched as a fact.
        return f"Camera pictures ({len(pictures)}): see the contact sheet"

    def _of(self, *types: str) -> list[sqlite3.Row]:
        return [row for row in self.rows if row["type"] in types]

    def _quoted(self, found: list[sqlite3.Row], column: str = "text") -> str:
        chosen = _spread(list({row[column]: row for row in found}.values()), MAX_QUOTED)
        self.named += [row["seq"] for row in chosen]
        return "; ".join(
            f"({HEARD}) " * (row["source"] == "heard")
            + clipped(row[column] or row["text"] or row["type"], QUOTE_CHARACTERS)
            for row in chosen
        )


def _spread(found: list[sqlite3.Row], limit: int) -> list[sqlite3.Row]:
    return found if len(found) <= limit else [found[step * (len(found) - 1) // (limit - 1)] for step in range(limit)]
