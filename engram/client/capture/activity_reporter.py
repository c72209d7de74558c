"""The background process that tells the daemon what each window is doing.

It stays while a turn lasts. The daemon lets a light expire, so a long turn is told again; and Claude Code has no hook
for a turn that the owner interrupts, so the transcript is watched for that.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from engram.client.capture import activity, processes, spool_sender, state
from engram.client.capture.events import INTERRUPTED, object_at, objects_at, text_at
from engram.client.errors import Failure

ROUTE = "/api/activity"
LOOK_SECONDS, LINGER_SECONDS, ANSWER_SECONDS = 0.1, 1.0, 3.0
STALE_SECONDS, RENEW_SECONDS = 10.0, 60.0
# Claude Code lets a command run for ten minutes. A turn with no hook for longer has probably ended unseen.
MAX_SILENCE_SECONDS = 600.0
TAIL_BYTES = 256 << 10


@dataclass
class ActivityUpdate:
    session: str
    activity: str
    at: float
    claude: int | None
    by_agent: bool
    transcript: str
    told_at: float = 0.0
    transcript_bytes: int = 0

    @property
    def age(self) -> float:
        return abs(time.time() - self.at)

    @property
    def lasts(self) -> bool:
        busy = self.activity in ("thinking", "waiting") and self.age < MAX_SILENCE_SECONDS
        return busy and self.claude is not None and processes.is_alive(self.claude)


class ActivityReporter:
    def __init__(self) -> None:
        self.turns: dict[str, ActivityUpdate] = {}

    def step(self) -> bool:
        """Whether there is reason to stay."""
        latest = {note.session: self._follow(note) for note in _take_notes()}
        for note in latest.values():
            if note.age < STALE_SECONDS:
                _tell(note)
        for note in list(self.turns.values()):
            if _was_interrupted(note):
                note.activity = "idle"
                _tell(note)
            if not note.lasts:
                del self.turns[note.session]
            elif note.activity == "thinking" and abs(time.time() - note.told_at) >= RENEW_SECONDS:
                _tell(note)
        return bool(latest or self.turns)

    def _follow(self, note: ActivityUpdate) -> ActivityUpdate:
        if not (note.by_agent and note.claude) or note.session in self.turns:
            self.turns[note.session] = note
            if not note.lasts:
                del self.turns[note.session]
        elif note.activity == "thinking":  # A subagent that works on after the turn, whose end no Stop will tell.
            note.activity = "idle"
        return note


def run() -> None:
    herald = ActivityReporter()
    # Looked at again once the lock is free, because a hook that found it taken started nobody.
    while state.listing(activity.FOLDER):
        with activity.herald_lock() as mine:
            if not mine:
                return
            leave_at = time.monotonic() + LINGER_SECONDS
            while time.monotonic() < leave_at:
                time.sleep(LOOK_SECONDS)
                if herald.step():
                    leave_at = time.monotonic() + LINGER_SECONDS


def _take_notes() -> list[ActivityUpdate]:
    notes = []
    for name in state.listing(activity.FOLDER):
        with suppress(TypeError):
            notes.append(ActivityUpdate(**state.read(activity.FOLDER, name)))
        state.path(activity.FOLDER, name).unlink(missing_ok=True)
    return notes


def _tell(note: ActivityUpdate) -> None:
    note.told_at = time.time()
    with suppress(Failure, OSError):
        if daemon := spool_sender.at_hand():
            daemon.post(ROUTE, {"session": note.session, "activity": note.activity}, seconds=ANSWER_SECONDS)


def _was_interrupted(note: ActivityUpdate) -> bool:
    try:
        if (size := Path(note.transcript).stat().st_size) == note.transcript_bytes:
            return False
        note.transcript_bytes = size
        with Path(note.transcript).open("rb") as file:
            file.seek(-min(size, TAIL_BYTES), os.SEEK_END)
            lines = file.read().splitlines()
    except (OSError, ValueError):
        return False
    return any(_interrupts(line, note.at) for line in lines if INTERRUPTED.encode() in line)


def _interrupts(line: bytes, after: float) -> bool:
    try:
        record = json.loads(line)
        at = datetime.fromisoformat(text_at(record, "timestamp")).timestamp()
    except (ValueError, RecursionError):
        return False
    texts = [text_at(block, "text") for block in objects_at(object_at(record, "message"), "content")]
    return at > after and record.get("type") == "user" and any(text.startswith(INTERRUPTED) for text in texts)
