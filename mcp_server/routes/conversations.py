"""Routes for Claude Code's hooks, the briefing, projects and for working memory."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from creature import Creature
from creature.briefing import briefing
from creature.start_context import prompt_context, start_context
from mcp_server.arguments import Nothing
from mcp_server.events import requeue_if_gone
from mcp_server.routes.parsing import Arguments, action_route, query_route, read_json
from memory.api import (
    BriefingRequest,
    ConversationPage,
    ImportBatch,
    Project,
    RecallRequest,
    StartRequest,
    WorkingMemoryEdit,
    WriterAnswer,
)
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
    conversations = creature.memory.conversations
    writer = conversations.writer

    def tasks(given: Named) -> dict[str, Any]:
        return {"results": [task.to_json() for task in conversations.open_tasks(given.project)]}

    def statements(given: Named) -> dict[str, Any]:
        return {"results": [record.to_json() for record in conversations.statements(given.project)]}

    def projects(given: Named) -> dict[str, Any]:
        return (
            conversations.projects.one(given.project) if given.project else {"projects": conversations.projects.all()}
        )

    def event_route(
        path: str, arguments: type[Arguments], run: Callable[[Creature, Arguments], dict[str, Any]]
    ) -> Route:
        """For an answer that carries events: they return to the inbox if the hook has disconnected."""

        async def endpoint(request: Request) -> Response:
            answer = await run_in_threadpool(run, creature, arguments.parse(await read_json(request)))
            await requeue_if_gone(creature.inbox, answer.get("events", []), request)
            return JSONResponse(answer)

        return Route(path, endpoint, methods=["POST"])

    return [
        action_route("/api/conversations/events", Events, lambda given: conversations.take(given.events)),
        action_route("/api/import", ImportBatch, conversations.imports.take),
        event_route("/api/conversations/context", StartRequest, start_context),
        event_route("/api/conversations/recall", RecallRequest, prompt_context),
        action_route(
            "/api/events/give-back", Undelivered, lambda given: {"waiting": creature.inbox.give_back(given.ids)}
        ),
        action_route("/api/projects/resolve", Project, lambda given: {"name": conversations.projects.resolve(given)}),
        action_route("/api/conversations/writer/next", Nothing, lambda _: {"request": writer.next_request()}),
        action_route("/api/conversations/writer/answer", WriterAnswer, lambda given: {"kept": writer.take(given)}),
        query_route("/api/briefing", BriefingRequest, partial(briefing, creature), **{"from": "since", "to": "until"}),
        query_route("/api/tasks", Named, tasks),
        query_route("/api/statements", Named, statements),
        query_route("/api/conversation", ConversationPage, creature.memory.conversation),
        query_route("/api/projects", Named, projects),
        query_route(
            "/api/notes",
            Named,
            lambda given: asdict(conversations.scratchpads.apply(WorkingMemoryEdit(project=given.project))),
        ),
        action_route("/api/notes", Edit, lambda given: asdict(conversations.scratchpads.apply(given, given.base))),
    ]
