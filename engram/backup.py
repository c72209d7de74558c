"""`engram backup`: download an archive from the running daemon, and verify the saved file."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from engram import backup_key
from engram.client import locate, output
from engram.client.backup import archives
from engram.client.errors import Failure
from engram.client.output import Report

# The daemon reads all of its database before it sends the first byte.
ANSWER_SECONDS = 900
ABANDONED_SECONDS = 2 * ANSWER_SECONDS


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("backup", "Save the whole memory as one verified archive.")
    parser.add_argument("file", metavar="FILE", help="the archive; in a folder, it is named by the date")
    parser.add_argument("--check", action="store_true", help="only check that an earlier archive is still whole")
    parser.add_argument("--key", metavar="KEY_FILE", type=Path, help=backup_key.KEY_HELP)
    parser.add_argument("--new-key", action="store_true", help="only write a new key for encryption to FILE")
    options = parser.parse_args(arguments)
    if options.file in ("", "-"):
        parser.error("name a file or a folder; an archive is verified on the disk, so it cannot be piped")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the unfinished file is removed.
    report = Report({})
    with report.step():
        if options.new_key:
            backup_key.create(Path(options.file))
            report.facts["key_file"] = options.file
            report.done.append(f"Wrote a key to {options.file}. Keep a copy elsewhere: nothing else opens its backups.")
        elif options.check:
            _check(Path(options.file), options.key, report)
        else:
            key = options.key or backup_key.configured()
            _back_up(_destination(options.file, key), key, report)
    return report.show(as_json=options.json)


def _check(path: Path, key: Path | None, report: Report) -> None:
    report.facts |= {"file": str(path), **backup_key.verify(path, str(path), key)}
    report.done.append(f"{path} is whole: {_contents(report)}.")
    report.notes += archives.caveats(report.facts)


def _destination(given: str, key: Path | None) -> Path:
    if (path := Path(given)).is_dir() or given.endswith(("/", os.sep)):
        path /= time.strftime("engram-%Y%m%d-%H%M%S.tar") + (".age" if key else "")
    if not path.parent.is_dir():
        raise Failure(f"There is no folder {path.parent}. Make it, or mount its device.")
    if archives.is_encrypted(path):
        return path  # Whether it is a backup is known once it has been decrypted.
    if path.exists() and not (path.is_file() and (not path.stat().st_size or archives.is_backup(path))):
        raise Failure(f"{path} is there already and is not a backup, so it is left alone. Choose another name.")
    return path


def _back_up(path: Path, key: Path | None, report: Report) -> None:
    earlier = _earlier_backup(path, key)
    daemon, target = locate.find(), path.resolve()
    for left_over in target.parent.glob(".engram-*.part"):
        with suppress(OSError):
            if time.time() - left_over.stat().st_mtime > ABANDONED_SECONDS:
                left_over.unlink()
    # An earlier backup of that name stays until this one is known to be good.
    draft = target.with_name(f".engram-{os.urandom(4).hex()}.part")
    try:
        with (
            open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
            daemon.exchange("GET", "/api/backup", seconds=ANSWER_SECONDS) as answer,
        ):
            chunks = archives.with_progress(iter(partial(answer.read, archives.CHUNK_BYTES), b""), "Receiving")
            if key:
                backup_key.encrypt(chunks, file, key)
            else:
                file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        report.facts |= {"file": str(path), **backup_key.verify(draft, "What arrived", key)}
        if earlier and _holds_more(earlier, report.facts):
            kept = target.with_stem(f"{target.stem}.before-{time.strftime('%Y%m%d-%H%M%S')}")
            report.notes.append(
                f"The earlier backup holds things that this one lacks, and is kept as {target.replace(kept)}."
            )
        draft.replace(target)
    except OSError as error:
        raise Failure(f"{path} could not be written: {error.strerror}. Nothing was saved.") from None
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(target.parent)
    with suppress(Failure):  # The archive is good, whether or not `status` learns of it.
        daemon.post("/api/backup/kept", {})
    report.done.append(f"Saved{', encrypted' if key else ''} and verified {path}: {_contents(report)}.")
    report.failures += archives.caveats(report.facts)


def _earlier_backup(path: Path, key: Path | None) -> dict[str, Any] | None:
    if archives.is_encrypted(path):
        try:
            return backup_key.verify(path, str(path), key)
        except Failure as failure:
            raise Failure(f"{failure} It is left alone, and nothing was saved.") from None
    with suppress(Failure, OSError):
        return archives.summary(path, "it")
    return None


def _holds_more(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether the earlier backup has much that the new one lacks, so that overwriting it would lose data."""
    has_new_damage = set(new["harmed"]) - set(old["harmed"]) or new["after_damage"] > old["after_damage"]
    return bool(has_new_damage or 2 * new["memories"] < old["memories"])


def _contents(report: Report) -> str:
    return f"{archives.contents(report.facts)}, {report.facts['bytes'] / 1e6:,.1f} MB"


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
