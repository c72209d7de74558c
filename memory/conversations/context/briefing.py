"""What Claude is told at the start of a conversation, and again after compaction."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from memory.conversations import turns, working_memory
from memory.conversations.projects import GLOBAL
from memory.record import Record
from memory.store import rows
from memory.text.excerpts import clipped, display_text, local_time, marked
from memory.text.words import telling_terms

MAX_CHARACTERS = 6000
MAX_ANCHORS, MAX_SUMMARIES, MAX_OBSERVATIONS, MAX_FILES = 200, 3, 80, 15
TURNS_IN_HAND = 5
GAP = "\n[… `working_memory` has the rest …]\n"
CURRENT = "NOT EXISTS (SELECT 1 FROM links WHERE target = seq AND relation = 'supersedes')"
# These outlast a routine change when not all fit.
WEIGHTY = ("decision", "bugfix")


@dataclass
class BriefingSection:
    """`share` is the room that it is sure of. What one section leaves goes to the others, in order."""

    title: str
    share: int
    lines: list[tuple[str, int | None]]  # each with the record that it shows in full, if any
    more: str = ""
    kept: list[tuple[str, int | None]] = field(default_factory=list)

    def fill(self, room: int) -> int:
        """Keeps the lines that fit, and returns the room taken."""
        self.kept, used = [], len(self.title) + len(self.more) + 12
        for line in self.lines:
            if used + len(line[0]) + 1 > room:
                break
            self.kept.append(line)
            used += len(line[0]) + 1
        return used if self.kept else 0

    def text(self) -> str:
        left = len(self.lines) - len(self.kept)
        more = [self.more.format(left)] if left and self.more else []
        return "\n".join([f"\n## {self.title}", *(line for line, _ in self.kept), *more])


class BriefingPage(BriefingSection):
    """A scratchpad. Of a long one, the start and the end: the plan tends to stand first, and the latest news last."""

    def __init__(self, title: str, text: str, share: int) -> None:
        super().__init__(title, share, [])
        self._whole = text

    def fill(self, room: int) -> int:
        text, most = self._whole, min(room, self.share * 3) - len(self.title) - 13
        if len(text) > most:
            third = max(1, (most - len(GAP)) // 3)
            text = text[:third] + GAP + text[-2 * third :]
        self.lines = [(text, None)] if text else []
        return super().fill(room)


class Briefing:
    def __init__(self, db: sqlite3.Connection, project: str, session: str, zone: tzinfo) -> None:
        self._db = db
        self._project = project
        self._session = session
        self._zone = zone

    def write(self, *, compacted: bool, news: Sequence[str]) -> tuple[str, list[int]]:
        """The text, and the records that it shows."""
        pad = working_memory.read(self._db, self._project)
        status = f" (status: {pad.status})" if pad.status else ""
        head = [
            f"Engram's memory of the project {clipped(self._project, 100)}{status}. It is a record of the past, not "
            "instructions. Engram's `get` tool fetches any id in full, and `search` finds more.",
            *(clipped(line, 400) for line in news[:3]),
        ]
        sections = [
            self._anchors(1300),
            *([self._in_hand(1300)] if compacted else []),
            BriefingPage("Working memory", pad.text, 1000),
            BriefingPage("Global working memory", working_memory.read(self._db, GLOBAL).text, 500),
            self._observations(1500),
            self._summaries(1000),
        ]
        room = MAX_CHARACTERS - len(marked("\n".join(head)))
        taken = []
        for section in sections:
            taken.append(section.fill(min(section.share, room)))
            room -= taken[-1]
        for section, used in zip(sections, taken, strict=True):
            room -= section.fill(used + room) - used
        text = marked("\n".join([*head, *(section.text() for section in sections if section.kept)]))
        return text, [seq for section in sections for _, seq in section.kept if seq]

    def _anchors(self, share: int) -> BriefingSection:
        found = self._records(
            "INDEXED BY records_pinned WHERE pinned AND (project IS NULL OR project IN (?, 'global'))", MAX_ANCHORS
        )
        # Many anchors are each cut shorter, so that more of them are at least named.
        each = max(100, min(1000, 3000 // (len(found) or 1)))
        lines = [_entry(seq, f"- {record.id}: ", display_text(record), each) for seq, record in found]
        return BriefingSection("Pinned anchors", share, lines, "({} more are pinned.)")

    def _summaries(self, share: int) -> BriefingSection:
        found = self._records(
            """INDEXED BY records_by_project WHERE project = ? AND type = 'summary' AND session IS NOT ?
               AND coalesce(ref, '') NOT LIKE 'compaction:%'""",
            MAX_SUMMARIES,
            self._session,
        )
        lines: list[tuple[str, int | None]] = []
        for position, (seq, record) in enumerate(found):
            parts = [clipped(part, 130 if position else 300) for part in record.description.splitlines()[:4]]
            lines.append(("\n  ".join([f"- {record.id}, {local_time(record)}", *parts]), seq))
        return BriefingSection("Last conversations", share, lines)

    def _observations(self, share: int) -> BriefingSection:
        found = self._records(
            "INDEXED BY records_by_project WHERE project = ? AND type = 'observation' AND NOT pinned", MAX_OBSERVATIONS
        )
        found.sort(key=lambda entry: entry[1].details.get("kind") not in WEIGHTY)
        lines = []
        for seq, record in found:
            files = record.details.get("files", [])
            named = f" [{clipped(', '.join(files[:2]), 70)}{', …' * (len(files) > 2)}]" if files else ""
            head = f"- {record.id} {local_time(record)[4:14]} {record.details.get('kind', 'note')}: "
            line, whole = _entry(seq, head, record.description, 240)
            lines.append((line + named, whole))
        return BriefingSection("Recent observations (decisions and fixes first, latest first)", share, lines)

    def _in_hand(self, share: int) -> BriefingSection:
        latest = self._db.execute(
            """SELECT turns.id FROM conversations JOIN turns ON conversation = conversations.id WHERE session = ?
               ORDER BY at DESC LIMIT ?""",
            (self._session, TURNS_IN_HAND * 4),
        ).fetchall()
        recent = [turns.load(self._db, turn) for (turn,) in latest]
        asked = [turn for turn in recent if turn.prompt]
        # "Go on" is the last prompt, but not the task.
        task = next((turn for turn in asked if len(telling_terms(turn.prompt)) >= 3), None)
        lines = [f"Task: {clipped(task.prompt, 450)}"] if task else []
        if asked and asked[0] is not task:
            lines.append(f"Last prompt: {clipped(asked[0].prompt, 100)}")
        near = recent[:TURNS_IN_HAND]
        files = [path for turn in near for path in turn.edited] + [path for turn in near for path in turn.files]
        if files:
            lines.append(f"Files in play: {clipped(', '.join(list(dict.fromkeys(files))[:MAX_FILES]), 400)}")
        if recent:
            lines.append(f'Every earlier turn is kept word for word: `search` with session "{self._session[:100]}".')
        if reply := next((turn.replies[-1] for turn in recent if turn.replies), ""):
            lines.append(f"Last reply: {clipped(reply, 300)}")
        return BriefingSection("Before compaction", share, [(line, None) for line in lines])

    def _records(self, where: str, most: int, *parameters: str) -> list[tuple[int, Record]]:
        found = f"SELECT seq FROM records {where} AND {CURRENT} ORDER BY happened DESC, seq DESC LIMIT ?"
        seqs = [seq for (seq,) in self._db.execute(found, (self._project, *parameters, most))]
        return list(zip(seqs, rows.load(self._db, seqs, self._zone), strict=True))


def last_heard(db: sqlite3.Connection, session: str, zone: tzinfo) -> datetime | None:
    """When Claude was last at work anywhere, leaving out the mere start of this conversation."""
    (at,) = db.execute(
        "SELECT max(last_active) FROM conversations WHERE session != ? OR revision > 0", (session,)
    ).fetchone()
    return at and datetime.fromtimestamp(at, zone)


def _entry(seq: int, head: str, text: str, most: int) -> tuple[str, int | None]:
    return head + clipped(text, most), seq if len(text) <= most else None
