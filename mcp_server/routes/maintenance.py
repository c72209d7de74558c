"""Routes for `engram doctor` and `engram reindex`. Only the daemon has the devices, and perhaps the data folder."""

import asyncio
import threading
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from creature import Creature
from mcp_server.guard import refusal
from mcp_server.routes.parsing import action_route, query_route, read_json
from memory.api import STOPPING, check_memory
from memory.inputs import StrictInput


class Checks(StrictInput):
    deep: bool = False


class TailPose(StrictInput):
    angle: float | None = None


class SoundLevel(StrictInput):
    seconds: float = 0.5


class Reindex(StrictInput):
    embed: bool = False


def maintenance_routes(creature: Creature) -> list[Route]:
    memory = creature.memory
    one_at_a_time = threading.Lock()  # Each run reads the whole database and both models.

    def checks(given: Checks) -> dict[str, Any]:
        with one_at_a_time:
            return {"checks": [asdict(each) for each in check_memory(memory.settings, memory.clock, deep=given.deep)]}

    async def reindex(request: Request) -> Response:
        given = Reindex.parse(await read_json(request))
        try:
            return JSONResponse(await run_in_threadpool(memory.reindex, embed=given.embed))
        except asyncio.CancelledError:  # A daemon that is stopping does not wait minutes for a request.
            return refusal(503, STOPPING)

    return [
        Route("/api/reindex", reindex, methods=["POST"]),
        query_route("/api/checks", Checks, checks),
        action_route("/api/tail", TailPose, lambda given: asdict(creature.body.pose_tail(given.angle))),
        action_route("/api/microphone/level", SoundLevel, lambda given: creature.listener.level(given.seconds)),
    ]
