"""Commands that take files in and out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import locate
from engram.client.errors import Failure
from engram.client.files import download
from engram.client.files import export as exporting
from engram.client.files.batch import FileBatch
from engram.client.output import printable

MAX_NAMED = 20
ANY_PATH = click.Path(path_type=Path, readable=False)


@command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--description", help="What it shows; otherwise one is generated.")
@click.option("--tags", "--tag", "tags", multiple=True, metavar="A,B", help="Tags; otherwise some are generated.")
@click.option("--source", help="user, generated, url, ingested, screenshot or camera.")
@click.option("--source-detail", help="The URL or the prompt that it came from.")
@click.option("--type", help="image, video, audio, document or file; by default, what its content is.")
@click.option("--text", "extracted_text", help="What it says, in place of what would be read.")
@click.option("--project", help="The project it belongs to.")
@click.option("--at", "timestamp", metavar="TIME", help="When it happened, if not at its own date or now.")
@click.option("--max-mb", type=click.IntRange(1), default=download.DEFAULT_MAX_MB, help="The largest download.")
def ingest(paths: tuple[str, ...], tags: tuple[str, ...], max_mb: int, **fields: Any) -> Output:
    """Store files, whole folders and URLs. Run it again to resume: what is there already is not stored twice."""
    batch = FileBatch(max_download_mb=max_mb)
    batch.gather(path if download.is_url(path) else Path(path) for path in paths)
    daemon = locate.find()
    starts = [0, *accumulate(_size(item.source) for item in batch.items)]
    with _progress_bar(starts[-1]) as show:

        def advance(number: int, sent: int) -> None:
            show(starts[number] + sent, f"{number + 1}/{len(batch.items)} {batch.items[number].label[-40:]}")

        try:
            batch.send(daemon, fields | {"tags": ",".join(tags) or None}, advance)
        except KeyboardInterrupt:
            batch.stopped = Failure("Interrupted.")
    failure = None
    if batch.stopped:
        failure = f"{batch.stopped} Run the same command again to go on."
    elif batch.failures:
        others = f" (and {len(batch.failures) - 1:,} more)" if len(batch.failures) > 1 else ""
        failure = "{path} was not stored: {error}".format(**batch.failures[0]) + others
    data = batch.counts() | {"results": batch.results, "failures": batch.failures, "skips": batch.skips}
    return Output(data, batch.report(MAX_NAMED), failure)


@command()
@click.argument("folder", type=ANY_PATH)
def export(folder: Path) -> Output:
    """Write every file, a JSON sidecar for each, and an index.jsonl of all memories."""
    daemon = locate.find()
    total = sum(daemon.get("/api/status")["counts"].values())
    with _progress_bar(total) as show:
        done = exporting.export(daemon, folder, lambda count: show(count, "Exporting"))
    lines = [f"Without its file: {failure['id']}: {failure['error']}" for failure in done.failures]
    lines.append(f"Exported {done.records:,} memories and {done.files:,} files to {folder}.")
    failure = "Some files could not be exported; `engram doctor --deep` checks them." if done.failures else None
    return Output(vars(done) | {"folder": str(folder)}, "\n".join(lines), failure)


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=total)
        yield lambda done, label: progress.update(bar, completed=done, description=printable(label))


def _size(source: Path | str) -> int:
    with suppress(OSError, ValueError):
        return source.stat().st_size if isinstance(source, Path) else 0
    return 0
