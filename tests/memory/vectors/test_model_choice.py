import functools
import logging
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from pydantic import ValidationError

from memory import Draft
from memory.models import TEXT_MODELS, load_text_encoder
from memory.models.remote import embeddings, encoder
from memory.settings import ModelSettings
from memory.vectors import model_change
from tests.support.embeddings import EmbeddingsServer
from tests.support.memory import MovedClock, capture, drawing, files_holding, found, note
from tests.support.waiting import until

KEY = "fake-Canary-key"
KITTEN = "The kitten sleeps on the couch"
NOISE = np.random.default_rng(0)


@pytest.fixture(scope="module")
def encode(models_folder):
    return functools.cache(load_text_encoder(TEXT_MODELS["minilm"], models_folder / "minilm").passage)


@pytest.fixture
def server(encode):
    with closing(EmbeddingsServer(encode)) as server:
        yield server


@pytest.fixture
def clock():
    return MovedClock()


@pytest.fixture
def open_remote(open_memory, server, clock):
    def open_remote(model="some-model", clock=clock, **options):
        models = {"text": "endpoint", "endpoint_url": server.url, "endpoint_model": model, "endpoint_key": KEY}
        return open_memory(clock=clock, models=models, **options)

    return open_remote


def stored(memory, sql):
    with closing(sqlite3.connect(memory.settings.home / "metadata.db")) as db:
        return db.execute(sql).fetchall()


def health(memory):
    status = memory.status()
    return status["pending"], status["failed"], status["problems"]


def fill(memory, count=20):
    memory.records.add([Draft(description=f"Invoice number {number} is due") for number in range(count)])
    return note(memory, KITTEN)


def test_a_model_of_the_same_width_is_noticed_and_only_text_is_embedded_again(
    open_memory, text_models_folder, monkeypatch
):
    monkeypatch.setattr(model_change, "AT_ONCE", 4)
    memory = open_memory(text_models_folder)
    kitten, picture = fill(memory), capture(memory, drawing())
    memory.catch_up()
    picture_vector = stored(memory, "SELECT id FROM vectors WHERE model = 'siglip'")

    memory = open_memory(text_models_folder, models={"text": "e5-small-v2"})
    assert stored(memory, "SELECT id FROM vectors") == picture_vector
    assert stored(memory, "SELECT kind, urgency, count(*) FROM jobs GROUP BY 1, 2") == [("text", 0, 21)]
    assert found(memory, "kitten")[0] == kitten.id
    assert (memory.records.get(kitten.id).embedded, memory.records.get(picture.id).embedded) == (False, True)
    memory.catch_up()
    assert found(memory, "cat napping", type="note")[0] == kitten.id

    assert stored(memory, "SELECT model, count(*) FROM vectors GROUP BY 1") == [("e5-small-v2", 21), ("siglip", 1)]
    memory = open_memory(text_models_folder)
    memory.catch_up()
    assert stored(memory, "SELECT model, count(*) FROM vectors GROUP BY 1") == [("minilm", 21), ("siglip", 1)]
    assert health(memory) == (0, 0, [])


def test_an_endpoint_is_asked_in_batches_with_its_key_and_prefixes(open_remote, server):
    memory = open_remote("nomic-embed-text")
    kitten = fill(memory, 100)
    memory.catch_up()
    assert found(memory, "cat napping")[0] == kitten.id
    assert health(memory) == (0, 0, [])
    assert len(server.requests) < 15
    assert {(each["path"], each["model"], each["authorization"]) for each in server.requests} == {
        ("/v1/embeddings", "nomic-embed-text", f"Bearer {KEY}")
    }
    sent = {text for each in server.requests for text in each["input"]}
    assert {f"search_document: {KITTEN}", "search_query: cat napping"} <= sent


def test_a_key_may_be_all_digits():
    assert ModelSettings(endpoint_key=1234).endpoint_key.get_secret_value() == "1234"


def test_a_restart_keeps_the_vectors_unless_the_endpoints_model_has_another_name(open_remote):
    memory = open_remote()
    kitten = fill(memory)
    memory.catch_up()
    memory = open_remote()
    assert found(memory, "cat napping")[0] == kitten.id
    assert health(memory) == (0, 0, [])
    assert health(open_remote("another-model")) == (21, 0, [])


@pytest.mark.parametrize("restart", [True, False])
@pytest.mark.parametrize("twist", [np.flip, lambda vector: vector[:256]], ids=["same width", "narrower"])
def test_another_model_under_the_same_name_is_noticed(open_remote, server, clock, twist, restart):
    memory = open_remote()
    kitten = fill(memory)
    memory.catch_up()
    ((last_old,),) = stored(memory, "SELECT max(id) FROM vectors")
    server.twist = twist
    memory = open_remote() if restart else memory
    assert found(memory, "kitten") == [kitten.id]
    for _ in range(2):
        clock.advance(60)
        memory.catch_up()
    assert stored(memory, "SELECT min(id), count(*) FROM vectors") == [(last_old + 1, 21)]
    assert found(memory, "cat napping")[0] == kitten.id
    assert health(memory) == (0, 0, [])


