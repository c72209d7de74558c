"""Calls to an OpenAI-compatible server. Each raises HttpFailed."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from workers.excerpts import clipped
from workers.http import BadStatus, HttpClient, HttpFailed

# What reading a JSON answer of the wrong shape can raise.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
MAX_BYTES = {"/embeddings": 16 << 20, "/chat/completions": 1 << 20}
COMPLAINT_CHARACTERS = 200
# A word that has this many characters of a key in a row is hidden.
KEY_FRAGMENT = 6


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


def complaint(error: BadStatus, url: str | None, key: SecretStr | str | None) -> str:
    """The status and the server's own message, without keys.

    A server may quote the request, so this is only for one that held nothing of the owner's.
    """
    said: Any = None
    with suppress(*MALFORMED):
        answer = json.loads(error.body)
        answer = answer[0] if isinstance(answer, list) else answer  # Gemini's
        said = answer.get("error") or answer.get("message") or answer.get("detail")
        said = said["message"] if isinstance(said, dict) else said
    if not isinstance(said, str) or not said.strip():
        return str(error)
    secrets = [key.get_secret_value() if isinstance(key, SecretStr) else key or ""]
    secrets += [pair.rpartition("=")[2] for pair in urlsplit(url or "").query.split("&")]
    fragments = {
        secret[start : start + KEY_FRAGMENT]
        for secret in filter(None, secrets)
        for start in range(max(1, len(secret) - KEY_FRAGMENT + 1))
    }
    printable = "".join(character if character.isprintable() else " " for character in said[:5000])
    hidden = re.sub(r"\S+", lambda word: "[key]" if any(part in word[0] for part in fragments) else word[0], printable)
    return f'{error} ("{clipped(hidden, COMPLAINT_CHARACTERS)}")'
