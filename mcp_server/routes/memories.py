"""Routes that store, find, change and erase memories."""

from functools import partial
from typing import Any

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from creature import Creature, questions
from mcp_server.arguments import Link, TraceArguments
from mcp_server.routes.parsing import PERIOD, action_route, query_route, read_json
from memory import BadInput, Changes, Draft, Query
from memory.api import MAX_LIMIT, Filters, TimelineQuery, require_batch_size
from memory.inputs import StrictInput


class ForgetMatching(Filters):
    """By filter, nothing is erased until `confirm` repeats the count that a first call gave."""

    ids: list[str] = Field(default=[], max_length=MAX_LIMIT)
    confirm: int | None = None
    dry_run: bool = False


class Audit(StrictInput):
    id: str | None = None
    limit: int = Field(default=50, ge=1, le=MAX_LIMIT)


def memory_routes(creature: Creature) -> list[Route]:
    memory = creature.memory

    def store(given: Any) -> Response:
        drafts = _drafts(given) if isinstance(given, list) else [Draft.parse(given)]
        return JSONResponse({"ids": memory.records.add_for_ids(drafts)})

    async def post_memories(request: Request) -> Response:
        return await run_in_threadpool(store, await read_json(request))

    def get_memory(request: Request) -> Response:
        return JSONResponse(memory.records.get(request.path_params["id"]).to_json())

    def earlier(request: Request) -> Response:
        return JSONResponse({"results": [record.to_json() for record in memory.may_replace(request.path_params["id"])]})

    def later(request: Request) -> Response:
        return JSONResponse({"results": [hit.to_json() for hit in memory.later_than(request.path_params["id"])]})

    async def patch_memory(request: Request) -> Response:
        changes = Changes.parse(await read_json(request))
        record = await run_in_threadpool(memory.records.update, request.path_params["id"], changes)
        return JSONResponse(record.to_json())

    def delete_memory(request: Request) -> Response:
        record = memory.records.get(request.path_params["id"])
        memory.forget([record.id])
        return JSONResponse(record.to_json())

    def forget(given: ForgetMatching) -> dict[str, Any]:
        also = {"also": named} if (named := memory.leftovers(given)) else {}
        if given.ids and given.model_fields_set & set(Filters.model_fields):
            raise BadInput("give ids or a filter, not both")
        if given.dry_run:
            count, changes = memory.consequences(given.ids, given)
            return {"count": count, "forgotten": [], "changes": changes} | also
        if given.ids:
            erased = memory.forget(given.ids)
        elif given.confirm is None:
            return {"count": memory.count(given), "forgotten": []} | also
        else:
            erased = memory.forget_matching(given, given.confirm)
        return {"count": len(erased), "forgotten": erased} | also

    def link(given: Link) -> dict[str, Any]:
        return memory.links.set(given.from_id, given.relation, given.to_id, present=not given.remove).to_json()

    renamed = {"q": "query", **PERIOD}
    return [
        Route("/api/memories", post_memories, methods=["POST"]),
        Route("/api/memories/{id}", get_memory),
        Route("/api/memories/{id}", patch_memory, methods=["PATCH"]),
        Route("/api/memories/{id}", delete_memory, methods=["DELETE"]),
        Route("/api/memories/{id}/earlier", earlier),
        Route("/api/memories/{id}/later", later),
        query_route("/api/search", Query, partial(questions.search, creature), **renamed),
        query_route("/api/timeline", TimelineQuery, lambda query: memory.timeline(query).to_json(), **renamed),
        query_route("/api/trace", TraceArguments, lambda ends: memory.links.trace(ends.from_id, ends.to_id).to_json()),
        query_route("/api/audit", Audit, lambda given: {"entries": memory.trail(given.id, given.limit)}),
        action_route("/api/links", Link, link),
        action_route("/api/forget", ForgetMatching, forget),
    ]


def _drafts(given: list[Any]) -> list[Draft]:
    require_batch_size(len(given))
    drafts = []
    for number, fields in enumerate(given, 1):
        try:
            drafts.append(Draft.parse(fields))
        except BadInput as error:
            raise BadInput(f"record {number}: {error}") from None
    return drafts
