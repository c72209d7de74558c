"""Reading a request: its body, its parameters, and the two common shapes of a route."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memory.errors import BadInput, TooLarge
from memory.inputs import StrictInput
from memory.settings import MEGABYTE

MAX_BODY_BYTES = 32 * MEGABYTE
TOO_LARGE = f"the request is larger than {MAX_BODY_BYTES // MEGABYTE} MB; send it in parts"
PERIOD = {"from": "since", "to": "until"}
LISTS = {"tag": "tags", "tags": "tags", "type": "type"}
Arguments = TypeVar("Arguments", bound=StrictInput)


def declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


async def read_body(request: Request) -> bytes:
    body = bytearray()
    if declared_size(request) <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
        else:
            return bytes(body)
    raise TooLarge(TOO_LARGE)


async def read_json(request: Request) -> Any:
    """An empty body counts as an empty object."""
    body = await read_body(request)
    try:
        return json.loads(body) if body.strip() else {}
    except RecursionError:
        raise BadInput("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadInput(f"the body is not valid JSON: {error}") from None


def parameters(request: Request, **renamed: str) -> dict[str, str]:
    """The query string, with `renamed` mapping a public name to its field. A list may be repeated or use commas."""
    found: dict[str, str] = {}
    for given, value in request.query_params.multi_items():
        name = LISTS.get(given) or renamed.get(given, given)
        if name in found and given not in LISTS:
            raise BadInput(f"{given} is given twice")
        if value:
            found[name] = f"{found[name]},{value}" if name in found else value
    return found


def query_route(path: str, arguments: type[Arguments], run: Callable[[Arguments], Any], **renamed: str) -> Route:
    """GET with parameters, answered with JSON."""

    def endpoint(request: Request) -> Response:
        return JSONResponse(run(arguments.parse(parameters(request, **renamed))))

    return Route(path, endpoint)


def action_route(path: str, arguments: type[Arguments], run: Callable[[Arguments], Any]) -> Route:
    """POST with a JSON object, answered with JSON."""

    async def endpoint(request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(run, arguments.parse(await read_json(request))))

    return Route(path, endpoint, methods=["POST"])
