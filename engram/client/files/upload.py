"""Sending files to the daemon, and finding them in folders."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from engram.client.errors import Failure, Refused
from engram.client.files import origins
from engram.client.http import DaemonClient, memory_path, with_parameters

Record = dict[str, Any]
Fields = Mapping[str, Any]
OnProgress = Callable[[int], None]  # Given the bytes sent so far.
CHUNK_BYTES = 1 << 20
# Between these sizes the daemon is first asked whether it has the bytes, so that an import resumes without resending.
CHECK_FIRST_SIZES = range(128 << 10, (1 << 30) + 1)
# Longer text does not fit into a URL, and is sent after the file.
PARAMETER_CHARACTERS = 1500
LONG_FIELDS = ("description", "extracted_text", "source_detail")
# A 0.1.0 daemon refuses these by name, and is then sent the file without them.
HINTS = ("modified", "origin", "metadata_timestamp", "sidecar_timestamp", "sidecar_lat", "sidecar_lon")
FORGOTTEN, TOO_FAST = 410, 429
PAUSES_SECONDS = (0.5, 1, 2, 4)
SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "@eaDir"})
SKIPPED_FILES = frozenset({"thumbs.db", "desktop.ini"})


class BadFile(Failure):
    """This file cannot be sent. Others may be."""


def _ignore(sent: int) -> None:
    pass


def send_file(
    daemon: DaemonClient, path: Path, fields: Fields, *, automatic: bool = False, on_progress: OnProgress = _ignore
) -> Record:
    """The record, with `duplicate`. `fields` are a record's; `automatic` is for a file that nobody named by itself.

    Raises:
        BadFile: if it is missing, empty or not a plain file.
        Refused: with the status FORGOTTEN if it is `automatic` and was forgotten.
    """
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise BadFile("it is not a plain file")
        file = path.open("rb")
    except OSError as error:
        raise BadFile(str(error.strerror).lower()) from None
    except ValueError:
        raise BadFile("it is not a possible file name") from None
    with file:
        named = {"filename": path.name, "original_path": str(path.absolute()), "modified": iso_time(status.st_mtime)}
        named |= {"origin": origins.of_path(str(path.resolve())), **fields}
        return send(daemon, file, named, automatic=automatic, on_progress=on_progress)


def send(
    daemon: DaemonClient, file: IO[bytes], fields: Fields, *, automatic: bool = False, on_progress: OnProgress = _ignore
) -> Record:
    """Like `send_file`, for any stream that can seek."""
    if not (size := file.seek(0, os.SEEK_END)):
        raise BadFile("the file is empty")
    late = {name: fields[name] for name in LONG_FIELDS if len(str(fields.get(name))) > PARAMETER_CHARACTERS}
    parameters = {name: value for name, value in fields.items() if name not in late} | {"automatic": automatic}

    def attempt() -> Record:
        if size in CHECK_FIRST_SIZES:
            digest = hashlib.sha256()
            for chunk in _chunks(file, size, _ignore):
                digest.update(chunk)
            known = with_parameters("/api/files/known", parameters | {"sha256": digest.hexdigest()})
            if record := daemon.post(known, None)["record"]:
                return dict(record, duplicate=True)
        return daemon.upload(with_parameters("/api/files", parameters), _chunks(file, size, on_progress), size)

    try:
        record = with_retries(attempt)
    except Refused as refusal:
        if not any(f"{name} is unknown" in str(refusal) for name in HINTS):
            raise
        parameters = {name: value for name, value in parameters.items() if name not in HINTS}
        record = with_retries(attempt)
    if "description" in late and record["description"] and "description" not in record["generated"]:
        known, new = record["description"], late["description"]
        late["description"] = known if new in known else f"{known}\n{new}"
    if late:
        record |= with_retries(lambda: daemon.call("PATCH", memory_path(record["id"]), late))
    return record


def iso_time(seconds: float) -> str | None:
    with suppress(OverflowError, OSError, ValueError):
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    return None


def with_retries(ask: Callable[[], Record]) -> Record:
    """Waits and asks again when the daemon says that requests come too fast."""
    for pause in PAUSES_SECONDS:
        try:
            return ask()
        except Refused as refusal:
            if refusal.status != TOO_FAST:
                raise
        time.sleep(pause)
    return ask()


def walk(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """The files within, in name order, except hidden ones and links."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in SKIPPED_FOLDERS)
        for name in sorted(names):
            path = Path(parent, name)
            if not (name.startswith(".") or name.lower() in SKIPPED_FILES or path.is_symlink()):
                yield path


def _chunks(file: IO[bytes], size: int, on_progress: OnProgress) -> Iterator[bytes]:
    sent = 0
    file.seek(0)
    while sent < size:
        try:
            chunk = file.read(min(CHUNK_BYTES, size - sent))
        except OSError as error:
            raise BadFile(str(error.strerror).lower()) from None
        if not chunk:
            raise BadFile("the file shrank while it was being sent")
        yield chunk
        on_progress(sent := sent + len(chunk))
