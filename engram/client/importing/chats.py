"""What the exports of chat programs share: going through their conversations, and storing one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from engram.client.capture.privacy import CaptureFilter
from engram.client.capture.state import Json
from engram.client.importing import json_stream, values
from engram.client.importing.sink import Sink, unchanged
from engram.client.importing.sources import Entry


@dataclass(frozen=True)
class Attachment:
    """A file of the export, or the text that the export has in its place. With neither, it is absent."""

    name: str
    entry: Entry | None = None
    text: str = ""
    generated: bool = False
    prompt: str = ""
    document: str = ""  # the same for each version of one that a model went on editing


@dataclass(frozen=True)
class Message:
    key: str
    speaker: str  # user or assistant
    at: datetime | None
    text: str
    attachments: list[Attachment] = field(default_factory=list)


@dataclass(frozen=True)
class Chat:
    program: str  # begins each `ref`, and is a tag
    key: str
    url: str
    title: str
    at: datetime | None
    messages: list[Message]
    summary: str = ""
    project: str = ""


def read_items(entries: Iterable[Entry], sink: Sink, take: Callable[[Json, Entry], None], also: object = 0) -> None:
    """Calls `take` for each object in each file. After an interruption it goes on at the first that was not stored.

    A file is read again if it has changed, or `also` has.
    """

    def mark(entry: Entry) -> list[object]:
        return [*unchanged(entry), also]

    def read(entry: Entry) -> None:
        place, problems = f"{entry.location}#items", len(sink.problems)
        earlier_mark, done = sink.last_read(place) or (None, 0)
        for number, item in enumerate(json_stream.items(entry, sink.progress.advance), 1):
            if number <= done and earlier_mark == mark(entry):
                sink.counts["unchanged"] += 1
                continue
            if isinstance(item, dict):
                take(item, entry)
            if len(sink.problems) == problems:
                sink.note_read(place, [mark(entry), number])

    sink.read_each(entries, read, mark)


def ancestry(parents: Mapping[str, str], last: str) -> list[str]:
    """From the first message to `last`. Other branches are edits and retries."""
    found: dict[str, None] = {}
    while last in parents and last not in found:
        found[last] = None
        last = parents[last]
    return list(reversed(found))


def store(chat: Chat, entry: Entry, sink: Sink) -> None:
    """A message without a time has that of the one before it. An edited document is stored as it was left."""
    at = chat.at or next(filter(None, (message.at for message in chat.messages)), values.moment(entry.modified))
    key = chat.key or values.digest(chat.title, chat.at, [message.text for message in chat.messages[:1]])
    shared = {"session": key, "project": chat.project, "source_detail": chat.url}
    privacy, refs, began, stored = CaptureFilter(), [], at, None
    latest: dict[str, tuple[str | None, Attachment, str, Json]] = {}
    private: set[str] = set()  # documents whose later versions may hold what was said off the record
    for number, message in enumerate(chat.messages):
        at = message.at or at
        if message.speaker == "user":
            privacy.begin("", message.text, by_owner=True, blocked=False)
        if privacy.now:
            sink.counts["withheld"] += 1
            private.update(attachment.document for attachment in message.attachments)
            continue
        ref = f"{chat.program}:{key}:{message.key or values.digest(number, message.text)}"
        said = shared | {"speaker": message.speaker, "timestamp": values.iso(at)}
        fields = {"type": "message", "source": "session", "description": message.text, "tags": [chat.program]}
        if memory_id := sink.record(said | fields | {"ref": ref}):
            refs.append(ref)
        # What a model made without a word belongs to the message before.
        stored = memory_id or (None if message.speaker == "user" else stored)
        for attachment in message.attachments:
            if not attachment.document:
                sink.link(stored, "attached", attach(attachment, ref, said, sink))
            elif attachment.document not in private:
                origin = values.digest(chat.program, key, attachment.document)
                latest[attachment.document] = (stored, attachment, ref, said | {"origin": origin})
    for stored, attachment, ref, said in latest.values():
        sink.link(stored, "attached", attach(attachment, ref, said, sink))
    sink.counts["conversations"] += bool(refs)
    # A title or a summary may repeat what was withheld.
    if refs and not privacy.withheld:
        heading: Json = {"type": "summary", "source": "session", "tags": [chat.program], "timestamp": values.iso(began)}
        about = {"ref": f"{chat.program}:{key}", "description": values.lines(chat.title, chat.summary)}
        sink.record(shared | heading | about | {"made_from": refs})


def attach(attachment: Attachment, ref: str, said: Mapping[str, str | None], sink: Sink) -> str | None:
    fields = {**said, "filename": attachment.name, "source": "generated" if attachment.generated else "user"}
    if attachment.entry:
        return sink.attachment(
            attachment.entry, fields | {"source_detail": attachment.prompt or said.get("source_detail")}
        )
    if attachment.text:
        ref = f"{ref}:{values.digest(attachment.name, attachment.text)}"
        return sink.document(attachment.name or "Pasted text", attachment.text, fields | {"ref": ref})
    sink.counts["absent"] += 1
    return None


class Repeats:
    """Numbers the messages of a Claude Code conversation that say the same, so that each is stored."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def number(self, session: str, speaker: str, text: str) -> int:
        key = values.digest(session, speaker, " ".join(text.split())[:2000])
        self._seen[key] += 1
        return self._seen[key] - 1
