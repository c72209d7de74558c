"""Commands that correct, erase and link."""

from typing import Any

import click

from engram.cli.command import Output, command
from engram.cli.filters import filter_options
from engram.client import locate
from engram.client.errors import Failure
from engram.client.http import memory_path
from mcp_server import render


@command()
@click.argument("memory_id", metavar="ID")
@click.option("--description", help="The memory in words.")
@click.option("--text", "extracted_text", help="What its file says.")
@click.option("--tags", metavar="A,B", help="Replaces them all.")
@click.option("--at", "timestamp", metavar="TIME", help="When it happened.")
@click.option("--source", help="Such as user, generated or url.")
@click.option("--source-detail", help="A URL or a prompt.")
@click.option("--project", help="The project it belongs to.")
@click.option("--speaker", help="Who said it.")
@click.option("--place", help="Where it happened.")
@click.option("--lat", type=float, help="Latitude, with --lon.")
@click.option("--lon", type=float, help="Longitude.")
@click.option("--pin/--unpin", "pinned", default=None, help="Pin it, so that Claude gets it at every start.")
@click.option("--kind", help="decision, rule or task. An empty one takes it out of the briefing.")
@click.option("--done/--not-done", default=None, help="For a task.")
def update(memory_id: str, **fields: Any) -> Output:
    """Correct a memory. An empty value clears its field."""
    changes = {name: value for name, value in fields.items() if value is not None}
    if not changes:
        raise click.UsageError("Name at least one field to change.")
    record = locate.find().call("PATCH", memory_path(memory_id), changes)
    return Output(record, render.whole(record, most=2000))


@command()
@click.argument("ids", nargs=-1)
@filter_options
@click.option("--yes", "-y", is_flag=True, help="With a filter, do not ask first.")
def forget(ids: tuple[str, ...], yes: bool, **options: Any) -> Output:
    """Erase memories for good: by id, or all that pass a filter."""
    filters = {name: ",".join(value) if isinstance(value, tuple) else value for name, value in options.items() if value}
    if bool(ids) == bool(filters):
        raise click.UsageError("Name ids, or else a filter such as --project or --at.")
    daemon = locate.find()
    answer = daemon.post("/api/forget", filters or {"ids": ids})
    if filters and (answer["count"] or answer.get("also")):
        what = " and ".join([f"{answer['count']:,} memories", *answer.get("also", [])])
        if not yes and not _agrees(f"Forget {what} for good?"):
            raise Failure(f"None of the {answer['count']:,} memories was forgotten. Answer y, or add --yes.")
        answer = daemon.post("/api/forget", filters | {"confirm": answer["count"]}, seconds=3600)
    return Output(answer, render.forgotten(answer["forgotten"], answer.get("also", [])))


@command()
@click.argument("from_id", metavar="FROM")
@click.argument("relation")
@click.argument("to_id", metavar="TO")
@click.option("--remove", is_flag=True, help="Remove the link instead.")
def link(**given: Any) -> Output:
    """Link two memories: led_to, caused_by, proves, feels_like, supersedes, or any other word."""
    answer = locate.find().post("/api/links", given)
    return Output(answer, render.linked(answer, given["remove"]))


@command()
@click.argument("from_id", metavar="FROM")
@click.argument("to_id", metavar="[TO]", required=False)
def trace(from_id: str, to_id: str | None) -> Output:
    """Show a memory's links, or the shortest path to another."""
    answer = locate.find().get("/api/trace", {"from_id": from_id, "to_id": to_id})
    return Output(answer, render.trace(answer, to_id))


@command()
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--limit", "-n", type=click.IntRange(1, 1000), help="How many entries; 50 by default.")
def audit(memory_id: str | None, limit: int | None) -> Output:
    """Show what was stored, changed and forgotten, the latest first."""
    answer = locate.find().get("/api/audit", {"id": memory_id, "limit": limit})
    entries = [f"{e['at']}  {e['action']:<9}  {e['id']}  {', '.join(e['fields'])}".rstrip() for e in answer["entries"]]
    return Output(answer, "\n".join(entries) or "Nothing yet.")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False
