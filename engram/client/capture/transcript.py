"""Reading Claude Code's transcripts. The format is internal, so only what is recognised is taken."""

import json
import mmap
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from engram.client import project
from engram.client.capture import events
from engram.client.capture.events import TurnEvents, object_at, objects_at, text_at
from engram.client.capture.privacy import CaptureFilter, PrivacyRules
from engram.client.capture.redaction import clean
from engram.client.capture.state import Json

# Record types that name a conversation, the best first, each with its field.
TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
MAX_TITLE = 200
TURN_ENDS = (b'"end_turn"', b'"stop_hook_summary"')
PLAN_PROMPT = "Implement the following plan:"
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
        self._first_folder = self._folder = self._branch = ""
        self._places: dict[str, tuple[Path, bool]] = {}
        self._calls: dict[str, Json] = {}
        self._queue: list[Json] = []
        self._titles: list[Json] = []
        self._uuids: set[str] = set()
        self.turn = ""
        self.withheld = 0

    def read(
        self, lines: Iterable[bytes], on_damage: Callable[[int], None] = lambda line: None
    ) -> Iterator[tuple[int, Json]]:
        """Events with their line numbers. Give the conversation's own file before its subagents'."""
        self.turn = ""
        for number, record in self._records(lines, on_damage):
            if record.get("type") in ("user", "assistant"):
                found = self._message(record)
            else:
                typed, text = self._typed_meanwhile(record)
                found = self._interjection(typed, text) if text.strip() and self.turn else []
            yield from ((number, event) for event in found)

    def title(self) -> str:
        """The name that the owner or Claude Code gave it, unless that may tell of something private."""
        if self.withheld or self._filter.withheld:
            return ""
        # A file may begin with the `summary` titles of other conversations.
        own = [one for one in self._titles if one["type"] != "summary" or text_at(one, "leafUuid") in self._uuids]
        names = (text_at(one, key) for key in TITLES.values() for one in reversed(own))
        return clean(next(filter(None, names), ""), MAX_TITLE)

    def _records(self, lines: Iterable[bytes], on_damage: Callable[[int], None]) -> Iterator[tuple[int, Json]]:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line.decode("utf-8-sig", "replace")) if line.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                on_damage(number)
                continue
            is_whole = _moment(record) and text_at(record, "sessionId")
            self._uuids.add(text_at(record, "uuid"))
            if text_at(record, "type") in TITLES:
                self._titles.append(record)
            elif record.get("type") in ("user", "assistant") and not (is_whole and object_at(record, "message")):
                on_damage(number)
            elif is_whole:
                yield number, record

    def _message(self, record: Json) -> list[Json]:
        message = record["message"]
        blocks = objects_at(message, "content")
        words = text_at(message, "content") or "\n".join(
            text_at(block, "text") for block in blocks if block.get("type") == "text" and _is_speech(block, record)
        )
        agent = text_at(record, "agentId") or ("subagent" if record.get("isSidechain") else "")
        self._folder = text_at(record, "cwd")
        self._branch = self._branch if agent else clean(text_at(record, "gitBranch"), MAX_TITLE)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        opens = record["type"] == "user" and not (results or record.get("isMeta") or record.get("isCompactSummary"))
        if record["type"] == "user":
            self.turn = text_at(record, "promptId") or (text_at(record, "uuid") if opens else self.turn)
        is_human = text_at(record.get("origin"), "kind") in ("", "human")
        if opens and not agent:
            words = events.slash_command(words) or words
            self._begin(record, words, (is_human and events.is_the_owners(words)) or "<command-name>" in words)
            self._queue = [one for one in self._queue if one["content"] not in words]
        if not (turn := self._unless_private(record, agent)):
            return []
        if record["type"] == "assistant":
            self._calls |= {text_at(block, "id"): block for block in blocks if block.get("type") == "tool_use"}
            if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
                return []
            final = message.get("stop_reason") in ("end_turn", "stop_sequence")
            return turn.said("reply", words, final=final, branch=self._branch)
        if results:
            return [event for result in results for event in self._tool(turn, record, result)]
        # A subagent's prompt is Claude's writing, and is kept with the call that started it.
        if not opens or not is_human or not events.is_the_owners(words) or agent:
            return []
        pictures = [object_at(block, "source") for block in blocks if block.get("type") in ("image", "document")]
        # `queued` is on every prompt that opens a turn, and on no other.
        said = turn.said("prompt", words, branch=self._branch, queued=record.get("promptSource") == "queued")
        return said + [turn.event("picture", source=source) for source in pictures]

    def _typed_meanwhile(self, record: Json) -> tuple[Json, str]:
        """What the owner typed that opens no turn, with the record that has its time."""
        attachment, operation = object_at(record, "attachment"), record.get("operation")
        if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            texts = [text_at(attachment, "prompt"), *(text_at(one, "text") for one in objects_at(attachment, "prompt"))]
            is_human = text_at(attachment.get("origin"), "kind") in ("", "human") and not attachment.get("isMeta")
            return record, "\n".join(filter(None, texts)) if is_human and not record.get("isSidechain") else ""
        if record.get("subtype") == "local_command":
            return record, events.slash_command(text_at(record, "content"))
        # Older releases write no attachment: a message that Claude was given is only removed from the queue.
        if operation == "enqueue" and (text := text_at(record, "content")) and events.is_the_owners(text):
            self._queue.append(record)
        elif operation == "popAll":
            self._queue.clear()
        elif operation == "remove" and self._queue:
            typed = self._queue.pop(0)
            is_bare_command = typed["content"].startswith("/") and " " not in typed["content"]
            return typed, "" if "reason" in record or is_bare_command else typed["content"]
        return record, ""

    def _interjection(self, record: Json, text: str) -> list[Json]:
        if not events.is_the_owners(text):
            return []
        if not self._filter.now:  # It can make its turn private, but not public again.
            self._begin(record, text, by_owner=True)
        turn = self._unless_private(record, "")
        return turn.said("prompt", text) if turn else []

    def _begin(self, record: Json, words: str, by_owner: bool) -> None:
        was_private, at = self._filter.now, _moment(record)
        blocked = self._is_blocked(at) or self.turn in CaptureFilter.load(record["sessionId"]).turns
        self._filter.begin(self.turn, words, by_owner=by_owner, blocked=blocked)
        if self._filter.now and not was_private:
            self._private_spans.append([at, float("inf")])
        elif was_private and not self._filter.now:
            self._private_spans[-1][1] = at

    def _is_blocked(self, at: float) -> bool:
        return self._place(self._folder)[1] or self._rules.paused_at(at)

    def _unless_private(self, record: Json, agent: str) -> TurnEvents | None:
        at = _moment(record)
        in_private_span = any(start <= at < end for start, end in self._private_spans)
        if self._is_blocked(at) or self.turn in self._filter.turns or in_private_span:
            self.withheld += 1
            return None
        return TurnEvents(record["sessionId"], self._place(self._folder)[0], self.turn, agent, at)

    def _tool(self, turn: TurnEvents, record: Json, result: Json) -> list[Json]:
        use_id = text_at(result, "tool_use_id")
        call = self._calls.pop(use_id, {})
        given, failed = object_at(call, "input"), result.get("is_error") is True
        if any(map(self._rules.excludes, events.paths_in(given))):
            return []
        data = object_at(record, "toolUseResult")
        used = turn.tool(use_id, text_at(call, "name"), given, result.get("content"), failed, data)
        return used + (self._interjection(record, said) if (said := events.words_at_a_refusal(result)) else [])

    def _place(self, cwd: str) -> tuple[Path, bool]:
        self._first_folder = self._first_folder or cwd
        if cwd not in self._places:
            folder = cwd or self._first_folder or "/"
            excluded = self._rules.excludes(folder) or self._rules.excludes(self._first_folder or folder)
            self._places[cwd] = project.root(folder, self._first_folder), excluded
        return self._places[cwd]


