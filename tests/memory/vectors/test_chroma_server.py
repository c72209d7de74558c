"""The index on a real `chroma run`."""

import http.server
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
from pydantic import ValidationError

from memory import Draft
from memory.search import nearest
from memory.settings import IndexSettings
from memory.vectors.chroma import server_api
from tests.support.chroma import CHROMA, ChromaRun, files_with_vector, made_up, use_made_up_vectors
from tests.support.forwarder import forwarding
from tests.support.memory import MovedClock, files_holding, found
from tests.support.waiting import until

COUNT = 300
KEY = "fake-Canary-key"


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    use_made_up_vectors(monkeypatch)
    monkeypatch.setattr(nearest, "FEW_VECTORS", 100)


@pytest.fixture
def make_server(tmp_path):
    made = []

    def make_server():
        made.append(ChromaRun(tmp_path / f"server-{len(made)}"))
        return made[-1].start()

    yield make_server
    for server in made:
        server.kill()


@pytest.fixture
def server(make_server):
    return make_server()


@pytest.fixture
def opened(make_memory, models_folder):
    def opened(url, name="home", **index):
        return make_memory(name, models_folder, MovedClock(), index={"url": url, "timeout_seconds": 30} | index)

    return opened


def fill(memory, word="canary", count=COUNT):
    memory.records.add([Draft(description=f"{word} {number}") for number in range(count)])
    memory.catch_up()
    return memory


def later(memory):
    memory.clock.advance(61)
    memory.catch_up()
    return " ".join(memory.status()["problems"])


def best(memory, text):
    return memory.records.get(found(memory, text, mode="semantic")[0]).description


def is_answered_by_chroma(memory, scanned, text):
    scanned.clear()
    return best(memory, text) == text and max(scanned) == 0


def vector_ids(memory):
    with memory._database.read() as db:
        return [key for (key,) in db.execute("SELECT id FROM vectors ORDER BY id")]


def only(server):
    (collection,) = server.collections().values()
    return collection


def copy_database(memory, target):
    target.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(memory._database.path)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


def test_the_server_answers_and_is_sent_the_key_but_no_text(server, opened, scanned):
    with forwarding(server.port) as (port, sent):
        memory = fill(opened(f"http://127.0.0.1:{port}/", key="fake-key"), "zebra-canary")
        assert is_answered_by_chroma(memory, scanned, "zebra-canary 12")
    assert b"X-Chroma-Token: fake-key\r\nAuthorization: Bearer fake-key" in sent
    assert b"zebra-canary" not in sent
    assert files_holding(memory.settings.home, b"fake-key") == []
    assert server.vector_ids(only(server)) == vector_ids(memory)
    assert not (memory.settings.home / "chroma").exists()

    collection = only(server)
    memory = opened(server.url)  # Another address of the same server.
    assert later(memory) == ""
    assert only(server) == collection
    assert is_answered_by_chroma(memory, scanned, "zebra-canary 13")


def test_a_tenant_and_a_database_are_made_if_need_be(server, opened):
    fill(opened(server.url, tenant="family", database="kitchen"))
    assert server.collections() == {}
    assert len(server.collections(tenant="family", database="kitchen")) == 1


@pytest.mark.parametrize("how", ["killed", "frozen"])
def test_an_outage_is_told_and_made_up_for_without_starting_over(server, opened, scanned, monkeypatch, how):
    memory = fill(opened(server.url, timeout_seconds=1))
    collection = only(server)
    with monkeypatch.context() as patch:
        patch.setattr(server_api, "CHECK_SECONDS", 0.2)
        server.kill() if how == "killed" else server.process.send_signal(signal.SIGSTOP)
        assert best(memory, "canary 7") == "canary 7"
        assert f"The Chroma server at 127.0.0.1:{server.port} cannot be used" in memory.status()["problems"][0]
        with monkeypatch.context() as no_calls:
            no_calls.delattr(server_api.ChromaHttp, "query")
            memory.forget(found(memory, "canary 7", mode="semantic")[:1])
            assert best(fill(memory, "latecomer", 5), "latecomer 3") == "latecomer 3"
        for _ in range(3):
            assert "cannot be used" in later(memory)
        memory = opened(server.url)
        assert "cannot be used" in later(memory)

    server.start() if how == "killed" else server.process.send_signal(signal.SIGCONT)
    assert later(memory) == ""
    assert only(server) == collection
    assert server.vector_ids(collection) == vector_ids(memory)
    assert is_answered_by_chroma(memory, scanned, "latecomer 3")


