import socket
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from workers.http import BadStatus, HttpClient, HttpFailed, HttpTimeout


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    served = 0

    def do_GET(self):
        self.server.asked.append(self.path)
        self.served += 1
        if self.path == "/once-a-connection" and self.served > 1:
            self.close_connection = True
            return
        self.send_response(307 if self.path == "/redirect" else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(1 << 40 if self.path in ("/trickle", "/flood") else 2))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"ok")
            while self.path in ("/trickle", "/flood"):
                self.wfile.write(b"x" if self.path == "/trickle" else bytes(1 << 16))
                time.sleep(0.01)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def get(url, seconds=30):
    return HttpClient({}, max_bytes=1 << 17).request("GET", url, None, seconds)


def test_neither_a_proxy_nor_a_redirect_is_followed(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)  # A proxy would be asked for the whole address.
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BadStatus, match="307"):
        get(f"{server.url}/redirect")
    assert server.asked == ["/redirect"]


def test_an_endless_answer_is_cut_by_size_or_by_time(server):
    assert 1 << 17 <= len(get(f"{server.url}/flood")) <= 1 << 18
    with pytest.raises(HttpTimeout):
        get(f"{server.url}/trickle", 0.3)


def test_a_dropped_idle_connection_is_replaced(server):
    with closing(HttpClient({}, max_bytes=100, idle_connections=1)) as client:
        for _ in range(2):
            assert client.request("GET", f"{server.url}/once-a-connection", None, 30) == b"ok"
    assert len(server.asked) == 3


def test_a_refusal_names_the_cause_but_not_the_address():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(HttpFailed) as failure:
            get(f"http://127.0.0.1:{unused.getsockname()[1]}/secret")
    assert (str(failure.value), failure.value.connected) == ("Connection refused", False)
