"""The tool that teaches a thing by name."""

from mcp_server import render
from mcp_server.tools.tool import ALTERS, Result, Tool
from memory import Memory
from memory.api import Teaching


def thing_tools(memory: Memory) -> list[Tool]:
    def teach(given: Teaching) -> Result:
        answer = memory.things.teach(given)
        taught = answer.get("taught")
        shown = taught and memory.gallery.frame(memory.records.get(taught["id"]), box=taught["box"])
        return [render.things(answer), *([shown[0]] if shown else [])]

    description = "Learn a thing or pet (no people) from 1 to 3 pictures, so search finds that one. No argument lists."
    return [Tool("teach", "Teach a thing", description, Teaching, teach, ALTERS)]
