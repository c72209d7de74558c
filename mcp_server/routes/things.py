"""Routes that teach things, and that examine a large library."""

from starlette.routing import Route

from mcp_server.arguments import Nothing
from mcp_server.routes.parsing import action_route, query_route
from memory import Memory
from memory.api import Teaching
from memory.inputs import StrictInput


class Examine(StrictInput):
    start: bool = False


def thing_routes(memory: Memory) -> list[Route]:
    return [
        query_route("/api/things", Nothing, lambda _: memory.things.teach(Teaching())),
        query_route("/api/things/seen", Nothing, lambda _: {"things": memory.things.last_seen()}),
        action_route("/api/things", Teaching, memory.things.teach),
        action_route("/api/examine", Examine, lambda given: memory.things.library(start=given.start)),
    ]
