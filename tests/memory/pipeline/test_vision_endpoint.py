import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.memory import MovedClock, capture, drawing, found, upload


@pytest.fixture
def endpoint():
    """Gives its `replies` in turn: a status, a text, or None for silence."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            if (reply := server.replies.pop(0)) is None:
                ended.wait()
                return
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Retry-After", "100")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    server.settings = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "m", "key": "fake-key"}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    ended.set()
    server.shutdown()
    server.server_close()


def test_the_endpoint_describes_after_a_429_a_silence_and_an_empty_reply(open_memory, models_folder, endpoint):
    endpoint.replies = [429, None, " ", "<think>Hm.</think>A crimson disc\non paper."]
    memory = open_memory(models_folder, MovedClock(), vision=endpoint.settings | {"timeout_seconds": 2})
    record, _ = upload(memory, drawing(), extracted_text="none")
    for trouble, pause in (("status 429", 50), ("status 429", 51), ("did not answer", 60), ("empty description", 60)):
        memory.catch_up()
        assert trouble in str(memory.status()["problems"])
        assert memory.records.get(record.id).description
        memory.clock.advance(pause)
    memory.catch_up()
    record = memory.records.get(record.id)
    assert (record.description, record.generated) == ("A crimson disc on paper.", ["description", "tags"])
    assert (found(memory, "crimson", mode="metadata"), memory.status()["problems"]) == ([record.id], [])
    path, key, body = endpoint.requests[-1]
    assert (path, key) == ("/v1/chat/completions", "Bearer fake-key")
    assert body["messages"][0]["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,/9j/")


def test_nothing_is_sent_that_is_described_or_kept_back(open_memory, models_folder, endpoint):
    memory = open_memory(models_folder, vision=endpoint.settings | {"captures": False})
    capture(memory, drawing())
    upload(memory, drawing("square"), description="Mine", extracted_text="none")
    memory.catch_up()
    assert (endpoint.requests, memory.status()["pending"]) == ([], 0)
