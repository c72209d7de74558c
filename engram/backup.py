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
    options = parser.parse_args(arguments)
    if options.file in ("", "-"):
        parser.error("name a file or a folder; an archive is verified on the disk, so it cannot be piped")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the unfinished file is removed.
    report = Report({})
    with report.step():
        if options.check:
            _check(Path(options.file), report)
        else:
            _back_up(_destination(options.file), report)
    return report.show(as_json=options.json)


def _check(path: Path, report: Report) -> None:
    report.facts |= {"file": str(path), **archives.verify(path, str(path))}
    report.done.append(f"{path} is whole: {_contents(report)}.")
    report.notes += archives.caveats(report.facts)


def _destination(given: str) -> Path:
    if (path := Path(given)).is_dir() or given.endswith(("/", os.sep)):
        path /= time.strftime("engram-%Y%m%d-%H%M%S.tar")
    if not path.parent.is_dir():
        raise Failure(f"There is no folder {path.parent}. Make it, or mount its device.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or archives.is_backup(path))):
        raise Failure(f"{path} is there already and is not a backup, so it is left alone. Choose another name.")
    return path


def _back_up(path: Path, report: Report) -> None:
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
            file.writelines(archives.with_progress(iter(partial(answer.read, archives.CHUNK_BYTES), b""), "Receiving"))
            file.flush()
            os.fsync(file.fileno())
        report.facts |= {"file": str(path), **archives.verify(draft, "What arrived")}
        if _holds_more(target, report.facts):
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
    report.done.append(f"Saved and verified {path}: {_contents(report)}.")
    report.failures += archives.caveats(report.facts)


def _holds_more(earlier: Path, new: dict[str, Any]) -> bool:
    """Whether the earlier backup has much that the new one lacks, so that overwriting it would lose data."""
    try:
        old = archives.summary(earlier, "it")
    except (Failure, OSError):
        return False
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
