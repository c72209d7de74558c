"""Routes that download, merge and restore a backup."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain

from anyio import from_thread
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from mcp_server.arguments import Nothing
from mcp_server.routes.parsing import action_route, parameters
from memory import Memory
from memory.inputs import StrictInput

HEADERS = {"Content-Disposition": 'attachment; filename="engram.tar"', "Cache-Control": "no-store"}


class RestoreArguments(StrictInput):
    overwrite: bool = False


class _Download(Response):
    """Releases the backup's lock and snapshot however the download ends."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as stack:
            chunks = await run_in_threadpool(stack.enter_context, self._memory.backups.pack())
            # Made before the response begins, while an error status can still be sent.
            first = await run_in_threadpool(chunks.__next__)
            answer = StreamingResponse(chain([first], chunks), headers=HEADERS, media_type="application/x-tar")
            await answer(scope, receive, send)


def backup_routes(memory: Memory, restart: Callable[[], None]) -> list[Route]:
    async def download(request: Request) -> Response:
        Nothing.parse(parameters(request))
        return _Download(memory)

    def kept(_: Nothing) -> object:
        memory.backups.note_kept()
        return memory.backups.status()

    def merge(request: Request) -> Response:
        Nothing.parse(parameters(request))
        return JSONResponse(memory.backups.merge(_body(request)))

    def restore(request: Request) -> Response:
        overwrite = RestoreArguments.parse(parameters(request)).overwrite
        staged = memory.backups.stage(_body(request), overwrite=overwrite)
        return JSONResponse(staged, background=BackgroundTask(restart))

    return [
        Route("/api/backup", download),
        action_route("/api/backup/kept", Nothing, kept),
        Route("/api/merge", merge, methods=["POST"]),
        Route("/api/restore", restore, methods=["POST"]),
    ]


def _body(request: Request) -> Iterator[bytes]:
    """The request's body, to be read on a worker thread."""
    stream = request.stream()

    async def next_chunk() -> bytes | None:
        return await anext(stream, None)

    while (chunk := from_thread.run(next_chunk)) is not None:
        yield chunk
