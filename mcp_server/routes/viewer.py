"""The viewer's own files, and signing a browser in and out."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from mcp_server import cookie
from mcp_server.guard import is_the_token

FOLDER = Path(__file__).parents[1] / "viewer"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def viewer_routes(token: Callable[[], str]) -> list[Route]:
    files = {path.name: path for path in FOLDER.iterdir() if path.suffix in MEDIA_TYPES}

    def static(request: Request) -> Response:
        if not (path := files.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404)
        content = path.read_bytes()
        headers = HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=MEDIA_TYPES[path.suffix])

    def page(request: Request) -> Response:
        if (given := request.query_params.get("token")) is None:
            return static(request)
        if not is_the_token(given, token()):
            return Response(files["index.html"].read_bytes(), 401, HEADERS, "text/html")  # It asks for the right one.
        return with_cookie(RedirectResponse("/", 303, {"Cache-Control": "no-store"}), request, signing_in=True)

    def session(request: Request) -> Response:
        signing_in = request.method == "POST"
        return with_cookie(JSONResponse({"signed_in": signing_in}), request, signing_in=signing_in)

    def with_cookie(response: Response, request: Request, *, signing_in: bool) -> Response:
        response.set_cookie(
            cookie.name(request.headers),
            cookie.value(token()) if signing_in else "",
            max_age=cookie.LIFETIME_SECONDS if signing_in else 0,
            path="/",
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    return [
        Route("/", page),
        Route("/viewer/{name}", static),
        Route("/api/session", session, methods=["POST", "DELETE"]),
    ]
