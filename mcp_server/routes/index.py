"""Rebuilding the indexes."""

from starlette.routing import Route

from mcp_server.routes.parsing import action_route
from memory import Memory
from memory.fields import Checked


class Reindex(Checked):
    embed: bool = False


def index_routes(memory: Memory) -> list[Route]:
    return [action_route("/api/reindex", Reindex, lambda given: memory.reindex(embed=given.embed))]
