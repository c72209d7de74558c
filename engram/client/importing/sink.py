"""Where a reader puts what it finds: records, files and links. Redaction, batching and dry runs happen here."""

import hashlib
import io
import json
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

from engram.client.capture import redaction, state
from engram.client.capture.privacy import PrivacyRules
from engram.client.capture.state import Json
from engram.client.errors import Failure, Refused
from engram.client.files import upload
from engram.client.files.batch import FILE_REFUSALS
from engram.client.http import DaemonClient
from engram.client.importing import plain_text
from engram.client.importing.errors import READ_ERRORS, reason
from engram.client.importing.progress import Progress
from engram.client.importing.sources import Entry
from engram.client.secret_files import SNIFFED_BYTES, is_secret_file

BATCH_ITEMS, BATCH_CHARACTERS = 200, 500_000
MAX_TEXT, MAX_LABEL, MAX_TAG, MAX_TAGS = 1_000_000, 4096, 200, 100
TEXT_FIELDS = ("description", "extracted_text", "source_detail")
# These would put another program's words into every briefing. A model's decision leaves it after a month.
STANDING_FIELDS = ("kind", "done", "pinned")
SAVE_SECONDS = 10


class Sink:
    """`daemon` is None only in a dry run while none is running. `counts` has the names in `command.LABELS`.

    `problems` are single items that were skipped; `failures` are sources that could not be read, and fail the command.
    """

    def __init__(
        self, daemon: DaemonClient | None, rules: PrivacyRules, progress: Progress, *, again: bool, dry_run: bool
    ) -> None:
        self.daemon, self.rules, self.progress, self.again, self.dry_run = daemon, rules, progress, again, dry_run
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.failures: list[str] = []
        self.from_engram = False
        self._records: list[Json] = []
        self._links: list[Json] = []
        self._characters, self._saved_at = 0, time.monotonic()
        self._counted: set[str] = set()  # what a dry run would have stored by now
        # The token stands for the memory, whose address may change. Other exclusions call for another reading.
        self._history = state.file_name(json.dumps([daemon and daemon.token, rules.excluded]))
        self._done = state.read("imported", self._history)
        self._finished: Json = {}  # read, and perhaps not yet sent

    def record(self, fields: Mapping[str, Any]) -> str | None:
        """Queues a record, and gives its id, or None if no text is left. `ref` must be the same at every import.

        The fields are those of `POST /api/memories`; empty ones are left out.
        """
        record = self._cleaned(fields)
        if not record.get("description", "").strip():
            return None
        self._records.append(record)
        self._characters += len(record["description"]) + len(record.get("extracted_text", ""))
        self._send_if_full()
        return record_id(record["ref"], record.get("type", "note"))

    def file(self, content: Entry | bytes, fields: Mapping[str, Any]) -> str | None:
        """Uploads a file now, and gives its id. None if it was forgotten or refused. The bytes are not redacted."""
        named = {} if isinstance(content, bytes) else {"filename": content.path.name, "original_path": content.location}
        given = self._cleaned({**named, **fields})
        try:
            with _seekable(content) as file:
                if self.dry_run or not self.daemon:
                    self._count_file(file)
                    return None
                record = upload.send(self.daemon, cast(BinaryIO, file), given, automatic=True)
        except (Refused, *READ_ERRORS) as error:
            if isinstance(error, Refused) and error.status == upload.FORGOTTEN:
                self.counts["forgotten"] += 1
            elif isinstance(error, Refused) and error.status not in FILE_REFUSALS:
                raise
            else:
                self.problems.append(f"{given.get('original_path') or given.get('filename')}: {reason(error)}")
            return None
        self.counts["known" if record["duplicate"] else "files"] += 1
        return str(record["id"])

    def document(self, name: str, text: str, fields: Mapping[str, Any]) -> str | None:
        """The text of a file whose bytes the other program did not keep."""
        if is_secret_file(name):
            self.counts["withheld"] += 1
            return None
        return (
            self.record({**fields, "type": "document", "description": name, "extracted_text": text}) if text else None
        )

    def attachment(self, entry: Entry, fields: Mapping[str, Any]) -> str | None:
        """Like `file`, for one that a message or a note has: a key file is left out, and plain text is redacted."""
        if is_secret_file(fields.get("filename") or entry.path.name, entry.head(SNIFFED_BYTES)):
            self.counts["withheld"] += 1
            return None
        try:
            content = plain_text.to_store(entry)
        except READ_ERRORS as error:
            self.problems.append(f"{entry.location}: {reason(error)}")
            return None
        self.counts["incidental"] += not content
        named = {"filename": entry.path.name, "original_path": entry.location}
        return self.file(content, {**named, **fields}) if content else None

    def link(self, from_id: str | None, relation: str, to_id: str | None) -> None:
        """Call it after `record` or `file` of both ends. A link that the owner removed, or has no end, is dropped."""
        if from_id and to_id and from_id != to_id and not self.dry_run:
            self._links.append({"from_id": from_id, "relation": relation, "to_id": to_id})
            self._send_if_full()

    def read_each(
        self, entries: Iterable[Entry], read: Callable[[Entry], object], mark: Callable[[Entry], object] | None = None
    ) -> None:
        """Calls `read` for each entry, shows progress, and names an entry that cannot be read as a failure.

        With `mark`, an entry is skipped if it was read in full before and the mark is the same: see `unchanged`.
        """
        for entry in entries:
            before, problems = self.progress.done, len(self.problems)
            try:
                now = mark and mark(entry)
                if now and self.was_read(entry.location, now):
                    self.counts["unchanged"] += 1
                else:
                    read(entry)
                    if now and len(self.problems) == problems:
                        self.note_read(entry.location, now)
            except READ_ERRORS as error:
                self.failures.append(f"{entry.location}: {reason(error)}")
            self.progress.advance(max(0, before + entry.size - self.progress.done))

    def was_read(self, key: str, mark: object) -> bool:
        return bool(self.last_read(key) == mark)

    def last_read(self, key: str) -> Any:
        return None if self.again else self._done.get(key)

    def note_read(self, key: str, mark: object) -> None:
        """`mark` is made of lists, numbers and strings. It counts once all that was queued is stored."""
        self._finished[key] = mark
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.send()
            self.save()

    def send(self) -> None:
        """Stores what is queued."""
        records, links, finished = self._records, self._links, self._finished
        self._records, self._links, self._finished, self._characters = [], [], {}, 0
        if records or links:
            answer = self._ask({"records": records, "links": links})
            for record, outcome in zip(records, answer["records"], strict=True):
                self._count(record["ref"], outcome, "stored")
            self.counts["links"] += answer["links"]
            self.problems += [f"{records[one['index']]['ref']}: {one['error']}" for one in answer["refused"]]
        self._done |= finished

    def save(self) -> None:
        """Writes down what has been read and stored, so that the next import goes on from there."""
        if not self.dry_run:
            state.write(self._done, "imported", self._history)
        self._saved_at = time.monotonic()

    def _send_if_full(self) -> None:
        if len(self._records) + len(self._links) >= BATCH_ITEMS or self._characters >= BATCH_CHARACTERS:
            self.send()

    def _ask(self, batch: Json) -> Json:
        if not (daemon := self.daemon):
            return {name: ["new"] * len(batch.get(name, ())) for name in ("records", "files", "refused")} | {"links": 0}
        try:
            return upload.with_retries(lambda: daemon.post("/api/import", batch | {"dry_run": self.dry_run}))
        except Refused as error:
            if error.status in (404, 405):
                raise Failure(f"The daemon at {daemon.url} is too old to import this. Upgrade it first.") from None
            raise

    def _count_file(self, file: IO[bytes]) -> None:
        if not file.read(1):
            raise upload.BadFile("the file is empty")
        file.seek(0)
        digest = hashlib.sha256()
        while chunk := file.read(upload.CHUNK_BYTES):
            digest.update(chunk)
        self._count(digest.hexdigest(), self._ask({"files": [digest.hexdigest()]})["files"][0], "files")

    def _count(self, key: str, outcome: str, if_new: str) -> None:
        if self.dry_run and outcome == "new":
            outcome = "known" if key in self._counted else outcome
            self._counted.add(key)
        if outcome != "refused":
            self.counts[if_new if outcome == "new" else outcome] += 1

    def _cleaned(self, fields: Mapping[str, Any]) -> Json:
        kept: Json = {}
        for name, value in fields.items():
            is_standing = name in STANDING_FIELDS and value != "decision"
            if value in (None, "", []) or (is_standing and not self.from_engram):
                continue
            if name in ("tags", "files"):
                kept[name] = [
                    self._text(tag, MAX_TAG if name == "tags" else MAX_LABEL) for tag in dict.fromkeys(value) if tag
                ][:MAX_TAGS]
            elif name in TEXT_FIELDS:
                kept[name] = self._text(value, MAX_TEXT)
            else:
                kept[name] = _encodable(value)[:MAX_LABEL] if isinstance(value, str) else value
        return kept

    def _text(self, text: str, longest: int) -> str:
        """What Engram exported is as its owner left it."""
        return _encodable(text if self.from_engram else redaction.clean(text, longest)[:longest])


def record_id(ref: str, kind: str = "note") -> str:
    return f"{kind}_{hashlib.sha256(ref.encode()).hexdigest()[:12]}"


def unchanged(entry: Entry) -> list[float]:
    """The usual mark for `Sink.read_each`."""
    return [entry.size, entry.modified, entry.member.CRC if entry.member else 0]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


@contextmanager
def _seekable(content: Entry | bytes) -> Iterator[IO[bytes]]:
    """An upload reads its file up to three times, and seeking in a zip unpacks it again."""
    with io.BytesIO(content) if isinstance(content, bytes) else content.open() as file:
        if isinstance(content, bytes) or not content.archive:
            yield file
            return
        with tempfile.SpooledTemporaryFile(16 << 20) as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
