"""Routes for a display such as the viewer: the live feed, the stream of memories, and the lists of choices."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from body import PATTERNS
from creature import Creature
from mcp_server.arguments import Nothing
from mcp_server.routes.parsing import PERIOD, parameters, query_route
from memory import BadInput
from memory.api import Hit, PagedQuery
from memory.inputs import SOURCES, TYPES

# A feed ends by itself, so that it never delays a shutdown. A client that is still shown asks again.
FEED_SECONDS = 1.0
FRAME_SECONDS = 0.04
SLOW_STATE_SECONDS = 0.3
BRIEF_FIELDS = (
    "id", "type", "source", "timestamp", "local_time", "snippet", "tags", "filename", "project", "speaker", "place",
    "pinned", "simulated", "superseded_by", "match", "count", "where", "seconds", "later",
    "later_snippets", "session", "kind", "done", "embedded", "problem",
)  # fmt: skip


def live_routes(creature: Creature) -> list[Route]:
    memory = creature.memory

    def slow_state() -> dict[str, Any]:
        reading = creature.body.climate()
        return {
            "climate": asdict(reading) if reading else None,
            "change": next(iter(memory.trail(None, 1)), None),
            "revision": memory.revision(),
            "alerts": [alert["id"] for alert in creature.alerts.waiting()],
            "today": memory.now().date().isoformat(),
        }

    async def lines() -> AsyncIterator[str]:
        now = asyncio.get_running_loop().time
        end, slow_state_due = now() + FEED_SECONDS, now()
        sent: dict[str, Any] = {}
        while not sent or now() < end:
            state = creature.body_state()
            if now() >= slow_state_due:
                state |= await run_in_threadpool(slow_state)
                slow_state_due = now() + SLOW_STATE_SECONDS
            if changed := {name: value for name, value in state.items() if name not in sent or sent[name] != value}:
                sent |= changed
                yield json.dumps(changed, separators=(",", ":")) + "\n"
            await asyncio.sleep(FRAME_SECONDS)

    async def feed(request: Request) -> Response:
        Nothing.parse(parameters(request))
        return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"Cache-Control": "no-store"})

    def stream(query: PagedQuery) -> dict[str, Any]:
        in_time_order = not (query.query.strip() or query.like or query.recent or query.by == "stored")
        if query.before and not in_time_order:
            raise BadInput("before pages in the order of time, so it goes with none of q, like, recent and by=stored")
        answer = memory.search(query)
        more = in_time_order and len(answer.hits) == query.limit
        return {
            "results": [_brief(hit) for hit in answer.hits],
            "before": PagedQuery.cursor(answer.hits[-1].record) if more else None,
            "unindexed": answer.unindexed,
            "notes": answer.notes,
        }

    def choices(_: Nothing) -> dict[str, Any]:
        return {
            "moods": {name: mood.color for name, mood in creature.body.moods.items()},
            "gestures": list(creature.body.gestures),
            "patterns": list(PATTERNS),
            "types": TYPES,
            "sources": SOURCES,
        }

    return [
        Route("/api/live", feed),
        query_route("/api/stream", PagedQuery, stream, q="query", **PERIOD),
        query_route("/api/choices", Nothing, choices),
    ]


def _brief(hit: Hit) -> dict[str, Any]:
    """A record may hold megabytes of text, which a list has no use for."""
    whole = hit.to_json()
    return {name: whole[name] for name in BRIEF_FIELDS} | {
        "box": hit.box,
        "has_file": bool(hit.record.asset_path),
        "is_pdf": (hit.record.asset_path or "").endswith(".pdf"),
        "fired": "reminder" in hit.record.details,
    }
