"""`engram import`: finds out what the paths hold, runs its readers, and says what came of it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from engram.client import locate, output
from engram.client.capture import spool_sender
from engram.client.capture.privacy import PrivacyRules
from engram.client.capture.state import Json
from engram.client.errors import Failure
from engram.client.importing.errors import READ_ERRORS, reason
from engram.client.importing.progress import Progress
from engram.client.importing.readers import READERS, Reader
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources
from engram.client.importing.suggestions import claude_projects

MAX_PROBLEMS_SHOWN = 20
LABELS = {
    "conversations": "Conversations read",
    "unchanged": "Unchanged since the last import",
    "stored": "New memories",
    "files": "New files",
    "known": "Already known",
    "captured": "Already captured from Claude Code",
    "forgotten": "Forgotten before, and left out",
    "pictures": "New pictures",
    "links": "New links",
    "withheld": "Private records left out",
    "trashed": "In the bin, and left out",
    "orphaned": "Summaries left out, since a memory that they quote is gone",
    "damaged": "Damaged lines skipped",
    "absent": "Attachments that the export lacks",
    "incidental": "Other files passed over",
}
Found = list[tuple[Reader, list[Entry]]]


def run(paths: Sequence[str], *, again: bool = False, dry_run: bool = False) -> Json:
    with Sources([Path(path).expanduser() for path in paths] or [claude_projects()]) as sources:
        found = _recognise(sources, [reader for reader in READERS if paths or reader.by_default])
        rules = PrivacyRules()
        daemon = spool_sender.running_daemon() if dry_run or not found else locate.find()
        progress = Progress(sum(entry.size for _, entries in found for entry in entries))
        sink = Sink(daemon, rules, progress, again=again, dry_run=dry_run)
        sink.failures += sources.failures
        sink.counts["incidental"] = len(sources.unclaimed)
        try:
            for reader, entries in found:
                _read(reader, sources, entries, sink)
        finally:
            progress.clear()
            if found:
                sink.save()
            _warn_of(sink.problems)
    return {name: sink.counts[name] for name in LABELS} | {
        "sources": [reader.name for reader, _ in found],
        "dry_run": dry_run,
        "problems": sink.problems,
        "unreadable": sink.failures,
        **({"error": " ".join(f"{failure}." for failure in sink.failures)} if sink.failures else {}),
    }


def _recognise(sources: Sources, readers: Sequence[Reader]) -> Found:
    found = []
    for reader in readers:
        if entries := reader.find(sources):
            sources.claim(entries)
            found.append((reader, entries))
    known = "; ".join(reader.title for reader in readers)
    for path in sources.named:
        location = str(path)
        was_read = any(Path(entry.location).is_relative_to(path) for _, entries in found for entry in entries)
        is_extra = any(reader.extras and re.fullmatch(reader.extras, path.name) for reader, _ in found)
        if not (was_read or is_extra) and not any(failure.startswith(location) for failure in sources.failures):
            sources.failures.append(f"{path}: {_why_not(path)}. It reads: {known}. `engram ingest` stores any file")
    return found


def _why_not(path: Path) -> str:
    if not os.access(path, os.R_OK):
        return "permission denied, so the import cannot tell what it is"
    if path.name.lower().endswith((".tgz", ".tar.gz", ".tar", ".7z", ".rar")):
        return "of archives only zips are opened, so unpack this one and name the folder"
    return "there are no transcripts or other data here that the import knows"


def _read(reader: Reader, sources: Sources, entries: list[Entry], sink: Sink) -> None:
    sink.from_engram = reader.from_engram
    try:
        reader.read(sources, entries, sink)
    except READ_ERRORS as error:
        sink.failures.append(f"{entries[0].location}: {reason(error)}")
    sink.send()


def _warn_of(problems: list[str]) -> None:
    for problem in problems[:MAX_PROBLEMS_SHOWN]:
        output.warn(problem)
    if len(problems) > MAX_PROBLEMS_SHOWN:
        output.warn(f"and {len(problems) - MAX_PROBLEMS_SHOWN:,} more, which --json lists")


def _summary(result: Json) -> str:
    labels, always = LABELS, ["stored"]
    lines = ["A dry run: nothing was stored. This is what would come."] if result["dry_run"] else []
    if result["sources"] == ["claude-code"]:
        labels, always = LABELS | {"stored": "New prompts, replies and tool calls"}, ["conversations", "stored"]
    else:
        titles = [reader.title for reader in READERS if reader.name in result["sources"]]
        lines.append(f"Found: {'; '.join(titles)}")
    return "\n".join(lines + [f"{labels[name]}: {result[name]:,}" for name in labels if result[name] or name in always])


def main(arguments: Sequence[str]) -> int:
    titles = "; ".join(reader.title for reader in READERS)
    parser = output.parser("import", f"Read other programs' data into the memory: {titles}. Nothing is stored twice.")
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files, folders or zips; by default ~/.claude/projects"
    )
    parser.add_argument("--again", action="store_true", help="also read what has not changed, as after an upgrade")
    parser.add_argument("--dry-run", action="store_true", help="count what would come, and store nothing")
    options = parser.parse_intermixed_args(arguments)
    unreadable: list[str] = []

    def work() -> tuple[Json, str]:
        result = run(options.paths, again=options.again, dry_run=options.dry_run)
        if not result["sources"]:
            raise Failure(result["error"])
        unreadable.extend(result["unreadable"])
        return result, _summary(result)

    status = output.report(work, options.json)
    _warn_of(unreadable)
    return status or int(bool(unreadable))
