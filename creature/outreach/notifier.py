"""Sends waking events to the webhook or the command, under a daily cap. After a failure they stay in the inbox."""

import base64
import json
import logging
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from creature.inbox import COMMAND, WAKE, WEBHOOK
from creature.settings import OutreachSettings
from memory import Memory, Record, StorageFull
from memory.api import heard_mark
from memory.errors import STORAGE_ERRORS
from workers import Worker, WorkerError
from workers.loop import Loop

RETRY_SECONDS = {WEBHOOK: (5, 30, 120, 600, 1800, 3600), COMMAND: (60,)}
WEBHOOK_DEADLINE_SECONDS = 20
# The command is the last resort, so a Claude that is already listening gets the first chance.
HEAD_START_SECONDS = {WEBHOOK: 0, COMMAND: 3}
MAX_WAIT_SECONDS = 60
log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, channel: str, memory: Memory, settings: OutreachSettings) -> None:
        self.loop = Loop(channel, self.step, unlogged=STORAGE_ERRORS)
        self.problem: str | None = None
        self._channel = channel
        self._memory = memory
        self._settings = settings
        self._worker = Worker(channel, "creature.outreach.send:Sender", idle_seconds=5)
        self._not_before = 0.0
        self._spent: dict[str, int] = {}

    def step(self) -> float | None:
        if not (waiting := self._memory.deliveries.waiting([self._channel], 1)):
            return None
        event, attempts = waiting[0].event, waiting[0].attempts
        head_start = HEAD_START_SECONDS[self._channel] - abs(self._memory.clock.now() - event.stored_at.timestamp())
        if (wait := max(head_start, self._not_before - self._memory.clock.uptime())) > 0:
            return min(wait, MAX_WAIT_SECONDS)
        # A webhook's retries do not count against the cap. A command's do, since a failed run may still cost money.
        if (attempts == 0 or self._channel == COMMAND) and not self._count_against_cap():
            self.problem = f"The {self._channel} has reached outreach.daily_cap for today. Events wait in the inbox."
            self._memory.deliveries.remove([event.id], [self._channel])
            return 0
        try:
            self._send(event)
        except WorkerError as error:
            self._failed(event, attempts, str(error))
        else:
            self.problem = None
            self._memory.deliveries.remove([event.id], [COMMAND, WAKE] if self._channel == COMMAND else [WEBHOOK])
        return 0

    def close(self) -> None:
        self.loop.stop()
        self._worker.close()

    def _count_against_cap(self) -> bool:
        today = self._memory.now().date().isoformat()
        spent = (self._spent or self._memory.switches.get(f"{self._channel} spent", {})).get(today, 0)
        if spent < self._settings.daily_cap:
            self._spent = {today: spent + 1}
            with suppress(StorageFull):  # The event still goes out.
                self._memory.switches.set(f"{self._channel} spent", self._spent)
        return bool(spent < self._settings.daily_cap)

    def _send(self, event: Record) -> None:
        settings, body = self._settings, json.dumps(_payload(event)).encode()
        if self._channel == COMMAND:
            limit = settings.command_timeout_seconds
            self._worker.call("run", settings.command, body + b"\n", deadline=limit, exact=True)
            return
        headers = {"Content-Type": "application/json"}
        if settings.webhook_format == "text":
            body, headers = _message(event).encode(), {"Content-Type": "text/plain; charset=utf-8", "Title": "Engram"}
        address = urlsplit(str(settings.webhook_url))
        if address.username or address.password:
            login = unquote_to_bytes(f"{address.username}:{address.password or ''}")
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        if settings.webhook_token:
            headers["Authorization"] = f"Bearer {settings.webhook_token}"
        seconds = WEBHOOK_DEADLINE_SECONDS
        url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
        self._worker.call("post", url, body, headers, seconds, deadline=seconds)

    def _failed(self, event: Record, attempts: int, reason: str) -> None:
        problem = f"The {self._channel} failed: {reason}. Check [outreach] in the settings. Events wait in the inbox."
        if problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem
        if attempts < len(delays := RETRY_SECONDS[self._channel]):
            self._memory.deliveries.count_attempt(event.id, self._channel)
            self._not_before = self._memory.clock.uptime() + delays[attempts]
        else:
            self._memory.deliveries.remove([event.id], [self._channel])


def _message(event: Record) -> str:
    marks = filter(None, [heard_mark(event), "simulated" * event.simulated])
    return event.description + "".join(f" [{mark}]" for mark in marks)


def _payload(event: Record) -> dict[str, Any]:
    facts = {name: value for name, value in event.to_json().items() if name in ("id", "type", "timestamp", "simulated")}
    return {"title": "Engram", "message": _message(event), **facts, "details": event.details}
