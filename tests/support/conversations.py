"""Conversations as a client reports them."""

import itertools
import uuid
from datetime import UTC, datetime, timedelta

from memory.conversations.events import RecallRequest, StartRequest

SHOP = {"key": "example.org/acme/shop", "name": "shop"}
_seconds = itertools.count()


def event(kind, session="one", project=SHOP, **fields):
    at = datetime(2026, 3, 10, 9, tzinfo=UTC) + timedelta(seconds=next(_seconds))
    return {"kind": kind, "session": session, "project": project, "at": at.isoformat()} | fields


def tool(name, given="", output="", failed=False):
    """`given` is a file for the tools that take one, and otherwise the command or pattern."""
    files = [given] if name in ("Read", "Edit", "Write") else []
    return {"tool": name, "files": files, "input": given, "output": output, "failed": failed}


def turn(prompt, *steps, **where):
    """A step is a tool call or something that Claude says; the last is its final reply."""
    where["prompt_id"] = str(uuid.uuid4())
    events = [event("prompt", text=prompt, **where)]
    for position, step in enumerate(steps, 1):
        if isinstance(step, str):
            events.append(event("reply", text=step, final=position == len(steps), **where))
        else:
            events.append(event("tool", tool_use_id=str(uuid.uuid4()), **step, **where))
    return events


def context(memory, session="two", project=SHOP, **fields):
    return memory.conversations.context(StartRequest.parse({"session": session, "project": project} | fields))[
        "context"
    ]


def recall(memory, prompt, session="two", project=SHOP, seconds=30):
    return memory.conversations.recall(RecallRequest(session=session, project=project, prompt=prompt, seconds=seconds))
