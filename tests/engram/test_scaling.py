"""A daemon with its index on a server, reached through a tunnel, as docs/scaling.md describes."""

import json
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.chroma import ChromaRun
from tests.support.daemon import Daemon
from tests.support.forwarder import forwarding
from tests.support.waiting import until

KEY, VPN_NAME = "fake-Canary-key", "pi.example.ts.net"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = ChromaRun(tmp_path_factory.mktemp("server"))
    yield server.start()
    server.kill()


@pytest.fixture(scope="module")
def pi(tmp_path_factory, models_folder, server):
    pi = Daemon(tmp_path_factory.mktemp("pi") / "home", models_folder, "--body", "none")
    pi.json("config", "set", "index.url", server.url, "index.key", KEY, "server.allowed_hosts", VPN_NAME)
    try:
        pi.start().post("/api/memories", {"description": "The spare key is under the flowerpot"})
        pi.settle()
        yield pi
    finally:
        pi.stop()


@pytest.fixture
def tunnel(pi):
    with forwarding(urlsplit(pi.url).port) as (port, _):
        yield port


def test_reindex_says_what_it_did_and_an_outage_is_told_without_the_key(pi, server):
    assert pi.run("reindex").stdout.splitlines() == [
        "Rebuilt the indexes. Memories: 1. Passages: 1. Vectors in Chroma: 1.",
        "Nothing was missing.",
    ]
    (name,) = server.collections()
    assert name.removesuffix("minilm") + "*" in pi.log.read_text()
    assert "index" not in [child.cmdline()[-1] for child in pi.children()]
    assert pi.http.post("/api/reindex", json={"embedd": True}).status_code == 400

    server.kill()
    shown = [pi.run(command).stdout for command in ("reindex", "status", "doctor")]
    assert all("The Chroma server at" in text for text in shown)
    assert KEY not in "".join(shown) + pi.run("config").stdout + pi.log.read_text()
    server.start()
    until(lambda: not pi.get("/api/status")["problems"])


def test_a_laptop_connects_through_a_tunnel_on_another_port(pi, tunnel, bare_laptop):
    done = bare_laptop.engram("connect", f"http://localhost:{tunnel}", "--token", pi.token)
    assert done.returncode == 0, done.stderr
    assert json.loads((bare_laptop.data / "connection.json").read_text())["url"] == f"http://localhost:{tunnel}"
    laptop = {"ENGRAM_HOME": str(bare_laptop.data)}
    assert "flowerpot" in pi.run("search", "spare key", **laptop).stdout
    assert pi.run("viewer", **laptop).stdout.startswith(f"http://localhost:{tunnel}/")


@pytest.mark.parametrize(("name", "status"), [("localhost", 200), (VPN_NAME, 200), ("other.example.ts.net", 421)])
def test_the_viewer_works_through_it_under_a_known_name(pi, tunnel, name, status):
    page = {"Host": f"{name}:{tunnel}", "Origin": f"http://{name}:{tunnel}"}
    with httpx2.Client(base_url=f"http://127.0.0.1:{tunnel}", headers=page, trust_env=False) as browser:
        session = browser.post("/api/session", headers=pi.headers)
        assert session.status_code == status
        if status == 200:
            cookie = {"Cookie": session.headers["set-cookie"].partition(";")[0]}
            assert browser.post("/api/forget", json={"project": "none"}, headers=cookie).status_code == 200
            assert browser.get("/api/status", headers=cookie | {"Origin": "http://localhost:1"}).status_code == 403
