import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.models.remote.openai_api import complaint
from tests.support.memory import MovedClock, capture, drawing, found, upload
from workers.http import BadStatus


@pytest.fixture
def endpoint():
    """Gives its `replies` in turn: a status, a status and a body, a text, or None for silence."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            if (reply := server.replies.pop(0)) is None:
                ended.wait()
                return
            usual = (reply if isinstance(reply, int) else 200, {"choices": [{"message": {"content": reply}}]})
            status, answer = reply if isinstance(reply, tuple) else usual
            self.send_response(status)
            self.send_header("Retry-After", "100")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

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


@pytest.mark.parametrize(
    ("refusal", "shown"),
    [
        ((400, [{"error": {"code": 400, "message": "API key not valid."}}]), "API key not valid"),
        ((400, {"error": "Incorrect API key provided: fake-key."}), "Incorrect API key provided: [key]"),
        ((400, {"error": {"message": "max_tokens is too large"}}), "max_tokens is too large"),
        ((402, {"message": "Out of credit"}), "Out of credit"),
    ],
)
def test_a_refusal_of_every_picture_is_shown_and_the_pictures_wait(
    open_memory, models_folder, endpoint, refusal, shown
):
    endpoint.replies = [refusal] * 12 + ["A crimson disc."]
    memory = open_memory(models_folder, MovedClock(), vision=endpoint.settings)
    record, _ = upload(memory, drawing(), extracted_text="none")
    for _ in range(6):
        memory.catch_up()
        status = memory.status()
        assert (status["failed"], shown in status["problems"][0], "fake-key" in str(status)) == (0, True, False)
        memory.clock.advance(600)
    memory.catch_up()
    assert memory.records.get(record.id).description == "A crimson disc."


def test_a_refusal_of_one_picture_holds_up_no_other_and_is_not_quoted(open_memory, models_folder, endpoint):
    endpoint.replies = [(400, {"error": "zebracanary"}), "A grey square.", "A second picture."]
    memory = open_memory(models_folder, MovedClock(), vision=endpoint.settings)
    records = [upload(memory, drawing(*shape), extracted_text="none")[0] for shape in ((), ("square",))]
    memory.catch_up()
    descriptions = {memory.records.get(record.id).description for record in records}
    assert ("A second picture." in descriptions, "A grey square." in descriptions) == (True, False)
    (problem,) = memory.status()["problems"]
    assert ("refused this picture" in problem, "zebracanary" in problem) == (True, False)


def test_a_model_that_asks_for_the_newer_option_gets_it(open_memory, models_folder, endpoint):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    endpoint.replies = [(400, {"error": {"message": message}}), "A crimson disc."]
    memory = open_memory(models_folder, vision=endpoint.settings)
    record, _ = upload(memory, drawing(), extracted_text="none")
    memory.catch_up()
    assert memory.records.get(record.id).description == "A crimson disc."
    assert endpoint.requests[-1][2].keys() == {"model", "messages", "max_completion_tokens"}


KEYS = ["sk-fakeCanary1", "fakeCanary2"]
messages = st.lists(st.text() | st.sampled_from([*KEYS, "sk-fakeCa***", " "])).map("".join)
answers = st.recursive(
    st.none() | messages,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["error", "message", "detail"]), inner),
)


@given(st.binary() | answers.map(lambda answer: json.dumps(answer).encode()))
def test_any_complaint_is_one_short_line_with_no_key(body):
    said = complaint(BadStatus(400, body, ""), f"https://host/v1?key={KEYS[1]}", KEYS[0])
    assert (said.isprintable(), len(said) < 250, "fakeCa" in said) == (True, True, False)
