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
        latest = {update.session: self._follow(update) for update in _take_updates()}
        for update in latest.values():
            if update.age < STALE_SECONDS:
                _tell(update)
        for update in list(self.turns.values()):
            if _was_interrupted(update):
                update.activity = "idle"
                _tell(update)
            if not update.lasts:
                del self.turns[update.session]
            elif update.activity == "thinking" and abs(time.time() - update.told_at) >= RENEW_SECONDS:
                _tell(update)
        return bool(latest or self.turns)

    def _follow(self, update: ActivityUpdate) -> ActivityUpdate:
        if not (update.by_agent and update.claude) or update.session in self.turns:
            self.turns[update.session] = update
            if not update.lasts:
                del self.turns[update.session]
        elif update.activity == "thinking":  # A subagent that works on after the turn, whose end no Stop will tell.
            update.activity = "idle"
        return update


def run() -> None:
    reporter = ActivityReporter()
    # Looked at again once the lock is free, because a hook that found it taken started nobody.
    while state.listing(activity.FOLDER):
        with activity.reporter_lock() as mine:
            if not mine:
                return
            leave_at = time.monotonic() + LINGER_SECONDS
            while time.monotonic() < leave_at:
                time.sleep(LOOK_SECONDS)
                if reporter.step():
                    leave_at = time.monotonic() + LINGER_SECONDS


def _take_updates() -> list[ActivityUpdate]:
    updates = []
    for name in state.listing(activity.FOLDER):
        with suppress(TypeError):
            updates.append(ActivityUpdate(**state.read(activity.FOLDER, name)))
        state.path(activity.FOLDER, name).unlink(missing_ok=True)
    return updates


def _tell(update: ActivityUpdate) -> None:
    update.told_at = time.time()
    with suppress(Failure, OSError):
        if daemon := spool_sender.running_daemon():
            daemon.post(ROUTE, {"session": update.session, "activity": update.activity}, seconds=ANSWER_SECONDS)


def _was_interrupted(update: ActivityUpdate) -> bool:
    try:
        if (size := Path(update.transcript).stat().st_size) == update.transcript_bytes:
            return False
        update.transcript_bytes = size
        with Path(update.transcript).open("rb") as file:
            file.seek(-min(size, TAIL_BYTES), os.SEEK_END)
            lines = file.read().splitlines()
    except (OSError, ValueError):
        return False
    return any(_interrupts(line, update.at) for line in lines if INTERRUPTED.encode() in line)


def _interrupts(line: bytes, after: float) -> bool:
    try:
        record = json.loads(line)
        at = datetime.fromisoformat(text_at(record, "timestamp")).timestamp()
    except (ValueError, RecursionError):
        return False
    texts = [text_at(block, "text") for block in objects_at(object_at(record, "message"), "content")]
    return at > after and record.get("type") == "user" and any(text.startswith(INTERRUPTED) for text in texts)
