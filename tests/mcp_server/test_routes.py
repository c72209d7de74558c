import socket

import httpx2
import pytest

from tests.support.memory import drawing
from tests.support.waiting import until


def test_a_memory_is_stored_read_changed_and_erased(daemon):
    ids = daemon.post("/api/memories", [{"description": "one"}, {"description": "two", "project": None}])["ids"]
    assert [daemon.get(f"/api/memories/{key}")["description"] for key in ids] == ["one", "two"]
    path = f"/api/memories/{ids[0]}"
    assert daemon.http.patch(path, json={"pinned": True}).json()["pinned"] is True
    assert daemon.http.delete(path).json()["id"] == ids[0]
    assert daemon.http.get(path).status_code == 404


def test_a_picture_goes_up_and_comes_down_unchanged(daemon):
    picture = drawing("square", "green", "PNG")
    sent = [daemon.http.post("/api/files?filename=box.dat&tags=a,b&tag=c", content=picture).json() for _ in range(2)]
    assert [(record["type"], record["duplicate"]) for record in sent] == [("image", False), ("image", True)]
    assert sent[0]["tags"] == ["a", "b", "c"]
    asset = daemon.http.get(f"/api/memories/{sent[0]['id']}/asset")
    assert (asset.content, asset.headers["content-type"]) == (picture, "image/png")


@pytest.mark.parametrize("target", ["token", "../../x"])
def test_no_request_can_point_a_record_at_another_file(daemon, target):
    (memory_id,) = daemon.post("/api/memories", {"description": "x", "original_path": target, "filename": target})[
        "ids"
    ]
    refused = [
        daemon.http.post("/api/memories", json={"description": "x", "asset_path": target}),
        daemon.http.patch(f"/api/memories/{memory_id}", json={"asset_path": target}),
        daemon.http.post("/api/files", params={"asset_path": target}, content=b"x"),
    ]
    assert all(answer.status_code == 400 and "asset_path" in answer.json()["error"] for answer in refused)
    assert daemon.http.get(f"/api/memories/{memory_id}/asset").status_code == 404
    daemon.http.delete(f"/api/memories/{memory_id}")
    assert (daemon.home / "token").exists()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "hint"),
    [
        ("POST", "/api/memories", b"{", 400, "JSON"),
        ("POST", "/api/memories", b"[" * 100_000, 400, "nested"),
        ("POST", "/api/memories", b'[{"description": "x"}, 3]', 400, "record 2"),
        ("POST", "/api/memories", b"[" + b"{}," * 1000 + b"{}]", 413, "1,000"),
        ("POST", "/api/memories", b'{"\\ud800": 1}', 400, ""),
        ("POST", "/api/memories", b" " * (33 << 20), 413, "32 MB"),
        ("POST", "/api/files?filename=a", b"", 400, "empty"),
        ("POST", "/api/speak", b'{"text": "\\ud800"}', 400, "text"),
        ("GET", "/api/search?limit=1001", None, 400, "limit"),
        ("GET", "/api/search?colour=red", None, 400, "colour"),
        ("GET", "/api/memories/nonsense", None, 404, "not an id"),
        ("GET", "/api/nowhere", None, 404, "/api/nowhere"),
        ("PUT", "/api/status", None, 405, "PUT"),
        ("POST", "/sim/scene", b"no picture", 400, "picture"),
        ("POST", "/sim/climate", b'{"temperature_c": -3266.7, "humidity_pct": 40}', 400, "-3266.7"),
    ],
    ids=lambda value: value[:20] if isinstance(value, bytes) else None,
)
def test_a_refusal_says_what_is_wrong(daemon, method, path, body, status, hint):
    answer = daemon.http.request(method, path, content=body)
    assert answer.status_code == status
    assert hint in answer.json()["error"]


def test_the_machines_own_names_are_let_in(daemon):
    port = httpx2.URL(daemon.url).port
    for name in ("raspberrypi.local", "RaspberryPi.local.", "localhost", socket.gethostname(), "[::1]"):
        headers = {"Host": f"{name}:{port}", "Origin": f"http://{name}:{port}"}
        assert daemon.http.get("/api/status", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/api/status", "/sim/touch"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "evil.example"}, 421),
        ({"Host": "evil.example@localhost"}, 421),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_strangers_are_refused(daemon, path, headers, status):
    answer = daemon.http.post(path, headers=headers)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


def test_health_needs_no_token(daemon):
    assert daemon.http.get("/health", headers={"Authorization": ""}).json()["version"]


def test_a_pat_gets_a_wag_and_a_glow_and_then_the_mood_returns(daemon):
    daemon.post("/api/mood", {"color": "#0000ff"})
    blue = daemon.get("/api/body")["ring"]
    daemon.post("/sim/touch", {"seconds": 0.1})
    until(lambda: (body := daemon.get("/api/body"))["tail_angle"] != 0 and body["ring"] != blue)
    until(lambda: (body := daemon.get("/api/body"))["tail_angle"] == 0 and body["ring"] == blue)


def test_an_upload_takes_a_modification_time_and_a_sidecars_position(daemon):
    hints = {"modified": "1525521600.5", "sidecar_lat": "45.76", "sidecar_lon": "4.84"}
    record = daemon.http.post("/api/files", params=hints, content=b"an old note").json()
    assert (record["date_from"], record["timestamp"][:7], record["place"]) == ("modified", "2018-05", "Lyon, France")
    daemon.http.delete(f"/api/memories/{record['id']}")
