"""Calls to an OpenAI-compatible server. Each raises HttpFailed."""

import json
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from workers.http import HttpClient, HttpFailed

# What reading a JSON answer of the wrong shape can raise.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
MAX_BYTES = {"/embeddings": 16 << 20, "/chat/completions": 1 << 20}


def post(url: str, route: str, key: str | None, request: object, seconds: float, *, linger: float = 0) -> bytes:
    """`url` may be a bare host, end in /v1, or already end in the route."""
    parts = urlsplit(url)
    root = parts.path.rstrip("/").removesuffix(route) if parts.path.strip("/") else "/v1"
    address = parts._replace(path=root + route, fragment="").geturl()
    client = HttpClient({"Authorization": f"Bearer {key}"} if key else {}, max_bytes=MAX_BYTES[route])
    return client.request("POST", address, json.dumps(request).encode(), seconds, linger=linger)


def chat_completion(url: str | None, key: SecretStr | None, request: dict[str, Any], seconds: float) -> str:
    """The text of the model's reply."""
    answer = post(url or "", "/chat/completions", key.get_secret_value() if key else None, request, seconds)
    try:
        content = json.loads(answer)["choices"][0]["message"]["content"] or ""
        return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
    except MALFORMED:
        raise HttpFailed("its answer is not a chat completion") from None
