"""Claude Code's existing transcripts, merged with what the hooks captured."""

from collections.abc import Iterator
from pathlib import Path

from engram.client.capture import spool_sender, uploads
from engram.client.capture.state import Json
from engram.client.capture.transcript import TranscriptReader
from engram.client.files import upload
from engram.client.http import DaemonClient
from engram.client.importing import json_stream
from engram.client.importing.errors import READ_ERRORS, reason
from engram.client.importing.sink import Sink, unchanged
from engram.client.importing.sources import Entry, Sources


def find(sources: Sources) -> list[Entry]:
    """With all in each conversation's own folder, so that no other reader takes a tool's output for a note."""
    found = set(sources.where(_is_a_transcript))
    folders = {entry.path.with_suffix("") for entry in found if b'"sessionId"' in entry.head()}
    return sources.where(lambda entry: entry in found or (folders and folders.intersection(entry.path.parents)))


def _is_a_transcript(entry: Entry) -> bool:
    """Every line of one has a type. A *.jsonl file that is empty or damaged counts too, so that damage is reported."""
    keys = json_stream.keys_in_head(entry) if entry.named or entry.path.suffix == ".jsonl" else set()
    return "sessionId" in keys or (entry.path.suffix == ".jsonl" and (not keys or "type" in keys))


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    transcripts = [entry for entry in entries if entry.path.suffix == ".jsonl" or entry.named]
    sink.counts["incidental"] += len(entries) - len(transcripts)
    for files in _conversations(transcripts):
        key, mark = files[0].location, list(map(_mark, files))
        if sink.was_read(key, mark):
            sink.counts["unchanged"] += 1
            sink.progress.advance(sum(entry.size for entry in files))
        elif _import(files, sink):
            sink.note_read(key, mark)


def _conversations(transcripts: list[Entry]) -> list[list[Entry]]:
    """Oldest first. A subagent's file is read after its conversation's, which says whether its turn was private."""
    by_path = {entry.path: entry for entry in transcripts}
    grouped: dict[Entry, dict[str, Entry]] = {}
    for entry in transcripts:
        folder = next((parent.parent for parent in entry.path.parents if parent.name == "subagents"), None)
        path = Path(f"{folder}.jsonl")
        if folder and path not in by_path and not entry.archive and path.is_file():
            by_path[path] = Entry.on_disk(path)
        own = by_path.get(path, entry) if folder else entry
        if own not in grouped:
            beside = () if own.archive else (Path(own.path).with_suffix("") / "subagents").rglob("*.jsonl")
            grouped[own] = {str(path): Entry.on_disk(path) for path in beside if path.is_file()}
        if entry is not own:
            grouped[own][entry.location] = entry
    oldest_first = sorted(grouped, key=lambda own: (own.modified, own.path))
    return [[own, *sorted(grouped[own].values(), key=lambda entry: entry.path)] for own in oldest_first]


def _mark(entry: Entry) -> list[float]:
    return unchanged(entry) if entry.archive else [entry.size, Path(entry.path).stat().st_mtime_ns]


def _import(files: list[Entry], sink: Sink) -> bool:
    """Whether all of it could be read. The first file is the conversation's own, the rest its subagents'."""
    reader, found, whole = TranscriptReader(sink.rules), [], True
    for entry in files:
        try:
            found += _events(reader, entry, sink)
        except READ_ERRORS as error:
            sink.problems.append(f"{entry.location}: {reason(error)}")
            whole = False
    found.sort(key=lambda event: event["at"])
    if sink.daemon and not sink.dry_run:
        _send(sink.daemon, found, reader.title(), files[0], sink)
    else:
        sink.counts["stored"] += len(found)
    sink.counts["conversations"] += bool(found)
    sink.counts["withheld"] += reader.withheld
    return whole


def _send(daemon: DaemonClient, events: list[Json], title: str, own: Entry, sink: Sink) -> None:
    batch = spool_sender.EventBatch(daemon)
    for event in events:
        batch.add(event)
    batch.send()
    # Apart, so that only what was said and done is counted.
    endings = spool_sender.EventBatch(daemon)
    for last in {event["session"]: event for event in events}.values():
        endings.add(
            {"kind": "end", "source": "import again" if sink.again else "import", "title": title}
            | {name: last[name] for name in ("session", "project", "at")}
        )
    endings.send()
    sink.problems += [f"{own.location}: the daemon refused an event: {refusal}" for refusal in batch.refusals]
    sink.counts.update(stored=batch.stored, known=batch.known)


def _events(reader: TranscriptReader, entry: Entry, sink: Sink) -> list[Json]:
    def damaged(number: int) -> None:
        sink.counts["damaged"] += 1
        sink.problems.append(f"{entry.location}: line {number} is damaged, and was skipped")

    def lines() -> Iterator[bytes]:
        with entry.open() as file:
            for line in file:
                sink.progress.advance(len(line))
                yield line

    found = []
    for number, event in reader.read(lines(), damaged):
        if event["kind"] != "picture":
            found.append(event)
            continue
        try:
            sink.counts["pictures"] += sink.dry_run or not sink.daemon or uploads.send_pasted(sink.daemon, event)
        except upload.BadFile as error:
            sink.problems.append(f"{entry.location}: the picture in line {number} was skipped: {error}")
    return found
