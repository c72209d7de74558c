"""Runs the hook and the MCP command that `connect` has written, as Claude will."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from engram import __version__
from engram.client.capture import hook
from engram.client.capture.events import object_at
from engram.client.errors import Failure
from engram.client.setup import plugin

SECONDS = 120
REQUESTS: list[dict[str, Any]] = [
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "engram connect", "version": __version__},
        },
    },
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
    # The answers above may come from the bridge's cache.
    {"id": 3, "method": "tools/call", "params": {"name": "status", "arguments": {}}},
]


def run_hook() -> bool:
    """Whether the daemon answered in the time that a hook waits."""
    payload = {"hook_event_name": hook.TRIAL, "session_id": "engram-connect"}
    answers = _run("A hook", plugin.start_hook(), [payload])
    answer = answers[0] if answers else {}
    if "in_time" not in answer:
        reason = answer.get("systemMessage", "It gave no answer.")
        raise Failure(f"A hook does not work, so conversations will not be remembered. {reason}")
    return bool(answer["in_time"])


def run_server() -> int:
    """The number of tools."""
    answers = _run("The MCP command", plugin.server(), [{"jsonrpc": "2.0"} | request for request in REQUESTS])
    by_id = {answer.get("id"): answer for answer in answers}
    for answer in (by_id.get(request["id"], {}) for request in REQUESTS if "id" in request):
        result = object_at(answer, "result")
        if not result or result.get("isError"):
            said = [block.get("text", "") for block in result.get("content", [])]
            reason = object_at(answer, "error").get("message") or " ".join(said) or "It gave no answer."
            raise Failure(f"The MCP command does not work, so Claude will have no tools. {reason}")
    return len(by_id[2]["result"]["tools"])


def _run(title: str, entry: dict[str, Any], messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In the root folder and without Engram's variables, as a program that was started from the desktop."""
    dropped = ("ENGRAM_", "CLAUDE_PROJECT_DIR", *plugin.PATH_VARIABLES)
    try:
        done = subprocess.run(
            [entry["command"], *entry["args"]],
            input="".join(json.dumps(message) + "\n" for message in messages),
            cwd=Path.home().anchor,
            env={name: value for name, value in os.environ.items() if not name.startswith(dropped)},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{title} did not finish in {SECONDS} s. Check the daemon, and run this again.") from None
    except OSError as error:
        raise Failure(f"{title} cannot start {entry['command']} ({error.strerror}). Use another Python.") from None
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or ["it gave no reason"])[-1][:400]
        raise Failure(f"{title} exits with status {done.returncode} under {entry['command']}: {reason}")
    return [_message(title, line) for line in done.stdout.splitlines() if line.strip()]


def _message(title: str, line: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(message := json.loads(line), dict):
            return message
    raise Failure(
        f"{title} prints {line[:100]!r}, which Claude cannot read. Something in this Python prints when it starts; "
        "install Engram with pipx or uv, and run this again from there."
    )
