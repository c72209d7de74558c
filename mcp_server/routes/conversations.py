"""Routes for Claude Code's hooks, for projects and for working memory."""

from dataclasses import asdict
from typing import Any

from starlette.routing import Route

from creature import Creature
from creature.arrival import start_context
from mcp_server.routes.parsing import action_route, query_route
from memory.conversations.events import Arrival, Cue, Project
from memory.conversations.scratchpads import Jotting
from memory.fields import Checked, Label, Text


class Events(Checked):
    events: list[Any]


class Named(Checked):
    project: Label | None = None


class Edit(Jotting):
    base: Text | None = None


def conversation_routes(creature: Creature) -> list[Route]:
    talks = creature.memory.conversations

    def projects(given: Named) -> dict[str, Any]:
        return talks.projects.one(given.project) if given.project else {"projects": talks.projects.all()}

    return [
        action_route("/api/conversations/events", Events, lambda given: talks.take(given.events)),
        action_route("/api/conversations/context", Arrival, lambda given: start_context(creature, given)),
        action_route("/api/conversations/recall", Cue, lambda given: {"context": talks.recall(given)}),
        action_route("/api/projects/resolve", Project, lambda given: {"name": talks.projects.resolve(given)}),
        query_route("/api/projects", Named, projects),
        query_route("/api/notes", Named, lambda given: asdict(talks.scratchpads.apply(Jotting(project=given.project)))),
        action_route("/api/notes", Edit, lambda given: asdict(talks.scratchpads.apply(given, given.base))),
    ]
