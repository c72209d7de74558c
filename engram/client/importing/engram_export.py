"""A folder that `engram export` wrote. Each memory keeps its id, so nothing is doubled or comes back once forgotten."""

import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from engram.client.capture.state import Json
from engram.client.errors import Failure, Refused
from engram.client.files import upload
from engram.client.files.batch import FILE_REFUSALS
from engram.client.files.export import UNFINISHED_INDEX
from engram.client.http import with_parameters
from engram.client.importing.errors import READ_ERRORS, reason
from engram.client.importing.sink import BATCH_CHARACTERS, BATCH_ITEMS, Sink
from engram.client.importing.sources import Entry, Sources, as_text

OWN_KEYS = {"id", "stored_at", "asset_path"}
FIRST_LINES, MAX_LINE = 3, 16 << 20
ROUTE = "/api/import/exported"


def find(sources: Sources) -> list[Entry]:
    """With everything in its `assets`, which may hold any other program's file."""
    indexes = set(sources.where(_is_index))
    assets = {index.path.parent / "assets" for index in indexes}
    return sources.where(lambda entry: entry in indexes or (assets and assets.intersection(entry.path.parents)))


def _is_index(entry: Entry) -> bool:
    if entry.path.suffix != ".jsonl" and entry.path.name != UNFINISHED_INDEX:
        return False
    with suppress(*READ_ERRORS), entry.open() as file:
        text = as_text(file)
        for line in (text.readline(MAX_LINE) for _ in range(FIRST_LINES)):
            with suppress(ValueError, RecursionError, AttributeError):
                if '"stored_at"' in line and json.loads(line).keys() >= OWN_KEYS:
                    return True
    return False


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    indexes = [entry for entry in entries if entry.path.parts[-4:-3] != ("assets",) and _is_index(entry)]
    sink.read_each(indexes, lambda index: _Export(index, sources, sink).read())


class _Export:
    def __init__(self, index: Entry, sources: Sources, sink: Sink) -> None:
        self._index, self._sources, self._sink = index, sources, sink
        self._messages: dict[str, list[str]] = defaultdict(list)
        self._waiting: set[str] = set()

    def read(self) -> None:
        """A summary is sent again until the records that it was made from are there. Links go last."""
        self._send_all(self._first_round())
        while waiting := self._waiting:
            self._waiting = set()
            self._send_all(pair for pair in self._records(is_first_reading=False) if pair[0]["id"] in waiting)
            if self._waiting == waiting:
                self._sink.counts["stored" if self._sink.dry_run else "orphaned"] += len(waiting)
                break
        for record, _ in self._records(is_first_reading=False):
            with suppress(KeyError, TypeError):
                for link in record["links"]:
                    self._sink.link(record["id"], str(link["relation"]), str(link["to_id"]))

    def _records(self, *, is_first_reading: bool) -> Iterator[tuple[Json, int]]:
        with self._index.open() as file:
            for number, line in enumerate(as_text(file), 1):
                record = None
                with suppress(ValueError, RecursionError):
                    record = json.loads(line)
                if isinstance(record, dict) and isinstance(record.get("id"), str):
                    yield record, len(line)
                elif is_first_reading and line.strip():
                    self._sink.counts["damaged"] += 1
                    self._sink.problems.append(f"{self._index.location}: line {number} is damaged, and was skipped")

    def _first_round(self) -> Iterator[tuple[Json, int]]:
        for record, size in self._records(is_first_reading=True):
            if record.get("type") == "message":
                self._messages[str(record.get("session"))].append(record["id"])
            if _lacks_its_sources(record):
                self._waiting.add(record["id"])
            else:
                yield record, size

    def _send_all(self, records: Iterator[tuple[Json, int]]) -> None:
        batch: list[Json] = []
        characters = 0
        for record, size in records:
            if _lacks_its_sources(record):
                record["sources"] = self._likely_sources(record)
                characters += len(json.dumps(record["sources"]))
            batch.append(record)
            characters += size
            if len(batch) >= BATCH_ITEMS or characters >= BATCH_CHARACTERS:
                self._send(batch)
                batch, characters = [], 0
        self._send(batch)

    def _likely_sources(self, record: Json) -> list[str]:
        """A firing names its reminder, a digest links to what it quotes, and a summary may quote any message."""
        if reminder := _detail(record, "reminder"):
            return [reminder]
        with suppress(KeyError, TypeError):
            if _detail(record, "day"):
                return [link["to_id"] for link in record["links"]]
        return self._messages.get(str(record.get("session")), [])

    def _send(self, batch: list[Json]) -> None:
        if not batch:
            return
        outcomes = [{"outcome": "new"}] * len(batch)
        if daemon := self._sink.daemon:
            outcomes = _asking(lambda: daemon.post(ROUTE, {"records": batch, "dry_run": self._sink.dry_run}))["records"]
        for record, answer in zip(batch, outcomes, strict=True):
            if answer["outcome"] == "needs_file":
                answer = self._send_file(record)
            if (outcome := answer["outcome"]) == "waits":
                self._waiting.add(record["id"])
            elif outcome == "refused":
                self._sink.problems.append(f"{self._index.location}: {record['id'][:60]}: {answer['error']}")
            else:
                self._sink.counts[
                    ("files" if record.get("asset_path") else "stored") if outcome == "new" else outcome
                ] += 1

    def _send_file(self, record: Json) -> Json:
        daemon, entry = (
            self._sink.daemon,
            self._sources.find(self._index.path.parent / record["asset_path"], self._index),
        )
        if not entry or not daemon:
            return {"outcome": "absent"}
        self._sink.progress.advance(entry.size)
        if self._sink.dry_run:
            return {"outcome": "new"}
        head = json.dumps(record).encode()

        def attempt() -> Json:
            with entry.open() as file:
                chunks = itertools.chain([head], iter(lambda: file.read(upload.CHUNK_BYTES), b""))
                route = with_parameters(f"{ROUTE}/file", {"record_bytes": len(head)})
                return daemon.upload(route, chunks, len(head) + entry.size)

        try:
            return _asking(attempt)
        except (Refused, *READ_ERRORS) as error:
            if isinstance(error, Refused) and error.status not in FILE_REFUSALS:
                raise
            return {"outcome": "refused", "error": reason(error)}


def _lacks_its_sources(record: Json) -> bool:
    """Release 0.1.0 did not export them. Without them a summary would outlast what it quotes."""
    is_of_a_conversation = record.get("type") in ("observation", "summary") and record.get("session")
    return "sources" not in record and bool(
        is_of_a_conversation or _detail(record, "day") or _detail(record, "reminder")
    )


def _detail(record: Json, name: str) -> Any:
    return record["details"].get(name) if isinstance(record.get("details"), dict) else None


def _asking(ask: Callable[[], Any]) -> Json:
    try:
        return upload.with_retries(ask)
    except Refused as error:
        if error.status in (404, 405):
            raise Failure("The daemon is too old to import an export. Upgrade it first.") from None
        raise
