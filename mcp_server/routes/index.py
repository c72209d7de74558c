"""Rebuilding the indexes."""

import asyncio

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mcp_server.guard import refusal
from mcp_server.routes.parsing import read_json
from memory import Memory
from memory.api import STOPPING
from memory.inputs import StrictInput


class Reindex(StrictInput):
    embed: bool = False


def index_routes(memory: Memory) -> list[Route]:
    async def reindex(request: Request) -> Response:
        given = Reindex.parse(await read_json(request))
        try:
            return JSONResponse(await run_in_threadpool(memory.reindex, embed=given.embed))
        except asyncio.CancelledError:  # A daemon that is stopping does not wait minutes for a request.
            return refusal(503, STOPPING)

    return [Route("/api/reindex", reindex, methods=["POST"])]