def rest_of_turn(path: str, session: str, prompt_id: str) -> tuple[list[Json], str]:
    """What no hook reports, and the conversation's title.

    That is Claude's words between tool calls and the owner's at a refusal, in this turn and in the interrupted turns
    just before it, which no hook saw end.
    """
    try:
        if not Path(path).is_file():
            return [], ""
        with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if (first := content.find(prompt_id.encode(), 0)) < 0:
                return [], ""
            reader, found, reached = TranscriptReader(PrivacyRules()), [], False
            last_end = max(content.rfind(mark, 0, first) for mark in TURN_ENDS)
            for _, event in reader.read(_lines_from(content, last_end)):
                if reached and reader.turn != prompt_id:
                    break
                reached = reader.turn == prompt_id
                # The prompt hook has seen a turn's first prompt, unless it was queued or Claude Code wrote it.
                is_known = event.get("queued") is False and not event["text"].startswith(PLAN_PROMPT)
                if event["kind"] in ("prompt", "reply") and event.get("prompt_id") and not is_known:
                    found.append(event)
            places = (content.rfind(f'"type":"{kind}"'.encode(), 0) for kind in TITLES if kind != "summary")
            list(reader.read([next(_lines_from(content, place)) for place in places if place >= 0]))
    except (OSError, ValueError):
        return [], ""
    return found, "" if CaptureFilter.load(session).withheld else reader.title()


def _lines_from(content: mmap.mmap, place: int) -> Iterator[bytes]:
    content.seek(content.rfind(b"\n", 0, max(place, 0)) + 1)
    return iter(content.readline, b"")


def _is_speech(block: Json, record: Json) -> bool:
    """Editors and Claude Code put notes of their own beside a prompt."""
    return record["type"] != "user" or not text_at(block, "text").startswith(("<system-reminder>", "<ide_"))


def _moment(record: Json) -> float:
    try:
        moment = datetime.fromisoformat(text_at(record, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0
    return moment if EARLIEST <= moment < LATEST else 0.0
