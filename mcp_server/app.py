"""The whole web application: the routes and `/mcp`, behind the guard."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from creature import Creature
from mcp_server import http_errors
from mcp_server.arguments import Nothing
from mcp_server.guard import Guard, refusal
from mcp_server.routes.backup import backup_routes
from mcp_server.routes.body import body_routes
from mcp_server.routes.conversations import conversation_routes
from mcp_server.routes.files import file_routes
from mcp_server.routes.live import live_routes
from mcp_server.routes.maintenance import maintenance_routes
from mcp_server.routes.memories import memory_routes
from mcp_server.routes.parsing import MAX_BODY_BYTES, CheckedJson, query_route
from mcp_server.routes.things import thing_routes
from mcp_server.routes.viewer import viewer_routes
from mcp_server.settings import ServerSettings
from mcp_server.tools.secret_checks import SecretChecks
from mcp_server.tools.server import create_server


def create_app(
    creature: Creature,
    settings: ServerSettings,
    *,
    token: Callable[[], str],
    version: str,
    instance: str,
    restart: Callable[[], None] = lambda: None,
    secrets: SecretChecks | None = None,
) -> Starlette:
    """`instance` names this run, so that a client can tell its daemon from another on the same port.

    `restart` is called when a restored backup is ready to replace the memory.
    """
    # Stateless, so that old and new clients carry on across a restart. Plain JSON, because clients cap the
    # size of a streamed event below that of a photograph.
    mcp = StreamableHTTPSessionManager(
        create_server(creature, version, secrets),
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=MAX_BODY_BYTES,
    )

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            yield

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok", "version": version, "instance": instance})

    return Starlette(
        routes=[
            Route("/health", health),
            Route("/mcp", CheckedJson(StreamableHTTPASGIApp(mcp)), methods=["GET", "POST", "DELETE"]),
            query_route("/api/status", Nothing, lambda _: creature.status() | {"version": version}),
            query_route("/api/pulse", Nothing, lambda _: creature.memory.pulse()),
            *memory_routes(creature),
            *conversation_routes(creature),
            *file_routes(creature.memory),
            *thing_routes(creature.memory),
            *backup_routes(creature.memory, restart),
            *body_routes(creature),
            *maintenance_routes(creature),
            *live_routes(creature),
            *viewer_routes(token),
        ],
        middleware=[Middleware(Guard, token, settings)],
        exception_handlers=dict.fromkeys([*http_errors.EXPECTED, HTTPException, ClientDisconnect, Exception], _explain),
        lifespan=lifespan,
    )


async def _explain(request: Request, error: Exception) -> Response:
    for kind, status in http_errors.STATUS.items():
        if isinstance(error, kind):
            return refusal(status, str(error))
    if isinstance(error, HTTPException):
        return refusal(error.status_code, f"{request.method} {request.url.path[:100]}: {error.detail}")
    if isinstance(error, ClientDisconnect):
        return refusal(400, "the request was cut off")
    return refusal(500, http_errors.UNEXPECTED)
