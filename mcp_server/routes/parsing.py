"""Reading a request: its body, its parameters, and the two common shapes of a route."""

import itertools
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory.errors import BadInput, TooLarge
from memory.inputs import StrictInput
from memory.settings import MEGABYTE

MAX_BODY_BYTES = 32 * MEGABYTE
TOO_LARGE = f"the request is larger than {MAX_BODY_BYTES // MEGABYTE} MB; send it in parts"
# Parsing makes an object of each value, at up to thirty times its size in the body. The fullest batch stays below this.
MAX_JSON_PARTS = 500_000
TOO_MANY_PARTS = "the JSON holds too many values; send it in parts, of at most 1,000 records each"
JSON_PART = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{,]', re.DOTALL)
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


async def read_json_bytes(request: Request) -> bytes:
    """A body that is cheap enough to parse."""
    body = await read_body(request)
    if len(body) > MAX_JSON_PARTS and await run_in_threadpool(_has_too_many_parts, body):
        raise TooLarge(TOO_MANY_PARTS)
    return body


def _has_too_many_parts(body: bytes) -> bool:
    """Counts strings, commas and opening brackets, and stops at the limit."""
    if not json.detect_encoding(body).startswith("utf-8"):  # The pattern cannot tell where a UTF-16 string ends.
        return sum(map(body.count, b"[{,")) > MAX_JSON_PARTS
    return any(itertools.islice(JSON_PART.finditer(body), MAX_JSON_PARTS, None))


class CheckedJson:
    """Applies the same limits to an application that parses the body itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [{"type": "http.request", "body": await read_json_bytes(Request(scope, receive))}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send)


async def read_json(request: Request) -> Any:
    """An empty body counts as an empty object."""
    return _loads(await read_json_bytes(request))


def parse_json(part: bytes) -> Any:
    """For JSON that is only a part of a body, under the same limits."""
    if _has_too_many_parts(part):
        raise TooLarge(TOO_MANY_PARTS)
    return _loads(part)


def _loads(body: bytes) -> Any:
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
