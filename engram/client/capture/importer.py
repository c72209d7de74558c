"""`engram import`: Claude Code's existing transcripts, merged with what the hooks captured."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from engram.client import locate, output
from engram.client.capture import spool_sender, state, uploads
from engram.client.capture.privacy import PrivacyRules
from engram.client.capture.state import Json
from engram.client.capture.transcript import TranscriptReader
from engram.client.errors import Failure
from engram.client.files import upload
from engram.client.http import DaemonClient

MAX_PROBLEMS_SHOWN, BAR_WIDTH = 20, 30


class Progress:
    """A bar on a terminal, and nothing elsewhere."""

    def __init__(self, total_bytes: int) -> None:
        self._total, self._done, self._shown = max(total_bytes, 1), 0, -1

    def advance(self, size: int) -> None:
        self._done += size
        percent = min(100, 100 * self._done // self._total)
        if percent != self._shown and sys.stderr.isatty():
            bar = "#" * (BAR_WIDTH * percent // 100)
            print(f"\rImporting [{bar:-<{BAR_WIDTH}}] {percent:3}%", end="", file=sys.stderr, flush=True)
        self._shown = percent

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r" + " " * (BAR_WIDTH + 20) + "\r", end="", file=sys.stderr, flush=True)


class Import:
    def __init__(self, daemon: DaemonClient, rules: PrivacyRules, progress: Progress, again: bool) -> None:
        self._source = "import again" if again else "import"
        self._rules, self._progress = rules, progress
        self._batch = spool_sender.EventBatch(daemon)
        self.counts = dict.fromkeys(("conversations", "unchanged", "pictures", "withheld", "damaged"), 0)
        self.problems: list[str] = []

    def conversation(self, files: list[Path]) -> bool:
        """Whether all of it could be read. The first file is the conversation's own, the rest its subagents'."""
        reader, found, whole = TranscriptReader(self._rules), [], True
        for path in files:
            try:
                found += self._read(reader, path)
            except OSError as error:
                self.problems.append(f"{path}: {error.strerror}")
                whole = False
        found.sort(key=lambda event: event["at"])
        for event in found:
            self._batch.add(event)
        self._batch.send()
        # Apart, so that only what was said and done is counted.
        endings, title = spool_sender.EventBatch(self._batch.daemon), reader.title()
        for last in {event["session"]: event for event in found}.values():
            endings.add(
                {"kind": "end", "source": self._source, "title": title}
                | {name: last[name] for name in ("session", "project", "at")}
            )
        endings.send()
        self.problems += [f"{files[0]}: the daemon refused an event: {reason}" for reason in self._batch.refusals]
        self._batch.refusals.clear()
        self.counts["conversations"] += bool(found)
        self.counts["withheld"] += reader.withheld
        return whole

    def _read(self, reader: TranscriptReader, path: Path) -> list[Json]:
        def damaged(number: int) -> None:
            self.counts["damaged"] += 1
            self.problems.append(f"{path}: line {number} is damaged, and was skipped")

        found = []
        for number, event in reader.read(self._lines(path), damaged):
            if event["kind"] != "picture":
                found.append(event)
                continue
            try:
                self.counts["pictures"] += uploads.send_pasted(self._batch.daemon, event)
            except upload.BadFile as error:
                self.problems.append(f"{path}: the picture in line {number} was skipped: {error}")
        return found

    def _lines(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            for line in file:
                self._progress.advance(len(line))
                yield line

    def result(self) -> Json:
        return self.counts | {"stored": self._batch.stored, "known": self._batch.known, "problems": self.problems}


def conversations(paths: Sequence[Path]) -> list[list[Path]]:
    """Oldest first. A subagent's file is read after its conversation's, which says whether its turn was private."""
    grouped: dict[Path, set[Path]] = {}
    for given in paths:
        if not (given.is_dir() or given.is_file()):
            raise Failure(f"{given} is not a file or folder. Name Claude Code's transcripts, or a folder of them.")
        for path in filter(Path.is_file, given.resolve().rglob("*.jsonl") if given.is_dir() else [given.resolve()]):
            folder = next((parent.parent for parent in path.parents if parent.name == "subagents"), None)
            own = Path(f"{folder}.jsonl") if folder and Path(f"{folder}.jsonl").is_file() else path
            if own not in grouped:
                grouped[own] = set(filter(Path.is_file, (own.with_suffix("") / "subagents").rglob("*.jsonl")))
    if not grouped:
        raise Failure(f"There are no transcripts (*.jsonl) in {', '.join(map(str, paths))}.")
    return [[own, *sorted(grouped[own])] for own in sorted(grouped, key=lambda own: (own.stat().st_mtime, own))]


def run(paths: Sequence[str], again: bool) -> tuple[Json, str]:
    usual = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    found, rules = conversations([Path(path).expanduser() for path in paths] or [usual]), PrivacyRules()
    daemon = locate.find()
    # The token stands for the memory, whose address may change. Other exclusions call for another reading.
    history = state.file_name(json.dumps([daemon.token, rules.excluded]))
    done = state.read("imported", history)
    marks = {str(files[0]): [[path.stat().st_size, path.stat().st_mtime_ns] for path in files] for files in found}
    due = [files for files in found if again or done.get(str(files[0])) != marks[str(files[0])]]
    progress = Progress(sum(size for files in due for size, _ in marks[str(files[0])]))
    work = Import(daemon, rules, progress, again)
    work.counts["unchanged"] = len(found) - len(due)
    try:
        for files in due:
            if work.conversation(files):
                done[str(files[0])] = marks[str(files[0])]
    finally:
        progress.clear()
        state.write(done, "imported", history)
        for problem in work.problems[:MAX_PROBLEMS_SHOWN]:
            output.warn(problem)
        if len(work.problems) > MAX_PROBLEMS_SHOWN:
            output.warn(f"and {len(work.problems) - MAX_PROBLEMS_SHOWN:,} more, which --json lists")
    return work.result(), _summary(work.result())


def _summary(result: Json) -> str:
    labels = {
        "conversations": "Conversations read",
        "unchanged": "Unchanged since the last import",
        "stored": "New prompts, replies and tool calls",
        "known": "Already known",
        "pictures": "New pictures",
        "withheld": "Private records left out",
        "damaged": "Damaged lines skipped",
    }
    shown = [name for name in labels if result[name] or name in ("conversations", "stored")]
    return "\n".join(f"{labels[name]}: {result[name]:,}" for name in shown)


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("import", "Read Claude Code's transcripts into the memory. Nothing is stored twice.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders; by default ~/.claude/projects")
    parser.add_argument("--again", action="store_true", help="also read what has not changed, as after an upgrade")
    options = parser.parse_intermixed_args(arguments)
    return output.report(lambda: run(options.paths, options.again), options.json)
