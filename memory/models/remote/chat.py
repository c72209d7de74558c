"""One question to a language model: at an OpenAI-compatible endpoint, or through Claude Code with nothing to act with.

Nothing that the model or its server says is repeated in an error, since it may quote the key or a conversation.
"""

import http.client
import json
import subprocess
import tempfile
import time
from contextlib import closing
from urllib.parse import urlsplit

from memory.settings import DistilSettings

PATIENCE_SECONDS = 180
MAX_BYTES = 1 << 20
# No tools, no MCP servers, no hooks (which would capture this very call) and no transcript.
LOCKED_DOWN = (
    "-p", "--permission-mode", "dontAsk", "--tools", "", "--strict-mcp-config", "--mcp-config", '{"mcpServers":{}}',
    "--settings", '{"disableAllHooks":true}', "--max-turns", "1", "--no-session-persistence",
)  # fmt: skip


class ChatFailed(Exception):
    """Its message says why, and what to check."""


def ask(settings: DistilSettings, instructions: str, material: str) -> str:
    return (_claude if settings.writer == "claude" else _endpoint)(settings, instructions, material)


def _claude(settings: DistilSettings, instructions: str, material: str) -> str:
    model = [f"--model={settings.model}"] if settings.model else []
    try:
        # An empty folder, so that no project's instructions or settings apply.
        with tempfile.TemporaryDirectory(prefix="engram-") as folder:
            done = subprocess.run(
                [settings.claude_command, *LOCKED_DOWN, "--system-prompt", instructions, *model],
                input=material.encode(),
                capture_output=True,
                cwd=folder,
                timeout=PATIENCE_SECONDS,
            )
    except subprocess.TimeoutExpired:
        raise ChatFailed(f"Claude Code did not answer within {PATIENCE_SECONDS} seconds") from None
    except OSError as error:
        raise ChatFailed(f"Claude Code cannot be run ({error.strerror}); check distil.claude_command") from None
    if done.returncode:
        raise ChatFailed(f"Claude Code exits with status {done.returncode}; check that the daemon's user is signed in")
    return done.stdout[:MAX_BYTES].decode(errors="replace")


def _endpoint(settings: DistilSettings, instructions: str, material: str) -> str:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    try:
        body = _post(settings, json.dumps({"model": settings.model, "messages": messages}).encode())
        return str(json.loads(body)["choices"][0]["message"]["content"])
    except OSError as error:
        raise ChatFailed(f"{error.strerror or 'there was no answer'}; check distil.endpoint_url") from None
    except (http.client.HTTPException, ValueError, LookupError, TypeError, RecursionError):
        raise ChatFailed("the answer is not a chat completion; check distil.endpoint_url") from None


def _post(settings: DistilSettings, request: bytes) -> bytes:
    # http.client follows no redirect and no proxy, so the text and the key go to the named server alone.
    url = urlsplit(settings.endpoint_url or "")
    path = url.path.rstrip("/").removesuffix("/chat/completions") if url.path.strip("/") else "/v1"
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    key = {"Authorization": f"Bearer {settings.endpoint_key.get_secret_value()}"} if settings.endpoint_key else {}
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(connect(url.netloc, timeout=PATIENCE_SECONDS)) as connection:
        target = f"{path}/chat/completions?{url.query}".removesuffix("?")
        connection.request("POST", target, request, {"Content-Type": "application/json"} | key)
        with connection.getresponse() as response:
            if response.status != http.HTTPStatus.OK:
                raise ChatFailed(f"the endpoint answers with status {response.status}; check the [distil] settings")
            body = bytearray()
            while piece := response.read1(1 << 16):
                body += piece
                if len(body) > MAX_BYTES or time.monotonic() > deadline:
                    raise ChatFailed("the endpoint's answer does not end")
            return bytes(body)
