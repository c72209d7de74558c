import ipaddress
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from engram.client.files import download
from engram.client.files.upload import BadFile
from tests.support.daemon import call, text_of

ENDLESS = None
PAGES = {
    "/guide": (200, {"Content-Type": "text/html", "Last-Modified": "Tue, 05 Mar 2019 10:00:00 GMT"}, b"<p>Prune</p>"),
    "/caf%C3%A9%20menu.txt": (200, {}, b"Soup of the day"),
    "/get": (200, {"Content-Disposition": 'attachment; filename="../../rota.csv"'}, b"day,who\nMonday,me\n"),
    "/moved": (302, {"Location": "/get"}, ENDLESS),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/to-a-file": (302, {"Location": "file:///nothing"}, b""),
    "/endless": (200, {}, ENDLESS),
    "/huge": (200, {"Content-Length": str(1 << 40)}, b"x"),
    "/cut": (200, {"Content-Length": "100"}, b"half"),
    "/key.txt": (200, {}, b"-----BEGIN " + b"PRIVATE KEY-----"),
}


@pytest.fixture(scope="module")
def site():
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, self.headers["Authorization"]))
            status, headers, body = PAGES.get(self.path.partition("?")[0], (404, {}, b"No such page"))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                while body is ENDLESS:
                    self.wfile.write(b"x" * 65536)
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/endless", "larger than 1 MB"),
        ("/huge", "larger than 1 MB"),
        ("/cut", "broke off after 4 of 100"),
        ("/loop", "redirects more than"),
        ("/to-a-file", "only http and https"),
        ("/gone", "answered 404"),
    ],
)
def test_a_download_that_goes_wrong_says_why(site, path, reason):
    with pytest.raises(BadFile, match=reason), download.downloaded(site.url + path, max_mb=1):
        pass


def test_a_slow_download_ends(site, monkeypatch):
    monkeypatch.setattr(download, "TOTAL_SECONDS", -1)
    with pytest.raises(BadFile, match="too slow"), download.downloaded(f"{site.url}/guide"):
        pass


def test_which_addresses_are_refused():
    home, link_local = [ipaddress.ip_address("192.168.1.2")], [ipaddress.ip_address("::ffff:169.254.1.1")]
    assert download.refusal(home, after_public=False) is None
    assert "private" in download.refusal(home, after_public=True)
    assert "link-local" in download.refusal(link_local, after_public=False)


def test_the_command_stores_urls_as_their_source_without_the_password(daemon, site, tmp_path):
    locked = site.url.replace("//", "//me:hunter2@") + "/guide?sig=Zm9vYmFyMTIzNDU2Nzg5MGFiY2RlZg"
    done = daemon.run("ingest", locked, f"{site.url}/gone", f"{site.url}/café menu.txt", f"{site.url}/moved", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, [failure["path"] for failure in answer["failures"]]) == (1, [f"{site.url}/gone"])
    guide, _, rota = answer["results"]
    assert [record["filename"] for record in answer["results"]] == ["guide.html", "café menu.txt", "rota.csv"]
    assert (rota["source"], rota["source_detail"]) == ("url", f"{site.url}/moved")
    assert guide["timestamp"].startswith("2019-03-05")
    assert not re.search("hunter2|Zm9v", done.stdout + done.stderr)
    assert [login for _, login in site.asked if login] == ["Basic bWU6aHVudGVyMg=="]

    saved = daemon.json("get", guide["id"], rota["id"], "--out", tmp_path)["saved"]
    assert [Path(path).read_bytes() for path in saved] == [PAGES["/guide"][2], PAGES["/get"][2]]
    assert "exists" in daemon.run("get", guide["id"], "--out", saved[1]).stderr
    assert Path(saved[1]).read_bytes() == PAGES["/get"][2]


@pytest.mark.anyio
async def test_the_bridge_downloads_and_saves_and_the_daemon_does_neither(daemon, site):
    async with daemon.client("stdio") as client:
        memory_id = re.search(r"document_[\w-]+", await call(client, "ingest", url=f"{site.url}/get"))[0]
        assert f"Already stored as {memory_id}" in await call(client, "ingest", path=f"{site.url}/get")
        assert "never stored" in text_of(await client.call_tool("ingest", {"url": f"{site.url}/key.txt"}))
        copy = Path((await call(client, "get", ids=[memory_id], save=True)).rpartition(" is at ")[2])
        assert (copy.suffix, copy.read_bytes()) == (".csv", PAGES["/get"][2])
    assert not copy.exists()
    site.asked.clear()
    async with daemon.client() as client:
        assert "downloads nothing" in text_of(await client.call_tool("ingest", {"url": f"{site.url}/get"}))
        shown = await call(client, "get", ids=[memory_id], save=True)
    assert "Nothing was saved" in shown
    assert daemon.http.get(re.search(r"original: (\S+)", shown)[1]).content == PAGES["/get"][2]
    assert site.asked == []
