"""Routes for Claude Code's hooks, for projects and for working memory."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from creature import Creature
from creature.start_context import prompt_context, start_context
from mcp_server.events import given_back
from mcp_server.routes.parsing import Arguments, action_route, query_route, read_json
from memory.conversations.events import Project, RecallRequest, StartRequest
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.inputs import Label, StrictInput, Text


class Events(StrictInput):
    events: list[Any]


class Undelivered(StrictInput):
    ids: list[Label]


class Named(StrictInput):
    project: Label | None = None


class Edit(WorkingMemoryEdit):
    base: Text | None = None


def conversation_routes(creature: Creature) -> list[Route]:
    talks = creature.memory.conversations

    def projects(given: Named) -> dict[str, Any]:
        return talks.projects.one(given.project) if given.project else {"projects": talks.projects.all()}

    def telling_route(
        path: str, arguments: type[Arguments], tell: Callable[[Creature, Arguments], dict[str, Any]]
    ) -> Route:
        """For an answer that carries events, which a hook that has given up must not cost."""

        async def endpoint(request: Request) -> Response:
            answer = await run_in_threadpool(tell, creature, arguments.parse(await read_json(request)))
            await given_back(creature.inbox, answer.get("events", []), request)
            return JSONResponse(answer)

        return Route(path, endpoint, methods=["POST"])

    return [
        action_route("/api/conversations/events", Events, lambda given: talks.take(given.events)),
        telling_route("/api/conversations/context", StartRequest, start_context),
        telling_route("/api/conversations/recall", RecallRequest, prompt_context),
        action_route(
            "/api/events/give-back", Undelivered, lambda given: {"waiting": creature.inbox.give_back(given.ids)}
        ),
        action_route("/api/projects/resolve", Project, lambda given: {"name": talks.projects.resolve(given)}),
        query_route("/api/projects", Named, projects),
        query_route(
            "/api/notes", Named, lambda given: asdict(talks.scratchpads.apply(WorkingMemoryEdit(project=given.project)))
        ),
        action_route("/api/notes", Edit, lambda given: asdict(talks.scratchpads.apply(given, given.base))),
    ]
