"""`engram mcp`: MCP over standard input and output, passed on to the daemon's `/mcp`.

Each request goes on its own thread and connection, so a long wait blocks nothing. Nothing but protocol messages is
ever written to standard output.
"""

import json
import os
import socket
import sys
import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO
from urllib.parse import quote

from engram.client import locate, output, project
from engram.client.capture import state
from engram.client.capture.privacy import PrivacyRules
from engram.client.errors import Failure, Refused, Unreachable
from engram.client.http import ANSWER_SECONDS, DaemonClient
from engram.client.mcp import get_tool, ingest_tool
from engram.client.pinning import WrongCertificate

Message = dict[str, Any]
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
# An MCP client's first requests. Their answers are cached, so that it has the tools while the Pi is down.
CACHED_METHODS = (
    "initialize",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
)
# The timeout when a cached answer exists. It keeps a start well inside the MCP client's own deadline.
CACHED_WAIT_SECONDS = 3.0
# One bridge serves one window, whose searches the daemon keeps apart from those of others.
WINDOW = uuid.uuid4().hex


class PendingRequest:
    """A request in progress. Closing the socket is how the daemon learns that it was cancelled."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.params: Message = message["params"] if isinstance(message.get("params"), dict) else {}
        self.socket: socket.socket | None = None
        self.cancelled = False
        self.done = threading.Event()

    def cancel(self) -> None:
        self.cancelled = True
        if self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)


class Bridge:
    def __init__(self, stream: BinaryIO) -> None:
        self._output = stream
        self._writing = threading.Lock()
        self._finding = threading.Lock()
        self._daemon: DaemonClient | None = None
        self._agreed_version: str | None = None
        self._calls: dict[str, PendingRequest] = {}

    def take(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._write(_error(None, PARSE_ERROR, "The line is not JSON."))
        if not isinstance(message, dict) or not isinstance(message.get("method", ""), str):
            return self._write(_error(None, INVALID_REQUEST, "Send one JSON-RPC request a line."))
        call = PendingRequest(message)
        if "id" in message and "method" in message:
            self._calls[repr(message["id"])] = call
            threading.Thread(target=self._answer, args=(call,), daemon=True).start()
            if message["method"] == "initialize":
                call.done.wait()
        # The daemon keeps no sessions, so no other notification means anything to it.
        elif message.get("method") == "notifications/cancelled" and (
            cancelled := self._calls.get(repr(call.params.get("requestId")))
        ):
            cancelled.cancel()
        return None

    def finish(self) -> None:
        """After the input ends: finishes the pending requests, but cancels `wait_for_event`."""
        for call in list(self._calls.values()):
            if call.params.get("name") == "wait_for_event":
                call.cancel()
            else:
                call.done.wait()

    def _answer(self, call: PendingRequest) -> None:
        try:
            answer = self._ask(call)
        except (Failure, OSError) as error:
            answer = _failure(call.message, str(error))
        try:
            if not call.cancelled:
                self._write(answer)
        finally:
            self._calls.pop(repr(call.message["id"]), None)
            call.done.set()

    def _ask(self, call: PendingRequest) -> Message:
        method = call.message["method"]
        version = call.params.get("protocolVersion") if method == "initialize" else self._version(call)
        cached = _cached_answer(method, version)
        try:
            answer = self._ask_daemon(call, CACHED_WAIT_SECONDS if cached else ANSWER_SECONDS)
        except (Failure, OSError):
            if not cached:
                raise
            answer = {"jsonrpc": "2.0", "result": cached}
        if "result" in answer:
            _cache_answer(method, version, answer["result"])
            if method == "initialize":
                self._agreed_version = answer["result"].get("protocolVersion")
        return answer | {"id": call.message["id"]}

    def _ask_daemon(self, call: PendingRequest, seconds: float) -> Message:
        try:
            return self._post(self._find(), call, seconds)
        except (Unreachable, Refused, WrongCertificate) as error:
            if isinstance(error, Refused) and error.status != 401:
                raise
            self._daemon = None  # Nothing was done, and it may have a new port, token or certificate.
            return self._post(self._find(), call, seconds)

    def _find(self) -> DaemonClient:
        with self._finding:
            daemon = self._daemon = self._daemon or locate.find()
        return daemon

    def _post(self, daemon: DaemonClient, call: PendingRequest, seconds: float) -> Message:
        arguments = call.params.get("arguments")
        if call.message["method"] == "tools/call" and isinstance(arguments, dict):
            if call.params.get("name") == "ingest" and (arguments.get("path") or arguments.get("url")):
                return _result(call.message, ingest_tool.ingest(daemon, arguments), failed=False)
            if call.params.get("name") == "get" and arguments.get("save") in (True, "true"):
                rest = {name: value for name, value in arguments.items() if name != "save"}
                message = call.message | {"params": call.params | {"arguments": rest}}
                answer = self._pass_on(daemon, call, message, seconds)
                if "result" in answer and not answer["result"].get("isError"):
                    answer["result"]["content"].append({"type": "text", "text": get_tool.save(daemon, rest)})
                return answer
        return self._pass_on(daemon, call, call.message, seconds)

    def _pass_on(self, daemon: DaemonClient, call: PendingRequest, message: Message, seconds: float) -> Message:
        with daemon.connect(seconds) as connection:
            call.socket = connection.sock
            if call.cancelled:
                return {}
            response = daemon.send(connection, "POST", "/mcp", json.dumps(message).encode(), self._headers(call))
            body = response.read()
        with suppress(ValueError):
            if isinstance(answer := json.loads(body), dict) and "jsonrpc" in answer:
                return answer
        self._daemon = None  # The token may have changed.
        raise daemon.refusal(response.status, body)

    def _version(self, call: PendingRequest) -> object:
        meta = call.params.get("_meta")
        return (isinstance(meta, dict) and meta.get(VERSION_KEY)) or self._agreed_version

    def _headers(self, call: PendingRequest) -> dict[str, str]:
        # From 2026-07-28 each request names its version, and repeats its method and target as headers.
        routing = {
            "MCP-Protocol-Version": self._version(call),
            "Mcp-Method": call.message["method"],
            "Mcp-Name": call.params.get("name") or call.params.get("uri"),
        }
        safe = {name: text for name, text in routing.items() if isinstance(text, str) and _fits_a_header(text)}
        if call.message["method"] == "tools/call":
            safe |= _project_header() | {"Engram-Window": WINDOW}
        return {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **safe}

    def _write(self, message: Message) -> None:
        with self._writing, suppress(BrokenPipeError):
            self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _project_header() -> dict[str, str]:
    """Names the project that tools default to. A program with no project, such as Claude Desktop, starts in `/`."""
    with suppress(Failure, OSError):
        folder = project.real(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
        if folder != folder.parent and not PrivacyRules().excludes(folder):
            return {"Engram-Project": quote(json.dumps(project.identify(folder)))}
    return {}


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text) < 1000


def _failure(request: Message, reason: str) -> Message:
    if request["method"] != "tools/call":
        return _error(request["id"], INTERNAL_ERROR, reason)
    # As a tool's result the reason reaches Claude, who can pass it on.
    return _result(request, reason, failed=True)


def _result(request: Message, text: str, *, failed: bool) -> Message:
    readable = text.encode(errors="replace").decode()
    result = {"content": [{"type": "text", "text": readable}], "isError": failed, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def _error(request_id: object, code: int, reason: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("mcp", "Speak MCP on standard input and output.", "changes nothing: it is always JSON")
    parser.parse_args(arguments)
    bridge = Bridge(sys.stdout.buffer)
    with suppress(KeyboardInterrupt):
        for line in sys.stdin.buffer:
            if line.strip():
                bridge.take(line)
        bridge.finish()
    return 0


def _cache_answer(method: str, version: object, result: dict[str, Any]) -> None:
    with suppress(OSError):
        if method in CACHED_METHODS and result != _cached_answer(method, version):
            state.write(result, "handshake", state.file_name(f"{method} {version}"))


def _cached_answer(method: str, version: object) -> dict[str, Any]:
    """Empty if there is none."""
    with suppress(OSError):
        if method in CACHED_METHODS:
            return state.read("handshake", state.file_name(f"{method} {version}"))
    return {}
