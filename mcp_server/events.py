"""Waiting for the inbox without holding a thread."""

import asyncio

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from creature.inbox import Inbox
from memory import Record

# Claude Code gives up on a call that has sent nothing for a minute.
MAX_WAIT_SECONDS = 55.0


async def wait_for_events(
    inbox: Inbox, seconds: float, request: Request | None, *, waking_only: bool = False
) -> list[Record]:
    """If the caller has disconnected, the events stay in the inbox for the next caller."""
    loop = asyncio.get_running_loop()
    arrived = asyncio.Event()
    deadline = loop.time() + min(seconds, MAX_WAIT_SECONDS)
    with inbox.listening(lambda: loop.call_soon_threadsafe(arrived.set)):
        while not (events := await run_in_threadpool(inbox.take, waking_only=waking_only)):
            try:
                await asyncio.wait_for(arrived.wait(), deadline - loop.time())
            except TimeoutError:
                break
            arrived.clear()
            if request and await request.is_disconnected():
                break
    return [] if await requeue_if_gone(inbox, [event.id for event in events], request) else events


async def requeue_if_gone(inbox: Inbox, event_ids: list[str], request: Request | None) -> bool:
    """Returns the events to the inbox if the caller has disconnected while they were being fetched."""
    if not (event_ids and request and await request.is_disconnected()):
        return False
    await run_in_threadpool(inbox.give_back, event_ids)
    return True
