"""Waiting for the inbox without holding a thread."""

import asyncio
from contextlib import suppress

from starlette.requests import Request

from creature.inbox import Inbox
from memory import Record

# Claude Code gives up on a call that has sent nothing for a minute.
LONGEST_WAIT_SECONDS = 55.0


async def wait_for_events(inbox: Inbox, seconds: float, request: Request | None) -> list[Record]:
    """Takes nothing for a caller who has hung up, so that the event goes to the next one."""
    loop = asyncio.get_running_loop()
    arrived = asyncio.Event()
    with inbox.listening(lambda: loop.call_soon_threadsafe(arrived.set)), suppress(TimeoutError):
        async with asyncio.timeout(min(seconds, LONGEST_WAIT_SECONDS)):
            while not (events := inbox.take()):
                await arrived.wait()
                arrived.clear()
                if request and await request.is_disconnected():
                    return []
            return events
    return []