FAULTS = {
    "hangs up": (lambda handler, texts: True, "hung up"),
    "is silent": (lambda handler, texts: handler.server.closing.wait(), "did not answer"),
    "is not HTTP": (lambda handler, texts: handler.wfile.write(b"SSH-2.0\r\n"), "not HTTP"),
    "quotes the key": (lambda handler, texts: handler.answer(401, f"bad key {KEY}"), "endpoint_key"),
    "gives 400 for the key": (lambda handler, texts: handler.answer(400, f'{{"error": "Bad {KEY}"}}'), '"Bad [key]"'),
    "redirects": (lambda handler, texts: handler.answer(307, Location="/elsewhere"), "307"),
    "limits the rate": (lambda handler, texts: handler.answer(429), "rate"),
    "crashes": (lambda handler, texts: handler.answer(500, KEY), "500"),
    "sends a page": (lambda handler, texts: handler.answer(200, "<html>"), "not one embedding"),
    "sends too few": (lambda handler, texts: handler.answer_vectors([[1.0]]), "not one embedding"),
    "sends zeros": (lambda handler, texts: handler.answer_vectors(np.zeros((len(texts), 384))), "empty"),
    "sends NaN": (lambda handler, texts: handler.answer_vectors(np.full((len(texts), 384), np.nan)), "not numbers"),
    "sends noise": (lambda handler, texts: handler.answer_vectors(NOISE.normal(size=(len(texts), 384))), "vector"),
    "sends ones": (lambda handler, texts: handler.answer_vectors(np.ones((len(texts), 384))), "vector"),
}


@pytest.mark.parametrize("from_the_start", [True, False])
@pytest.mark.parametrize(("fault", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_failing_endpoint_is_a_problem_and_costs_nothing_else(
    open_remote, server, clock, monkeypatch, caplog, fault, cause, from_the_start
):
    caplog.set_level(logging.DEBUG)
    memory = open_remote()
    monkeypatch.setattr(memory._chroma, "step", lambda flush: False)  # which takes seconds to start
    if not from_the_start:
        memory.catch_up()
    working, server.fault = server.fault, fault
    kitten = note(memory, KITTEN)
    with monkeypatch.context() as patch:
        if cause == "did not answer":
            patch.setattr(embeddings, "TIMEOUT_SECONDS", 0.05)
        for _ in range(8):
            clock.advance(60)
            memory.catch_up()
    pending, failed, (problem,) = health(memory)
    assert (pending, failed) == (1, 0)
    assert cause in problem
    asked = len(server.requests)
    assert found(memory, "kitten") == [kitten.id]
    assert {each["path"] for each in server.requests} == {"/v1/embeddings"}
    assert cause == "did not answer" or len(server.requests) == asked
    assert KEY not in problem + caplog.text + repr(memory.settings) + memory.settings.model_dump_json()
    assert files_holding(memory.settings.home, KEY.encode()) == []

    server.fault = working
    for _ in range(2):
        clock.advance(60)
        memory.catch_up()
    assert health(memory) == (0, 0, [])
    assert found(memory, "cat napping") == [kitten.id]


def test_pictures_are_indexed_while_the_endpoint_is_down(open_remote, server, models_folder):
    memory = open_remote(models_folder=models_folder)
    server.close()
    picture, _ = capture(memory, drawing()), note(memory, KITTEN)
    memory.catch_up()
    assert memory.records.get(picture.id).embedded
    assert "Connection refused" in health(memory)[2][0]


def test_a_tight_rate_limit_is_obeyed_and_the_work_still_ends(open_remote, server, clock):
    asked_at = []

    def one_request_in_100_seconds(handler, texts):
        asked_at.append(clock.uptime())
        return asked_at.count(clock.uptime()) > 1 and handler.answer(429, Retry_After=100)

    server.fault = one_request_in_100_seconds
    memory = open_remote()
    fill(memory)
    for _ in range(80):
        memory.catch_up()
        clock.advance(10)
    assert health(memory) == (0, 0, [])
    assert set(np.diff(asked_at)) == {0, 100}


def test_a_text_that_is_too_long_is_cut_and_one_that_is_never_taken_blocks_nothing(open_remote, server, clock):
    def choosy(handler, texts):
        return (len(texts) > 10 or any(len(text) > 300 or "poison" in text for text in texts)) and handler.answer(500)

    server.fault = choosy
    memory = open_remote()
    fill(memory)
    long, poison = note(memory, "A long story. " * 40), note(memory, "poison")
    for _ in range(5):
        memory.catch_up()
        clock.advance(60)
    assert memory.records.get(long.id).embedded
    problem = f"{poison.id} is stored but not fully searchable: the embeddings endpoint refuses its text."
    assert health(memory) == (0, 1, [problem])


def test_a_search_gives_up_on_a_silent_endpoint_and_the_memory_recovers_by_itself(open_remote, server, monkeypatch):
    memory = open_remote(clock=None)
    memory.start()
    kitten = note(memory, KITTEN)
    until(lambda: memory.records.get(kitten.id).embedded)
    working, server.fault = server.fault, FAULTS["is silent"][0]
    with monkeypatch.context() as patch:
        patch.setattr(encoder, "QUERY_SECONDS", 0.1)
        assert found(memory, "kitten") == [kitten.id]
        assert "did not answer" in health(memory)[2][0]
        server.fault = working
    until(lambda: health(memory) == (0, 0, []))
    assert found(memory, "cat napping") == [kitten.id]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"text": "bert"}, "multilingual-minilm"),
        ({"text": "endpoint", "endpoint_key": KEY}, "needs endpoint_url and endpoint_model"),
        ({"endpoint_url": "localhost:11434"}, "address such as"),
        ({"endpoint_url": "http://localhost:port/v1"}, "address such as"),
        ({"endpoint_url": f"http://me:{KEY}@localhost/v1"}, "no password"),
        ({"endpoint_key": f"{KEY}\nX: y"}, "no spaces"),
    ],
)
def test_bad_settings_are_refused_without_showing_the_key(settings, named):
    with pytest.raises(ValidationError, match=named) as refusal:
        ModelSettings(**settings)
    assert KEY not in str(refusal.value)
