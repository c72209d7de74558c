"""Checks of a data folder that change nothing and need no lock, so they work beside a daemon and without one.

The results may go into a bug report, so they hold no remembered text, not even the file name in an id.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memory.models import PICTURE_MODEL, Model, ModelDamaged
from memory.models.checksums import CHECKSUMS, damaged, verify
from memory.models.in_use import models_in_use
from memory.settings import MEGABYTE, MemorySettings
from memory.store import integrity, jobs
from memory.store.schema import MIGRATIONS
from memory.vectors.chroma.backend import ChromaUnavailable
from memory.vectors.chroma.server_api import ChromaHttp
from workers.clock import Clock

LOW_DISK_MB = 500
MAX_NAMED = 5
CLOCK_SLACK_SECONDS = 3600
CHROMA_REMEDY = "Start it, check `engram config get index`, or bring the index home: `engram config unset index.url`."
RESTORE = "Restart Engram to save what it can, then `engram restore --merge` from a backup. Suspect the SD card."

Level = Literal["ok", "note", "warning", "fault"]


@dataclass(frozen=True)
class Check:
    topic: str
    level: Level
    text: str
    remedy: str = ""


def check_memory(
    settings: MemorySettings, clock: Clock, *, deep: bool = False, ask_chroma: bool = False
) -> list[Check]:
    """`deep` reads every stored file and compares it with its SHA-256; otherwise only sizes are compared.

    `ask_chroma` also checks the Chroma server, for when there is no daemon to report on it.
    """
    return [
        _clock(clock),
        _disk(settings),
        *(_model(model, settings) for model in models_in_use(settings)),
        *_store(settings.home, clock, deep),
        *([_chroma_server(settings)] if ask_chroma and settings.index.url else []),
    ]


def _clock(clock: Clock) -> Check:
    if clock.is_trusted():
        return Check("clock", "ok", "The clock is set.")
    return Check(
        "clock",
        "warning",
        "The clock has not been set from the network since the boot, and this machine has none of its own.",
        "Connect it to the internet and run `sudo timedatectl set-ntp true`. Times are corrected once it is set.",
    )


def _disk(settings: MemorySettings) -> Check:
    folder = next(path for path in (settings.home, *settings.home.parents) if os.access(path, os.F_OK))
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        remedy = "`dmesg` says why. If it names I/O errors, copy the data folder off and replace the card."
        return Check("disk", "fault", f"The disk that holds {folder} is read-only.", remedy)
    free, reserve = shutil.disk_usage(folder).free // MEGABYTE, settings.storage.min_free_mb
    remedy = "Free some space; `sudo apt clean` is a start."
    if free < reserve:
        text = f"Only {free:,} MB are free and storage.min_free_mb keeps {reserve:,}, so nothing new is stored."
        return Check("disk", "fault", text, remedy)
    if free < reserve + LOW_DISK_MB:
        return Check("disk", "warning", f"Only {free:,} MB are free. Storing stops at {reserve:,}.", remedy)
    return Check("disk", "ok", f"{free:,} MB are free.")


def _chroma_server(settings: MemorySettings) -> Check:
    with closing(ChromaHttp(settings.index)) as server:
        try:
            server.has_database()
        except ChromaUnavailable as outage:
            return Check("index", "warning", f"The {server.title} cannot be used ({outage}).", CHROMA_REMEDY)
    return Check("index", "ok", f"The {server.title} answers.")


def _model(model: Model, settings: MemorySettings) -> Check:
    folder = settings.models_folder / model.name
    try:
        _verify(folder)
    except PermissionError:
        return _forbidden("models", folder)
    except ModelDamaged:
        return Check("models", "fault", f"The {model.title} is damaged.", f"Delete {folder} and run `engram models`.")
    except OSError:
        if model is PICTURE_MODEL and settings.models.fetch and not settings.expects_pictures:
            return Check("models", "note", f"The {model.title} is not here, and is fetched at the first picture.")
        text = f"The {model.title} is missing. Search by keyword works without it."
        return Check("models", "warning", text, "Run `engram models`, which needs the internet.")
    return Check("models", "ok", f"The {model.title} is intact.")


def _verify(folder: Path) -> None:
    try:
        # One file of each stem, since those that share it are read together.
        files = {Path(name).stem: folder / name for name in json.loads((folder / CHECKSUMS).read_bytes())}
    except (ValueError, TypeError):
        raise damaged(folder / CHECKSUMS) from None
    for file in files.values():
        if file.exists() and not os.access(file, os.R_OK):
            raise PermissionError
        verify(file)


def _store(home: Path, clock: Clock, deep: bool) -> Iterator[Check]:
    path = home.absolute() / "metadata.db"
    try:
        # Checked without opening it: closing any descriptor of the file would drop this process's SQLite locks.
        path.stat()
        if not os.access(path, os.R_OK):
            raise PermissionError
        with closing(integrity.read_only(path)) as db:
            yield from _contents(db, home, clock, deep)
    except FileNotFoundError:
        if any(home.glob("assets/*")):
            yield Check("database", "fault", f"{path} is missing, although files are stored beside it.", RESTORE)
        else:
            yield Check("database", "note", f"Nothing is stored in {home} yet.")
    except PermissionError:
        yield _forbidden("database", path)
    except OSError as error:
        yield Check("database", "fault", f"{path} cannot be reached: {error.strerror}.", "Check ENGRAM_HOME.")
    except sqlite3.DatabaseError as error:
        yield Check("database", "fault", f"{path} is damaged ({error.sqlite_errorname}).", RESTORE)


def _contents(db: sqlite3.Connection, home: Path, clock: Clock, deep: bool) -> Iterator[Check]:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        yield Check("database", "fault", "The database was written by a newer Engram.", "Upgrade Engram.")
        return
    fails_deep_check = deep and db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok"
    if fails_deep_check or not integrity.is_sound(db) or db.execute("PRAGMA foreign_key_check").fetchone():
        yield Check("database", "fault", f"{home / 'metadata.db'} is damaged: it fails SQLite's own check.", RESTORE)
        return
    if version == 0:
        yield Check("database", "warning", "The database is blank.", f"If it once held memories: {RESTORE}")
        return
    count, latest = db.execute("SELECT count(*), max(stored) FROM records").fetchone()
    yield Check("database", "ok", f"The database is sound. Memories: {count:,}.")
    if latest and latest > clock.now() + CLOCK_SLACK_SECONDS:
        text = "Memories were stored later than the present time, so the clock is behind, or once was ahead."
        yield Check("clock", "warning", text, "Check `timedatectl`.")
    if failed := jobs.count(db, failed=True):
        text = f"Jobs that failed for good, leaving a memory not fully searchable: {failed:,}."
        yield Check("jobs", "warning", text, "`engram status` names the memories and the reasons.")
    yield _assets(db, home, deep)


def _assets(db: sqlite3.Connection, home: Path, deep: bool) -> Check:
    assets = db.execute("SELECT sha256, path, size FROM assets").fetchall()
    faulty = []
    for sha256, relative, size in assets:
        try:
            fault = _file_fault(home / relative, size, sha256 if deep else None)
        except PermissionError:
            return _forbidden("assets", home / "assets")
        # A file that was forgotten meanwhile has no record any more.
        if fault and (record := db.execute("SELECT type, digits FROM records WHERE asset = ?", (sha256,)).fetchone()):
            faulty.append(f"{'_'.join(record)} ({fault})")
    if not faulty:
        compared = "hash" if deep else "size"
        return Check("assets", "ok", f"Stored files: {len(assets):,}, each with the right {compared}.")
    named = ", ".join(faulty[:MAX_NAMED]) + (", and more" if len(faulty) > MAX_NAMED else "")
    return Check(
        "assets",
        "fault",
        f"Stored files that are missing or altered: {len(faulty):,} of {len(assets):,}. They belong to {named}.",
        "`engram restore --merge` with a backup puts them back. Without one, have those memories forgotten.",
    )


def _file_fault(path: Path, size: int, sha256: str | None) -> str | None:
    try:
        if path.stat().st_size != size:
            return "altered"
        if sha256:
            with path.open("rb") as file:
                return None if hashlib.file_digest(file, "sha256").hexdigest() == sha256 else "altered"
    except PermissionError:
        raise
    except OSError as error:
        return "missing" if isinstance(error, FileNotFoundError) else "unreadable"
    return None


def _forbidden(topic: str, path: Path) -> Check:
    remedy = "Start the daemon, which checks it itself, or run `sudo engram doctor`."
    return Check(topic, "warning", f"{path} was not checked, because this user may not read it.", remedy)
