"""Reading Claude Code's transcripts. The format is internal, so only what is recognised is taken."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from engram.client import project
from engram.client.capture import events
from engram.client.capture.events import TurnEvents, object_at, objects_at, text_at
from engram.client.capture.privacy import CaptureFilter, PrivacyRules
from engram.client.capture.state import Json

TAIL_BYTES = 32_000_000
# What the daemon takes.
EARLIEST, LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1971, 3000))


class TranscriptReader:
    """Turns one conversation's records into events, leaving out what is private.

    Claude Code's summaries are left out as well: what they sum up is all here, and may have been forgotten since.
    A pasted picture comes as an event of the kind `picture`, which is for uploading and not for the events route.
    """

    def __init__(self, rules: PrivacyRules) -> None:
        self._rules = rules
        self._filter = CaptureFilter()
        self._private_spans: list[list[float]] = []
        self._first_folder = self._turn = ""
        self._places: dict[str, tuple[Path, bool]] = {}
        self._calls: dict[str, Json] = {}
        self.withheld = 0

    def read(
        self, lines: Iterable[bytes], on_damage: Callable[[int], None] = lambda line: None
    ) -> Iterator[tuple[int, Json]]:
        """Events with their line numbers. Give the conversation's own file before its subagents'."""
        self._turn = ""
        held: list[tuple[int, Json]] = []  # A reply, until it is known whether it ended its turn.
        for number, record in self._records(lines, on_damage):
            for event in self._events(record):
                if held and event["kind"] == "prompt":
                    held[0][1]["final"] = True
                yield from held
                held = [(number, event)] if event["kind"] == "reply" else []
                if not held:
                    yield number, event
        yield from held

    def _records(self, lines: Iterable[bytes], on_damage: Callable[[int], None]) -> Iterator[tuple[int, Json]]:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line.decode("utf-8-sig", "replace")) if line.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                on_damage(number)
            elif record.get("type") in ("user", "assistant"):
                if _moment(record) and text_at(record, "sessionId") and object_at(record, "message"):
                    yield number, record
                else:
                    on_damage(number)

    def _events(self, record: Json) -> list[Json]:
        message, at, session = record["message"], _moment(record), record["sessionId"]
        blocks = objects_at(message, "content")
        words = text_at(message, "content") or "\n".join(
            text_at(block, "text") for block in blocks if block.get("type") == "text" and _is_speech(block, record)
        )
        agent = text_at(record, "agentId") or ("subagent" if record.get("isSidechain") else "")
        root, excluded = self._place(text_at(record, "cwd"))
        blocked = excluded or self._rules.paused_at(at)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        opens = record["type"] == "user" and not (results or record.get("isMeta") or record.get("isCompactSummary"))
        if record["type"] == "user":
            self._turn = text_at(record, "promptId") or (text_at(record, "uuid") if opens else self._turn)
        by_owner = events.is_the_owners(words) and text_at(record.get("origin"), "kind") in ("", "human")
        if opens and not agent:
            self._begin(session, words, at, by_owner or "<command-name>" in words, blocked)
        if blocked or self._turn in self._filter.turns or any(start <= at < end for start, end in self._private_spans):
            self.withheld += 1
            return []
        turn = TurnEvents(session, root, self._turn, agent, at)
        if record["type"] == "assistant":
            self._calls |= {text_at(block, "id"): block for block in blocks if block.get("type") == "tool_use"}
            if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
                return []
            return turn.said("reply", words, final=message.get("stop_reason") in ("end_turn", "stop_sequence"))
        if results:
            return [event for result in results for event in self._tool(turn, result)]
        # A subagent's prompt is Claude's writing, and is kept with the call that started it.
        if not opens or not by_owner or agent:
            return []
        pictures = [object_at(block, "source") for block in blocks if block.get("type") in ("image", "document")]
        return turn.said("prompt", words) + [turn.event("picture", source=source) for source in pictures]

    def _begin(self, session: str, words: str, at: float, by_owner: bool, blocked: bool) -> None:
        was_silent = self._filter.now
        blocked = blocked or self._turn in CaptureFilter.load(session).turns
        self._filter.begin(self._turn, words, by_owner=by_owner, blocked=blocked)
        if self._filter.now and not was_silent:
            self._private_spans.append([at, float("inf")])
        elif was_silent and not self._filter.now:
            self._private_spans[-1][1] = at

    def _tool(self, turn: TurnEvents, result: Json) -> list[Json]:
        use_id = text_at(result, "tool_use_id")
        call = self._calls.pop(use_id, {})
        given = object_at(call, "input")
        if any(map(self._rules.excludes, events.paths_in(given))):
            return []
        return turn.tool(use_id, text_at(call, "name"), given, result.get("content"), result.get("is_error") is True)

    def _place(self, cwd: str) -> tuple[Path, bool]:
        self._first_folder = self._first_folder or cwd
        if cwd not in self._places:
            folder = cwd or self._first_folder or "/"
            excluded = self._rules.excludes(folder) or self._rules.excludes(self._first_folder or folder)
            self._places[cwd] = project.root(folder, self._first_folder), excluded
        return self._places[cwd]


def asides(path: str, prompt_id: str) -> list[Json]:
    """What Claude wrote between the tool calls of one turn, as far as the transcript has got."""
    try:
        if not Path(path).is_file():
            return []
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - TAIL_BYTES))
            tail = file.read()
    except (OSError, ValueError):
        return []
    if (first := tail.find(prompt_id.encode())) < 0:
        return []
    found = TranscriptReader(PrivacyRules()).read(tail[tail.rfind(b"\n", 0, first) + 1 :].splitlines())
    return [event for _, event in found if event["kind"] == "reply" and event.get("prompt_id") == prompt_id]


def _is_speech(block: Json, record: Json) -> bool:
    """Editors and Claude Code put notes of their own beside a prompt."""
    return record["type"] != "user" or not text_at(block, "text").startswith(("<system-reminder>", "<ide_"))


def _moment(record: Json) -> float:
    try:
        moment = datetime.fromisoformat(text_at(record, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0
    return moment if EARLIEST <= moment < LATEST else 0.0
