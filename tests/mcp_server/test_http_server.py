import asyncio
import socket
import threading
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from engram.client import local
from mcp_server import http_server
from mcp_server.settings import ServerSettings
from tests.support.daemon import Daemon
from tests.support.waiting import until


def start(folder, models, **environment):
    return Daemon(folder / "home", models, "--body", "none", **environment).start()


@pytest.fixture(scope="module")
def impatient(tmp_path_factory, models_folder):
    daemon = start(tmp_path_factory.mktemp("impatient"), models_folder, ENGRAM_SERVER__PATIENCE_SECONDS="1")
    yield daemon
    daemon.stop()


def connect(daemon, sending=b""):
    client = socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port), timeout=60)
    client.sendall(sending)
    return client


def head(daemon, line, length=0):
    fields = f"Host: localhost\r\nAuthorization: Bearer {daemon.token}\r\nContent-Length: {length}"
    return f"{line} HTTP/1.1\r\n{fields}\r\n\r\n".encode()


def rest_of(client):
    """All that arrives until the daemon hangs up."""
    received = b""
    with client, suppress(ConnectionError):
        while chunk := client.recv(1 << 20):
            received += chunk
    return received


def test_a_client_that_stalls_is_dropped_wherever_it_stops(impatient):
    stops = [b"", b"GET /hea", head(impatient, "POST /api/memories", 99) + b"{", head(impatient, "POST /api/files", 9)]
    assert [rest_of(client) for client in [connect(impatient, sent) for sent in stops]] == [b""] * 4
    assert impatient.get("/api/status")["counts"] == {}
    assert "Traceback" not in impatient.log.read_text()


def test_headers_that_trickle_in_buy_no_time(impatient):
    with connect(impatient, b"GET /health HTTP/1.1\r\nX: ") as client, pytest.raises(ConnectionError):
        until(lambda: client.sendall(b"x"))


def test_endless_headers_are_refused(impatient):
    assert b" 431 " in rest_of(connect(impatient, b"GET /health HTTP/1.1\r\nX: ".ljust(256 * 1024 + 1, b"x")))


def test_a_long_wait_is_no_stall_but_an_unread_answer_is(impatient):
    size = 24 << 20
    stored = impatient.http.post("/api/files?filename=big.bin", content=b"\0" * size).json()
    unread = connect(impatient, head(impatient, f"GET /api/memories/{stored['id']}/asset"))
    assert impatient.post("/api/events", {"timeout_seconds": 4}) == {"events": []}
    assert 0 < len(rest_of(unread)) < size
    assert len(impatient.http.get(f"/api/memories/{stored['id']}/asset").content) == size


@pytest.mark.parametrize("tls", ["false", "true"])
def test_idle_connections_make_way_for_a_client(make_daemon, tls):
    limits = {"ENGRAM_SERVER__MAX_CONNECTIONS": "8", "ENGRAM_SERVER__PATIENCE_SECONDS": "600"}
    daemon = make_daemon("--body", "none", ENGRAM_SERVER__TLS=tls, **limits).start()
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon)) for _ in range(40)]
        assert local.running(daemon.home).get("/api/status")["body"] == "none"
        assert [rest_of(client) for client in idle[:32]] == [b""] * 32
        if tls == "false":
            # Each of these is told to go on once its request has been taken up.
            upload = head(daemon, "POST /api/memories", 2).replace(b"Host", b"Expect: 100-continue\r\nHost")
            for _ in range(8):
                assert b" 100 " in stack.enter_context(connect(daemon, upload)).recv(100)
            assert b"Too many requests are open" in rest_of(connect(daemon))
        daemon.stop()
    assert daemon.process.returncode == 0


def test_a_stop_on_a_slow_machine_lets_a_request_finish(monkeypatch):
    monkeypatch.setattr(http_server, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(http_server, "slowness", lambda: 1000)
    ending, stopping = threading.Event(), threading.Event()

    async def slow(request):
        ending.set()
        await asyncio.to_thread(stopping.wait, 60)
        await asyncio.sleep(1)
        return PlainTextResponse("finished")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        app, url = Starlette(routes=[Route("/", slow)]), f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server = http_server.Server(app, listener, ServerSettings(), None, lambda: None, stopping.set, ending)
        (thread := threading.Thread(target=server.run)).start()
        assert httpx2.get(url, timeout=60, trust_env=False).text == "finished"
        thread.join()
