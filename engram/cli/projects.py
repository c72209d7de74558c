"""Commands for projects: their briefing, tasks and working memory."""

import copy
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import locate
from engram.client.errors import Failure
from engram.client.http import DaemonClient
from engram.client.project import identify
from mcp_server import render
from mcp_server.render.body import minute
from mcp_server.render.wording import counted


@command()
@click.argument("name", required=False)
@click.option("--status", help='Set its status, such as "paused". An empty one is "active".')
def projects(name: str | None, status: str | None) -> Output:
    """List the projects, or show one with its conversations. A NAME of . is this folder's."""
    daemon = locate.find()
    if name is None and status is None:
        answer = daemon.get("/api/projects")
        return Output(answer, "\n".join(map(_project, answer["projects"])) or "No projects yet.")
    name = _here(daemon) if name in (None, ".") else name
    answer = daemon.get("/api/projects", {"project": name})
    if status is not None:
        daemon.post("/api/notes", {"project": name, "status": status})
        answer = daemon.get("/api/projects", {"project": name})
    return Output(answer, "\n\n".join([_project(answer), *map(_conversation, answer["latest"])]))


@command("working-memory")
@click.argument("project", required=False)
@click.option("--project", "named", help="The same as PROJECT.")
@click.option("--global", "everywhere", is_flag=True, help="The one that every project gets.")
@click.option("--append", metavar="TEXT", help="Add this at the end; - reads standard input.")
@click.option("--replace", metavar="TEXT", help="Replace it all; - reads standard input.")
@click.option("--edit", "-e", is_flag=True, help="Open it in $EDITOR.")
def working_memory(project: str | None, named: str | None, everywhere: bool, edit: bool, **given: str | None) -> Output:
    """Show or change the working memory of a project; by default, of this folder's."""
    changes = {name: sys.stdin.read() if text == "-" else text for name, text in given.items() if text is not None}
    if len(changes) + edit > 1:
        raise click.UsageError("Give only one of --append, --replace and --edit.")
    if bool(project) + bool(named) + everywhere > 1:
        raise click.UsageError("Name one project, or --global.")
    daemon = locate.find()
    name = "global" if everywhere else project or named or "."
    saved = daemon.post("/api/notes", {"project": _here(daemon) if name == "." else name} | changes)
    if edit:
        saved = _edit(daemon, saved)
    return Output(saved, saved["text"] or f"The working memory of {saved['project']} is empty.")


notes = copy.copy(working_memory)
notes.name, notes.hidden = "notes", True


@command()
@click.argument("project", required=False)
@click.option("--project", "named", help="The same as PROJECT.")
@click.option("--since", "--from", "since", metavar="TIME", help="Tell of a period that starts then.")
@click.option("--until", "--to", "until", metavar="TIME", help="Its end; a bare date includes that day.")
def briefing(project: str | None, named: str | None, **period: str | None) -> Output:
    """Show what Claude is told at a start, or what happened in a period.

    By default it is of this folder's project if that has memories, and else of all. The PROJECT global is all.
    """
    daemon = locate.find()
    answer = daemon.get("/api/briefing", {"project": _chosen(daemon, project or named), **period})
    return Output(answer, "\n".join(answer["context"].splitlines()[1:-1]))


@command()
@click.argument("project", required=False)
def tasks(project: str | None) -> Output:
    """List the open tasks. `engram update ID --done` closes one.

    By default those of this folder's project if that has memories, and else all. The PROJECT global is all.
    """
    daemon = locate.find()
    answer = daemon.get("/api/tasks", {"project": _chosen(daemon, project)})
    return Output(answer, render.lines(answer["results"]) or "No task is open.")


def _chosen(daemon: DaemonClient, name: str | None) -> str | None:
    if name:
        return None if name == "global" else _here(daemon) if name == "." else name
    key = identify(Path.cwd())["key"]
    return next((one["name"] for one in daemon.get("/api/projects")["projects"] if one["key"] == key), None)


def _edit(daemon: DaemonClient, saved: dict[str, Any]) -> Any:
    """What Claude appends meanwhile is kept."""
    if (text := click.edit(saved["text"] and saved["text"] + "\n", extension=".md")) is None:
        return saved
    try:
        return daemon.post("/api/notes", {"project": saved["project"], "replace": text, "base": saved["text"]})
    except Failure as failure:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="notes-", suffix=".md", delete=False) as file:
            file.write(text)
        raise Failure(f"{str(failure).rstrip('.')}. Your text is in {file.name}.") from None


def _here(daemon: DaemonClient) -> str:
    return str(daemon.post("/api/projects/resolve", identify(Path.cwd()))["name"])


def _project(project: dict[str, Any]) -> str:
    conversations = counted(project["conversations"], "conversation")
    facts = [project["name"], project["status"], f"last active {minute(project['last_active'])}", conversations]
    return " · ".join(filter(None, [*facts, project["key"]]))


def _conversation(conversation: dict[str, Any]) -> str:
    facts = [
        minute(conversation["started"]),
        conversation["session"],
        f"{conversation['messages']:,} messages",
        conversation["summary_id"],
    ]
    return "\n  ".join([" · ".join(filter(None, facts)), *(conversation["summary"] or "").splitlines()])
