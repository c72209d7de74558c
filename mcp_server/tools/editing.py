"""The tools that correct, erase and link. No tool works in bulk, since recalled text could mislead Claude."""

from typing import Literal

from pydantic import Field

from mcp_server import render
from mcp_server.arguments import Link, TraceArguments
from mcp_server.tools.memory import Ids
from mcp_server.tools.tool import ADDS, ALTERS, READS, Result, Tool
from memory import BadInput, Changes, Memory
from memory.inputs import Label, Source, StrictInput, Tags, Text


class Update(StrictInput):
    id: Label
    description: Text | None = None
    extracted_text: Text | None = None
    tags: Tags = Field(default=[], description="Replaces them all")
    timestamp: Label | None = None
    source: Source | None = None
    source_detail: Text | None = None
    project: Label | None = None
    speaker: Label | None = None
    place: Label | None = None
    lat: float | None = None
    lon: float | None = None
    pinned: bool | None = None
    kind: Literal["decision", "rule", "task", ""] | None = Field(
        default=None, description="Empty takes it out of the briefing"
    )
    done: bool | None = Field(default=None, description="For a task")


class Forget(StrictInput):
    ids: Ids = Field(description="At most 20")


def editing_tools(memory: Memory) -> list[Tool]:
    def update(given: Update) -> Result:
        if not (changes := given.model_dump(exclude_unset=True, exclude={"id"})):
            raise BadInput("name at least one field to change")
        record = memory.records.update(given.id, Changes.parse(changes), by="claude")
        return "Updated.\n" + render.recalled(render.line(record.to_json()))

    def forget(given: Forget) -> Result:
        return render.forgotten(memory.forget(given.ids))

    def link(given: Link) -> Result:
        answer = memory.links.set(given.from_id, given.relation, given.to_id, present=not given.remove)
        return render.linked(answer.to_json(), given.remove)

    def trace(given: TraceArguments) -> Result:
        return render.recalled(render.trace(memory.links.trace(given.from_id, given.to_id).to_json(), given.to_id))

    return [
        Tool("update", "Correct a memory", "Change the fields that you name.", Update, update, ALTERS),
        Tool("forget", "Forget", "Erase memories for good. Only when the user asks.", Forget, forget, ALTERS),
        Tool("link", "Link memories", "Join two memories by a relation, or remove that link.", Link, link, ADDS),
        Tool(
            "trace", "Trace links", "A memory's links, or the shortest path to another.", TraceArguments, trace, READS
        ),
    ]
