"""Commands that store and recall."""

import sys
from pathlib import Path
from typing import Any

import click

from engram.cli.command import Output, command
from engram.cli.filters import filter_options
from engram.client import locate
from engram.client.capture.redaction import holds_a_key
from engram.client.files import originals
from engram.client.http import memory_path
from mcp_server import render


@command()
@click.argument("text", nargs=-1, required=True)
@click.option("--tags", "--tag", "tags", multiple=True, metavar="A,B", help="Tags, separated by commas.")
@click.option("--at", metavar="TIME", help="When it happened, if not now.")
@click.option("--project", help="The project it belongs to.")
@click.option("--pin", "pinned", is_flag=True, help="Pin it, so that Claude gets it at every start.")
@click.option("--kind", type=click.Choice(["decision", "rule", "task"]), help="Put it in the briefing as one of these.")
@click.option("--replaces", multiple=True, metavar="ID,ID", help="The memories that it outdates.")
@click.option("--place", help="Where it happened.")
def remember(
    text: tuple[str, ...], tags: tuple[str, ...], replaces: tuple[str, ...], at: str | None, **fields: Any
) -> Output:
    """Store a note. With - as TEXT, it is read from standard input."""
    description = sys.stdin.read() if text == ("-",) else " ".join(text)
    note = {"description": description, "tags": ",".join(tags), "timestamp": at}
    fields["replaces"] = ",".join(replaces)
    daemon = locate.find()
    (memory_id,) = daemon.post("/api/memories", note | {name: value for name, value in fields.items() if value})["ids"]
    record = daemon.get(memory_path(memory_id))
    if holds_a_key(description):
        click.echo(
            "Warning: this seems to hold a secret key. It is stored as written; `engram forget` erases it.", err=True
        )
    earlier = [] if replaces else daemon.get(f"{memory_path(memory_id)}/earlier")["results"]
    advice = [render.may_replace(earlier, f"engram link {memory_id} supersedes {{}}")] if earlier else []
    told = "\n".join([render.stored(record, replaces), *advice])
    return Output(record | {"may_replace": [one["id"] for one in earlier]}, told)


@command()
@click.argument("query", nargs=-1)
@filter_options
@click.option("--like", metavar="ID", help="Find memories similar to this one.")
@click.option("--order", type=click.Choice(["best", "newest"]), help="newest lists strong hits from the latest back.")
@click.option("--mode", type=click.Choice(["hybrid", "semantic", "metadata"]), help="metadata uses no model.")
@click.option("--limit", "-n", type=click.IntRange(1, 1000), help="How many hits; ten by default.")
@click.option("--recent", is_flag=True, help="List the latest stored.")
@click.option("--stats", is_flag=True, help="The same as `engram status`.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the first sighting, marked.")
def search(query: tuple[str, ...], stats: bool, out: Path | None, **filters: Any) -> Output:
    """Find memories by words, meaning or what a picture shows. With no QUERY, list the newest."""
    if stats:
        return _status()
    daemon = locate.find()
    answer = daemon.get("/api/search", {"q": " ".join(query), **filters})
    report = [*render.search_remarks(answer), *render.hit_lines(render.unlisted_hits(answer))]
    if out and (hit := next((hit for hit in answer["results"] if "box" in hit), None)):
        box = ",".join(map(str, hit["box"]))
        with daemon.exchange("GET", f"{memory_path(hit['id'])}/picture?box={box}") as picture:
            out.write_bytes(picture.read())
        report.append(f"Saved {hit['id']}, with the thing marked, as {out}.")
    elif out:
        report.append(f"No hit is a sighting, so {out} was not written.")
    return Output(answer, "\n".join(report))


@command()
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--at", metavar="TIME", help="Around this moment, or during this period.")
@click.option("--from", metavar="TIME", help="The start of the period.")
@click.option("--to", metavar="TIME", help="Its end; a bare date includes that day.")
@click.option("--project", help="Leave out other projects.")
@click.option("--limit", "-n", type=click.IntRange(1, 1000), help="How many lines; 30 by default.")
def timeline(memory_id: str | None, **options: Any) -> Output:
    """Show what surrounded a memory or filled a period; by default, today."""
    answer = locate.find().get("/api/timeline", {"id": memory_id, **options})
    return Output(answer, render.timeline(answer))


@command()
@click.argument("ids", nargs=-1, required=True)
@click.option(
    "--out", type=click.Path(path_type=Path), help="Save the original file under this name, or in this folder."
)
def get(ids: tuple[str, ...], out: Path | None) -> Output:
    """Show whole memories, and save their files."""
    if out and len(ids) > 1 and not out.is_dir():
        raise click.UsageError("With several ids, --out must be a folder that exists.")
    daemon = locate.find()
    records = [daemon.get(memory_path(memory_id)) for memory_id in ids]
    text = "\n\n".join(map(render.whole, records))
    if not out:
        return Output({"results": records}, text)
    saved = []
    for record in records:
        saved.append(target := out / originals.name_for(record) if out.is_dir() else out)
        originals.save(daemon, record, target)
    lines = [text, "", *(f"Saved {target}." for target in saved)]
    return Output({"results": records, "saved": list(map(str, saved))}, "\n".join(lines))


@command()
def status() -> Output:
    """Show counts, projects, pending work, disk space, the last backup and problems."""
    return _status()


def _status() -> Output:
    daemon = locate.find()
    state = daemon.get("/api/status")
    return Output(state, f"Engram {state['version']} at {daemon.url}\n{render.status(state)}")
