"""A stand-in for Anthropic's Messages API on loopback. It plays a script and keeps what it was sent."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary>The user and the assistant talked.</summary>"


def says(text):
    return {"type": "text", "text": text}


def uses(tool, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": tool, "input": arguments}


def text_in(value):
    """Every string in a request, or in a part of one."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    return value if isinstance(value, str) else ""


def tool_results(request):
    blocks = [block for message in request["messages"] for block in message["content"] if isinstance(block, dict)]
    return [block for block in blocks if block["type"] == "tool_result"]


class AnthropicMock(ThreadingHTTPServer):
    """`script` holds the next replies, each a list of blocks. `requests` are those of the conversation itself."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = deque(), []
        self.errands, self.errand_answer = [], "OK"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        last = text_in([message for message in request["messages"] if message["role"] == "user"][-1])
        if "Respond with TEXT ONLY" in last and "<summary>" in last:  # Compaction.
            return [says(SUMMARY)]
        if not request.get("tools"):  # An errand, such as naming the window.
            self.errands.append(request)
            return [says(self.errand_answer)]
        self.requests.append(request)
        return self.script.popleft() if self.script else [says("OK")]


class _Handler(BaseHTTPRequestHandler):
    """It is the program's proxy too, and by knowing no CONNECT lets nothing out."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        request = json.loads(body)
        events = _stream(request["model"], self.server.reply_to(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in events:
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _stream(model, blocks):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "stop_reason": None, "usage": usage}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": block | empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
    yield "message_stop", {}