def test_a_frozen_server_holds_up_neither_indexing_nor_closing(server, opened, monkeypatch):
    monkeypatch.setattr(server_api, "CHECK_SECONDS", 3600)
    server.process.send_signal(signal.SIGSTOP)
    memory = opened(server.url)
    memory.start()
    until(lambda: any(thread.name == "call-within" for thread in threading.enumerate()))
    memory.records.add([Draft(description=f"canary {number}") for number in range(COUNT)])
    until(lambda: memory.status()["pending"] == 0)
    assert best(memory, "canary 7") == "canary 7"
    opened(None)
    assert not any(thread.name == "chroma" for thread in threading.enumerate())


def test_a_write_whose_answer_was_lost_is_no_damage(server, opened, monkeypatch):
    memory = fill(opened(server.url))
    collection, upsert = only(server), server_api.ChromaHttp.upsert

    def unanswered(*arguments):
        upsert(*arguments)
        raise server_api.ChromaUnavailable("it hung up")

    with monkeypatch.context() as patch:
        patch.setattr(server_api.ChromaHttp, "upsert", unanswered)
        fill(memory, "latecomer", 5)
        for _ in range(12):
            assert "it hung up" in later(memory)
    assert later(memory) == ""
    assert only(server) == collection


@pytest.mark.parametrize("state", ["empty", "older"])
def test_a_server_that_comes_back_with_other_data_is_filled_again(server, opened, scanned, tmp_path, state):
    memory = fill(opened(server.url))
    server.kill()
    shutil.copytree(server.folder, tmp_path / "older")
    server.start()
    memory.forget(found(memory, "canary 7", mode="semantic")[:1])  # Which counting alone would not notice.
    assert later(memory) == ""
    server.kill()
    shutil.rmtree(server.folder)
    if state == "older":
        shutil.copytree(tmp_path / "older", server.folder)
    server.start()

    assert "was gone or out of date, and has been rebuilt" in later(memory)
    assert server.vector_ids(only(server)) == vector_ids(memory)
    assert is_answered_by_chroma(memory, scanned, "canary 8")


def test_the_index_moves_between_the_folder_and_two_servers(make_server, opened, scanned):
    first, second = make_server(), make_server()
    fill(opened(None))
    for turn, server in enumerate([first, second, None, first, second]):
        memory = opened(server and server.url)
        memory.forget(found(memory, f"canary {turn}", mode="semantic")[:1])
        fill(memory, f"turn {turn}", 3)
        assert later(memory) == ""
        assert is_answered_by_chroma(memory, scanned, f"turn {turn} 1")
        assert (memory.settings.home / "chroma").exists() == (server is None)
        assert not server or server.vector_ids(only(server)) == vector_ids(memory)


def test_two_memories_share_a_server_and_touch_only_their_own(server, opened, scanned):
    server.ask("", {"name": "recipes"})
    other = fill(opened(server.url, "other"), "theirs")
    before = server.collections()
    memory = fill(opened(server.url), "ours")
    assert memory.reindex()["vectors"] == COUNT
    assert before.items() < server.collections().items()
    assert len(server.collections()) == 3
    assert later(memory) == later(other) == ""
    assert is_answered_by_chroma(memory, scanned, "ours 5")
    assert is_answered_by_chroma(other, scanned, "theirs 5")


