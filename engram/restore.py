"""`engram restore`. With a daemon it only uploads, and so runs on a laptop that has none of the server's libraries."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from engram import backup_key
from engram.client import local, locate, output, paths, service
from engram.client.backup import archives
from engram.client.errors import Failure
from engram.client.http import with_parameters
from engram.client.output import Report

ANSWER_SECONDS = 6 * 3600
RESTART_SECONDS = 300
DESCRIPTION = "Bring back a backup, into this machine's data folder. One that holds memories needs to be told how."


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("restore", DESCRIPTION)
    parser.add_argument("file", metavar="FILE", type=Path, help="an archive from `engram backup`")
    parser.add_argument("--key", metavar="KEY_FILE", type=Path, help=backup_key.KEY_HELP)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--merge", action="store_true", help="add what is missing to the daemon that this machine uses")
    how.add_argument("--overwrite", "--force", action="store_true", help="set the present memory aside first")
    options = parser.parse_args(arguments)
    report = Report({})
    with report.step():
        size = (facts := backup_key.verify(options.file, str(options.file), options.key))["bytes"]
        with backup_key.opened(options.file, str(options.file), options.key) as file:
            chunks = archives.with_progress(archives.chunks(file, size), "Restoring")
            if options.merge:
                _merge(chunks, size, report)
            else:
                _replace(chunks, size, report, overwrite=options.overwrite)
        report.notes += archives.caveats(facts)
    return report.show(as_json=options.json)


def _merge(chunks: Iterator[bytes], size: int, report: Report) -> None:
    report.facts |= (counts := locate.find().upload("/api/merge", chunks, size, ANSWER_SECONDS))
    report.done.append(
        f"Merged. Memories added: {counts['added']:,}; already here: {counts['known']:,}, of which "
        f"{counts['updated']:,} gained corrections. Climate readings added: {counts['readings']:,}."
    )
    if counts["files_mended"]:
        report.done.append(f"Missing or altered files put back: {counts['files_mended']:,}.")
    if counts["forgotten"]:
        report.done.append(f"Left out, because they were forgotten or thinned here: {counts['forgotten']:,}.")


def _replace(chunks: Iterator[bytes], size: int, report: Report, *, overwrite: bool) -> None:
    home, elsewhere = service.machine_home(), locate.named()
    before = set(home.glob("replaced-*"))
    if daemon := local.running(home):
        address = paths.read_object(home / paths.ADDRESS)
        facts = daemon.upload(with_parameters("/api/restore", {"overwrite": overwrite}), chunks, size, ANSWER_SECONDS)
        _await_restart(home, address)
    else:
        facts = _restore_here(chunks, home, overwrite=overwrite)
    aside = next(map(str, set(home.glob("replaced-*")) - before), None)
    report.facts |= facts | {"folder": str(home), "set_aside": aside}
    report.done.append(f"Restored {archives.contents(facts)} to {home}.")
    if aside:
        report.done.append(f"What was there before is in {aside}. Delete that when you need it no more.")
    if facts["settings"]:
        report.done.append("The backup's settings are in config.restored.toml there. To use them, name it config.toml.")
    if elsewhere and not (daemon and daemon.url == elsewhere.url):
        report.done.append(f"This machine's clients use {elsewhere.url}. To send the backup there, use --merge.")


def _restore_here(chunks: Iterator[bytes], home: Path, *, overwrite: bool) -> dict[str, Any]:
    try:
        from memory import MemoryFault
        from memory.api import restore
    except ModuleNotFoundError:
        raise Failure("This install cannot hold a memory. To send the backup to your daemon, add --merge.") from None
    if installed := service.installed():
        service.become_its_user(installed, "The service is stopped. Start it first, or run this with sudo.")
    try:
        return restore(chunks, home, overwrite=overwrite)
    except MemoryFault as error:
        raise Failure(str(error)) from None


def _await_restart(home: Path, address: dict[str, Any]) -> None:
    deadline = time.monotonic() + RESTART_SECONDS
    while paths.read_object(home / paths.ADDRESS) == address or not local.running(home):
        if time.monotonic() > deadline:
            raise Failure("The backup is checked and waiting, but the daemon has not come back. Start it to finish.")
        time.sleep(local.POLL_SECONDS)
