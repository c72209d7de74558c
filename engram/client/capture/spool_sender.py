"""Sending the spool to the daemon, and asking the daemon on a hook's behalf.

An entry is removed only once the daemon has answered for it. The daemon knows an event that it has seen, so one that
is sent twice, after a lost answer or by two processes, is stored once.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from engram.client import local, locate, paths, service
from engram.client.capture import daemon_down, processes, spool, state, user_messages
from engram.client.capture.events import NEWER_FIELDS
from engram.client.capture.state import Json
from engram.client.errors import Failure, Refused
from engram.client.http import DaemonClient

EVENTS, CONTEXT, RECALL = (f"/api/conversations/{name}" for name in ("events", "context", "recall"))
# Exists if the owner has opted in to `summary_writer`.
WRITER = "writer.json"
BATCH_EVENTS, BATCH_CHARACTERS = 200, 500_000
# A slow machine that is also indexing needs the second for each event of a batch.
DELIVERY_SECONDS, SECONDS_PER_EVENT = 30.0, 1.0
MAX_IN_A_HOOK = 50
Answer = TypeVar("Answer")


def run() -> None:
    """The background process. Whatever is spooled gets one more try, after the pause that an outage calls for."""
    tried: set[str] = set()
    # Looked at again once the lock is free, because a hook that found it taken started nobody.
    while set(spool.waiting()) - tried:
        with spool.sender_lock() as mine:
            if not mine:
                return
            while daemon_down.pause_left() and spool.waiting():
                time.sleep(0.1)
            tried = set(spool.waiting())
            if tried:
                _try_to_deliver()


def _try_to_deliver() -> None:
    began = time.monotonic()
    try:
        deliver(running_daemon() or _start_one())
    except (Failure, OSError) as error:
        daemon_down.note(str(error), time.monotonic() - began, refused=isinstance(error, Refused))
        spool.trim()
    else:
        daemon_down.end()


def _start_one() -> DaemonClient:
    daemon = local.start(home := paths.data_home())
    user_messages.leave(f"Engram started a daemon with no body on {home}; `engram stop` ends it.")
    return daemon


def ask(question: Callable[[DaemonClient], Answer], seconds: float) -> Answer | None:
    """None if no daemon answers in time. This starts none, and not even a slow name look-up holds it longer."""
    outcome: list[Answer | None] = []
    failure = [f"It gave no answer within {seconds:g} s."]

    def work() -> None:
        try:
            outcome.append(question(daemon) if (daemon := running_daemon()) else None)
        except Refused as error:
            failure[0] = str(error)
            if error.status in daemon_down.PERMANENT:
                outcome.append(None)
        except (Failure, OSError) as error:
            failure[0] = str(error)

    began = time.monotonic()
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    if not outcome:
        daemon_down.note(failure[0], time.monotonic() - began)
        return None
    if outcome[0] is not None:
        daemon_down.answered()
    return outcome[0]


def running_daemon() -> DaemonClient | None:
    if daemon := locate.named():
        return daemon
    installed = service.installed()
    return installed.running() if installed else local.running(paths.data_home())


def catch_up(daemon: DaemonClient) -> None:
    """Delivers what a hook has time for. A long backlog is left to the background."""
    if len(spool.waiting()) <= MAX_IN_A_HOOK:
        deliver(daemon, only_events=True)


def deliver(daemon: DaemonClient, *, only_events: bool = False) -> None:
    """With `only_events` it is quick: entries that have files stay for the background."""
    if daemon_down.reason():  # Find out that it is still away before reading any transcript.
        daemon.post(EVENTS, {"events": []}, seconds=DELIVERY_SECONDS)
    batch = EventBatch(daemon)
    taken: list[tuple[str, Json]] = []
    for name in spool.waiting():
        taken.append((name, entry := state.read(spool.FOLDER, name)))
        for event in _events_of(entry):
            batch.add(event)
        if len(taken) >= BATCH_EVENTS:
            _finish(batch, taken, only_events)
    _finish(batch, taken, only_events)


def _finish(batch: "EventBatch", taken: list[tuple[str, Json]], only_events: bool) -> None:
    batch.send()
    for name, entry in taken:
        if only_events and entry.get("files"):
            continue
        for file in entry.get("files", ()):
            from engram.client.capture import uploads

            uploads.send_named(batch.daemon, file)
        state.remove(spool.FOLDER, name)
    ended = {
        event["project"]["key"]: event for _, e in taken for event in e.get("events", ()) if event["kind"] == "end"
    }
    for event in () if only_events else ended.values():
        with suppress(Failure):
            fetch_context(batch.daemon, event, "startup", preview=True)
    # A start, too: a conversation whose window was killed has no end.
    kinds = {event["kind"] for _, entry in taken for event in entry.get("events", ())}
    if kinds & {"start", "end"} and state.read(WRITER):
        processes.start("summary_writer")
    taken.clear()


def _events_of(entry: Json) -> list[Json]:
    own: list[Json] = entry.get("events", [])
    if not (turn := entry.get("turn")):
        return own
    from engram.client.capture import transcript

    found, title = transcript.rest_of_turn(entry["transcript"], turn["session"], turn["prompt_id"])
    events = [*(event | {"session": turn["session"], "project": turn["project"]} for event in found), *own]
    return [*events[:-1], events[-1] | {"title": title}] if events and title else events


def fetch_context(daemon: DaemonClient, turn: Json, source: str, *, preview: bool) -> str:
    """A conversation's first context is also kept, to be served while the daemon is away."""
    question = {"session": turn["session"], "project": turn["project"], "source": source, "preview": preview}
    answer = daemon.post(CONTEXT, question, seconds=DELIVERY_SECONDS)
    context = str(answer["context"])
    if source in ("startup", "clear") and not answer.get("events"):  # An event is told only once.
        state.write({"context": context, "at": time.time()}, "contexts", state.file_name(turn["project"]["key"]))
    return context


class EventBatch:
    """Events on their way, sent in requests of a size that a Pi answers quickly."""

    def __init__(self, daemon: DaemonClient) -> None:
        self.daemon = daemon
        self.stored = self.known = 0
        self.refusals: list[str] = []
        self._events: list[Json] = []
        self._characters = 0

    def add(self, event: Json) -> None:
        self._events.append(event)
        self._characters += len(event.get("text") or event.get("output") or "")
        if len(self._events) >= BATCH_EVENTS or self._characters >= BATCH_CHARACTERS:
            self.send()

    def send(self) -> None:
        events, self._events, self._characters = self._events, [], 0
        if events:
            self._post(events)

    def _post(self, events: list[Json]) -> None:
        try:
            seconds = DELIVERY_SECONDS + SECONDS_PER_EVENT * (len(events) - 1)
            answer = self.daemon.post(EVENTS, {"events": events}, seconds=seconds)
        except Refused as error:
            if error.status not in daemon_down.PERMANENT:
                raise
            if len(events) == 1:
                self.refusals.append(str(error))
            else:
                self._post(events[: len(events) // 2])
                self._post(events[len(events) // 2 :])
            return
        if not isinstance(answer, dict) or "stored" not in answer:
            raise Failure(f"What answers at {self.daemon.url} is not Engram. Check the address and the port.")
        self.stored += answer["stored"]
        self.known += answer["known"]
        again = []
        for refusal in answer["refused"]:
            event = events[refusal["index"]]
            older_form = {name: value for name, value in event.items() if name not in NEWER_FIELDS}
            if older_form == event:
                self.refusals.append(refusal["error"])
            else:
                again.append(older_form)
        if again:
            self._post(again)
