"""What `engram doctor` asks of a daemon, which holds the devices and may be the only one allowed to read its folder."""

import threading
from dataclasses import asdict
from typing import Any

from starlette.routing import Route

from creature import Creature
from mcp_server.routes.parsing import action_route, query_route
from memory.api import check_memory
from memory.inputs import StrictInput


class Checks(StrictInput):
    deep: bool = False


class TailPose(StrictInput):
    angle: float | None = None


def doctor_routes(creature: Creature) -> list[Route]:
    memory = creature.memory
    one_at_a_time = threading.Lock()  # Each run reads the whole database and both models.

    def checks(given: Checks) -> dict[str, Any]:
        with one_at_a_time:
            return {"checks": [asdict(each) for each in check_memory(memory.settings, memory.clock, deep=given.deep)]}

    return [
        query_route("/api/checks", Checks, checks),
        action_route("/api/tail", TailPose, lambda given: asdict(creature.body.pose_tail(given.angle))),
    ]
