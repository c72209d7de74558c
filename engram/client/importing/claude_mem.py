"""claude-mem's database: prompts, observations and summaries. Its raw tool traffic stays behind."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from engram.client.capture.privacy import CaptureFilter
from engram.client.capture.state import Json
from engram.client.importing import chats, databases, values
from engram.client.importing.projects import Projects
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources

PROGRAM, FILE = "claude-mem", "claude-mem.db"
OWN_PROJECT = "observer-sessions"
TABLES = ("user_prompts", "observations", "session_summaries")
IDENTIFYING_COLUMNS = ("prompt_text", "title", "narrative", "text", "facts", "request", "completed", "learned")
# Claude Code sends these as prompts, but the owner did not write them.
NOT_THE_OWNERS = ("<task-notification", "<system-reminder", "<local-command", "<command-")
# The briefing shows the first line, and the one that begins with "Done".
SUMMARY_LINES = {
    "request": "Asked",
    "completed": "Done",
    "learned": "Learned",
    "investigated": "Investigated",
    "next_steps": "Next steps",
    "notes": "Notes",
}


def find(sources: Sources) -> list[Entry]:
    def is_wanted(db: sqlite3.Connection) -> bool:
        return "observations" in (tables := databases.tables(db)) and bool(
            tables & {"sdk_sessions", "session_summaries"}
        )

    return databases.find(sources, (FILE,), is_wanted)


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    def read_one(entry: Entry) -> None:
        with databases.opened(entry) as db:
            _Database(db, entry, sink).read()

    sink.read_each(entries, read_one, databases.mark)


class _Database:
    """Columns have come and gone with claude-mem's versions, so rows are read whole."""

    def __init__(self, db: sqlite3.Connection, entry: Entry, sink: Sink) -> None:
        self._db, self._entry, self._sink = db, entry, sink
        self._tables, self._projects, self._repeats = databases.tables(db), Projects(sink), chats.Repeats()
        self._privacy: dict[str, CaptureFilter] = defaultdict(CaptureFilter)
        self._sessions: dict[tuple[str, object], Json] = {}
        self._merged: dict[str, str] = {}
        self._excluded: set[str] = set()

    def read(self) -> None:
        for row in self._rows("sdk_sessions"):
            session = {"key": _conversation(row), "project": row.get("project")}
            for name, key in (("id", row.get("id")), ("memory", _memory_session(row)), ("content", session["key"])):
                if key:
                    self._sessions[name, key] = session
        total = sum(self._db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in self._tables & {*TABLES})
        # Only observations tell where a project went, and in which folder a conversation was.
        for row in self._rows("observations"):
            if merged := values.text(row.get("merged_into_project")):
                self._merged[values.text(row.get("project"))] = merged
            if self._projects.excludes("", *_files(row)):
                self._excluded.add(self._session(row)["key"])
        for table, take in zip(TABLES, (self._prompt, self._observation, self._summary), strict=True):
            for row in self._rows(table):
                take(row)
                self._sink.progress.advance(self._entry.size // total)
        self._sink.counts["conversations"] += len(self._privacy)

    def _rows(self, table: str) -> Iterator[Json]:
        return map(dict, self._db.execute(f"SELECT * FROM {table} ORDER BY rowid") if table in self._tables else ())

    def _session(self, row: Json) -> Json:
        keys = (("memory", _memory_session(row)), ("id", row.get("session_db_id")), ("content", _conversation(row)))
        unknown = {"key": _conversation(row) or _memory_session(row), "project": None}
        return next((self._sessions[key] for key in keys if key in self._sessions), unknown)

    def _prompt(self, row: Json) -> None:
        text, session = values.text(row.get("prompt_text")), self._session(row)["key"]
        if self._project(row) == OWN_PROJECT:
            return
        by_owner, paused = not text.startswith(NOT_THE_OWNERS), self._was_paused(row)
        self._privacy[session].begin(values.key(row.get("prompt_number")), text, by_owner=by_owner, blocked=paused)
        if by_owner:
            repeat = self._repeats.number(session, "user", text)
            self._store(row, "message", text, {"speaker": "user", "claude_code": "prompt", "repeat": repeat})

    def _observation(self, row: Json) -> None:
        title, subtitle, narrative, text = (
            values.text(row.get(name)) for name in ("title", "subtitle", "narrative", "text")
        )
        files, kind = ", ".join(_files(row)), values.text(row.get("type"))
        heading = " — ".join(filter(None, [title, subtitle]))
        # The briefing runs the lines together.
        stop = "." if narrative and heading[-1:].isalnum() else ""
        parts = [heading + stop, narrative, "" if text == narrative else text]
        said = values.lines(*parts, *(f"- {fact}" for fact in _array(row.get("facts"))), files and f"Files: {files}")
        fields = {"tags": [PROGRAM, kind, *_array(row.get("concepts"))], "files": _files(row)}
        self._store(row, "observation", said, fields | {"kind": "decision" if kind == "decision" else None})

    def _summary(self, row: Json) -> None:
        parts = {label: " ".join(values.text(row.get(name)).split()) for name, label in SUMMARY_LINES.items()}
        self._store(row, "summary", values.lines(*(f"{label}: {text}" for label, text in parts.items() if text)), {})

    def _store(self, row: Json, kind: str, text: str, fields: Json) -> None:
        session, project, at = self._session(row)["key"], self._project(row), _time(row)
        if project == OWN_PROJECT:
            return
        privacy, turn = self._privacy[session], values.key(row.get("prompt_number"))
        if (
            (privacy.now if kind == "message" else turn in privacy.turns or (privacy.turns and not turn))
            # A summary may repeat an earlier turn that was off the record.
            or (
                kind == "summary"
                and turn.isdigit()
                and any(int(one) < int(turn) for one in privacy.turns if one.isdigit())
            )
            or self._was_paused(row)
            or session in self._excluded
            or self._projects.excludes(project)
        ):
            self._sink.counts["withheld"] += 1
            return
        shared = {"type": kind, "description": text, "source": "session", "tags": [PROGRAM], "claude_code": "derived"}
        where = {"project": self._projects.named(project), "session": session}
        when = {"timestamp": values.iso(at or values.moment(self._entry.modified))}
        # Row ids start again in every database, and `text` is worded here, so a later release may word it otherwise.
        key = values.digest(kind, session, at, [values.text(row.get(name)) for name in IDENTIFYING_COLUMNS])
        self._sink.record(shared | where | when | fields | {"ref": f"{PROGRAM}:{key}"})

    def _project(self, row: Json) -> str:
        """A worktree is `parent/worktree`, and in Engram belongs to its parent."""
        name = values.text(row.get("project") or self._session(row)["project"])
        return (values.text(row.get("merged_into_project")) or self._merged.get(name, name)).partition("/")[0]

    def _was_paused(self, row: Json) -> bool:
        return bool((at := _time(row)) and self._sink.rules.paused_at(at.timestamp()))


def _conversation(row: Json) -> str:
    return values.key(row.get("content_session_id") or row.get("claude_session_id"))


def _memory_session(row: Json) -> str:
    return values.key(row.get("memory_session_id") or row.get("sdk_session_id"))


def _time(row: Json) -> datetime | None:
    return values.moment(row.get("created_at_epoch"), row.get("created_at"))


def _files(row: Json) -> list[str]:
    return list(dict.fromkeys([*_array(row.get("files_modified")), *_array(row.get("files_read"))]))


def _array(column: object) -> list[str]:
    """A JSON array, though some rows hold plain text."""
    try:
        found = json.loads(values.text(column))
    except (ValueError, RecursionError):
        found = column
    return list(filter(None, map(values.text, found if isinstance(found, list) else [found])))
