"""The briefing and working-memory tools, and the project that a call comes from."""

import json
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from creature import Creature
from creature.briefing import briefing
from mcp_server import render
from mcp_server.tools.tool import ADDS, READS, Result, Tool
from memory import BadInput, Memory
from memory.api import GLOBAL, BriefingRequest, Project, WorkingMemoryEdit

PROJECT_HEADER = "Engram-Project"


async def project_of(memory: Memory, named: str | None, request: Request | None) -> str | None:
    """The one that is `named`, or else that of the client's folder. None is everywhere."""
    if named:
        return None if named.strip().lower() == GLOBAL else named
    if not request or not (header := request.headers.get(PROJECT_HEADER)):
        return None
    try:
        project = Project.parse(json.loads(unquote(header)))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the {PROJECT_HEADER} header is not a project: {error}") from None
    return await run_in_threadpool(memory.conversations.projects.resolve, project)


def conversation_tools(creature: Creature) -> list[Tool]:
    memory = creature.memory

    async def brief(given: BriefingRequest, request: Request | None) -> Result:
        project = await project_of(memory, given.project, request)
        # Claude Desktop starts in a folder that is no project.
        if (
            project
            and not given.project
            and not await run_in_threadpool(memory.conversations.projects.is_in_use, project)
        ):
            project = None
        answer = await run_in_threadpool(briefing, creature, given.model_copy(update={"project": project}))
        return str(answer["context"])

    async def working_memory(given: WorkingMemoryEdit, request: Request | None) -> Result:
        edit = given.model_copy(update={"project": await project_of(memory, given.project, request)})
        saved = await run_in_threadpool(memory.conversations.scratchpads.apply, edit)
        name = f"Working memory of {saved.project}" + (f" (status: {saved.status})" if saved.status else "")
        if given.model_fields_set - {"project"}:
            return f"{name} is saved: {len(saved.text):,} characters."
        return f"{name}:\n{render.recalled(saved.text)}" if saved.text else f"{name} is empty."

    return [
        Tool(
            "briefing",
            "Briefing",
            "Where the work was left, open tasks, the user's rules, decisions and recent work. With since and until: "
            "what happened in that period, or what is due in it.",
            BriefingRequest,
            brief,
            READS,
        ),
        Tool(
            "working_memory",
            "Working memory",
            "Read or write the project's Markdown scratchpad, which comes back at every start and after compaction. "
            "Keep the plan and open threads there, briefly.",
            WorkingMemoryEdit,
            working_memory,
            ADDS,
        ),
    ]
