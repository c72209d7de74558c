"""One question to a language model: at an OpenAI-compatible endpoint, or through Claude Code with no tools.

Nothing that the model or its server says about a conversation is repeated in an error, since it may quote it.
"""

import tempfile

from memory.models.remote.openai_api import chat_completion, complaint
from memory.settings import DistilSettings
from workers import WorkerError, WorkerTimeout
from workers.command import run_command
from workers.http import BadStatus, HttpFailed

TIMEOUT_SECONDS = 180
MAX_BYTES = 1 << 20
# No tools, no MCP servers, no hooks (which would capture this very call) and no transcript.
LOCKED_DOWN = (
    "-p", "--permission-mode", "dontAsk", "--tools", "", "--strict-mcp-config", "--mcp-config", '{"mcpServers":{}}',
    "--settings", '{"disableAllHooks":true}', "--max-turns", "1", "--no-session-persistence",
)  # fmt: skip


class ChatFailed(Exception):
    """The message says why, and what to check."""


def ask(settings: DistilSettings, instructions: str, material: str) -> str:
    if settings.writer == "claude":
        return _claude(settings, instructions, material)
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    request = {"model": settings.model, "messages": messages}
    try:
        return chat_completion(settings.endpoint_url, settings.endpoint_key, request, TIMEOUT_SECONDS)
    except BadStatus as error:
        raise ChatFailed(_explain(settings, error)) from None
    except HttpFailed as error:
        raise ChatFailed(f"{error}; check distil.endpoint_url") from None


def _explain(settings: DistilSettings, refusal: BadStatus) -> str:
    """Some servers answer 400 for a wrong key or model, and others for too long a text. A greeting tells which."""
    if refusal.status == 400:
        request = {"model": settings.model, "messages": [{"role": "user", "content": "Answer with one word: hello"}]}
        try:
            chat_completion(settings.endpoint_url, settings.endpoint_key, request, TIMEOUT_SECONDS)
        except BadStatus as error:
            return f"{complaint(error, settings.endpoint_url, settings.endpoint_key)}; check the [distil] settings"
        except HttpFailed:
            pass
        else:
            return "the endpoint refuses the conversation with status 400; lower distil.context_tokens"
    return f"the endpoint answers with status {refusal.status}; check the [distil] settings"


def _claude(settings: DistilSettings, instructions: str, material: str) -> str:
    model = [f"--model={settings.model}"] if settings.model else []
    try:
        # An empty folder, so that no project's instructions or settings apply.
        with tempfile.TemporaryDirectory(prefix="engram-") as folder:
            command = [settings.claude_command, *LOCKED_DOWN, "--system-prompt", instructions, *model]
            done = run_command(command, material.encode(), folder, TIMEOUT_SECONDS)
    except WorkerTimeout:
        raise ChatFailed(f"Claude Code did not answer within {TIMEOUT_SECONDS} seconds") from None
    except WorkerError as error:
        raise ChatFailed(f"Claude Code was cut short: {error}") from None
    except OSError as error:
        raise ChatFailed(f"Claude Code cannot be run ({error.strerror}); check distil.claude_command") from None
    if done.returncode:
        raise ChatFailed(f"Claude Code exits with status {done.returncode}; check that the daemon's user is signed in")
    return done.stdout[:MAX_BYTES].decode(errors="replace")