@pytest.mark.parametrize("how", ["copied", "restored", "cloned with its disk"])
def test_a_copy_leaves_the_original_its_collection(server, opened, scanned, tmp_path, monkeypatch, how):
    original = fill(opened(server.url))
    theirs = only(server)
    copy_database(original, tmp_path / "copy" / "metadata.db")
    if how == "restored":
        with closing(sqlite3.connect(tmp_path / "copy" / "metadata.db")) as db, db:
            db.execute("DELETE FROM meta WHERE key GLOB 'chroma_*'")
    if how == "cloned with its disk":
        monkeypatch.setattr("memory.vectors.chroma.ownership.CollectionOwnership.detect_copy", lambda *_: False)
        fill(original, "first", 5)

    copy = fill(opened(server.url, "copy"), "second", 20)
    copy.reindex()
    fill(original, "third", 5)
    assert later(original) == later(copy) == ""
    (ours,) = set(server.collections().values()) - {theirs}
    assert server.vector_ids(theirs) == vector_ids(original)
    assert server.vector_ids(ours) == vector_ids(copy)
    assert is_answered_by_chroma(original, scanned, "third 2")
    assert is_answered_by_chroma(copy, scanned, "second 2")


def test_an_older_database_put_back_in_place_does_not_meet_its_later_vectors(server, opened, scanned, tmp_path):
    memory = fill(opened(server.url))
    copy_database(memory, tmp_path / "older.db")
    fill(memory, "lost", 20)
    with (
        closing(sqlite3.connect(tmp_path / "older.db")) as older,
        closing(sqlite3.connect(memory._database.path)) as db,
    ):
        older.backup(db)
    before = set(server.collections().values())
    memory = fill(opened(server.url), "new", 5)
    (collection,) = set(server.collections().values()) - before
    assert server.vector_ids(collection) == vector_ids(memory)
    assert is_answered_by_chroma(memory, scanned, "new 2")


def test_a_reindex_during_an_outage_is_finished_afterwards(server, opened):
    memory = fill(opened(server.url))
    server.kill()
    memory.forget(found(memory, "canary 7", mode="semantic")[:1])
    done = memory.reindex()
    assert done["vectors"] == 0
    assert "cannot be used" in done["problems"][0]
    server.start()
    assert later(memory) == ""
    assert server.vector_ids(only(server)) == vector_ids(memory)


@contextmanager
def answering(status, body):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_refusals_and_strange_answers_name_the_cause_and_are_no_damage(server, opened, caplog):
    fill(opened(server.url))
    collection = only(server)
    for status, body, told in [
        (401, KEY.encode(), "check index.key"),
        (404, b"<html>", "check index.url"),
        (302, b"", "check index.url"),
        (422, b'{"error": "ChromaError"}', "Chroma 1.0.13 or later"),
        (502, KEY.encode(), "status 502"),
        (200, b"<html>", "not Chroma"),
        (200, b"[" * 100_000, "not Chroma"),
        (200, b'{"name": "a", "id": "a b"}', "not Chroma"),
    ]:
        with answering(status, body) as url:
            problem = later(opened(url, key=KEY))
        assert told in problem
        assert KEY not in problem + caplog.text
    assert "does not speak TLS" in later(opened(server.url.replace("http", "https")))
    assert later(opened(server.url)) == ""
    assert only(server) == collection


@pytest.mark.parametrize(
    "wrong", [{"url": "desktop:8000"}, {"url": f"http://a:{KEY}@b"}, {"url": f"http://a/?key={KEY}"}, {"tenant": "a/b"},
              {"database": ".."}, {"key": f"{KEY} x"}, {"timeout_seconds": 0}],
)  # fmt: skip
def test_a_wrong_setting_is_refused_by_name(wrong):
    with pytest.raises(ValidationError, match=next(iter(wrong))) as refusal:
        IndexSettings(**wrong)
    assert KEY not in str(refusal.value)


def test_a_forgotten_vector_leaves_the_servers_graph_and_a_vacuum_clears_the_rest(server, opened):
    memory = fill(fill(opened(server.url), "finch", 750), count=500)

    def where():
        return [files_with_vector(server.folder, made_up(None, f"canary {number}")) for number in (0, 499)]

    assert {name for names in where() for name in names} == {"data_level0.bin", "chroma.sqlite3"}
    memory.forget([found(memory, f"canary {number}", mode="semantic")[0] for number in (0, 499)])
    assert later(memory) == ""
    assert {name for names in where() for name in names} <= {"chroma.sqlite3"}
    server.kill()
    subprocess.run([*CHROMA, "vacuum", "--path", server.folder, "--force"], check=True, capture_output=True)
    assert where() == [[], []]
