import re

import pytest
from starlette.routing import Route
from starlette.testclient import TestClient

from body import Body, BodySettings
from creature import Creature
from mcp_server import cookie
from mcp_server.app import create_app
from mcp_server.guard import ADDRESSES_KEPT, RateLimit
from mcp_server.settings import ServerSettings

TOKEN = {"Authorization": "Bearer right"}
STRANGERS = [
    ({}, 401),
    ({"Authorization": "Bearer wrong"}, 401),
    ({"Cookie": "engram-0=right", "Origin": "http://localhost"}, 401),
    ({"Cookie": f"engram-0={cookie.value('rotated away')}", "Origin": "http://localhost"}, 401),
    (TOKEN | {"Host": "evil.example"}, 421),
    (TOKEN | {"Origin": "http://evil.example"}, 403),
]


@pytest.fixture
def make_app(open_memory):
    creature = Creature(Body(BodySettings(mode="none")), open_memory())
    return lambda **given: create_app(creature, ServerSettings(**given), token=lambda: "right", version="", instance="")


def caller(app, address):
    return TestClient(app, base_url="http://localhost", client=(address, 1))


def every_call(app):
    assert all(isinstance(route, Route) for route in app.routes), "walk into mounts too"
    calls = [(method, re.sub(r"\{.*?\}", "x", route.path)) for route in app.routes for method in route.methods]
    assert {("POST", "/mcp"), ("DELETE", "/api/memories/x"), ("GET", "/health")} <= set(calls)
    return calls


@pytest.mark.parametrize(("headers", "status"), STRANGERS)
def test_every_route_refuses_a_stranger(make_app, headers, status):
    app = make_app()
    answers = {call: caller(app, "192.0.2.7").request(*call, headers=headers).status_code for call in every_call(app)}
    let_in = {path for (_, path), answer in answers.items() if answer != status}
    assert let_in == ({"/health", "/", "/viewer/x"} if status == 401 else set())


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/api/status", {}, 200),
        ("GET", "/api/status", {"Sec-Fetch-Site": "same-site"}, 403),
        ("GET", "/api/status", {"Authorization": "Bearer wrong"}, 401),
        ("POST", "/api/reminders", {"Origin": "http://localhost"}, 200),
        ("POST", "/api/reminders", {}, 403),
        ("POST", "/api/reminders", {"Origin": "http://localhost:8000"}, 403),
        ("POST", "/api/reminders", {"Origin": "http://127.0.0.1"}, 403),
        ("POST", "/mcp", {"Origin": "http://localhost"}, 401),
        ("GET", "/viewer/..%2Fguard.py", {}, 404),
    ],
)
def test_the_cookie_counts_only_from_the_viewer(make_app, method, path, headers, status):
    browser = caller(make_app(), "192.0.2.7")
    assert "right" not in browser.post("/api/session", headers=TOKEN).headers["Set-Cookie"]
    assert browser.request(method, path, headers=headers).status_code == status


def test_a_token_in_the_address_is_traded_for_the_cookie_and_opens_nothing_else(make_app):
    browser = caller(make_app(), "192.0.2.7")
    for path in ("/?token=wrong", "/?token=", "/?token=%C3%A9", "/api/status?token=right", "/api/status"):
        assert browser.get(path).status_code == 401, path
    page = browser.get("/?token=right")
    assert (page.status_code, page.url) == (200, "http://localhost/")
    assert browser.get("/api/status").status_code == 200


def test_every_route_but_the_uploads_refuses_a_huge_body_unread(make_app):
    app = make_app(max_requests_per_second=1000)
    headers = TOKEN | {"Content-Length": str(33 * 1024 * 1024)}
    taken = {
        call[1] for call in every_call(app) if caller(app, "::1").request(*call, headers=headers).status_code != 413
    }
    assert taken == {"/api/files", "/api/import/exported/file", "/api/merge", "/api/restore"}


def test_another_machine_is_held_to_the_rate_and_this_one_is_not(make_app):
    app = make_app(max_requests_per_second=1)

    def statuses(address):
        return [caller(app, address).get("/health").status_code for _ in range(40)]

    flood = statuses("192.0.2.7")
    assert (flood[:10], 429 in flood) == ([200] * 10, True)
    assert statuses("192.0.2.8")[0] == 200
    assert set(statuses("127.0.0.1") + statuses("::ffff:127.0.0.1")) == {200}


def test_wrong_tokens_are_throttled_and_do_not_lock_out_the_right_one(make_app, monkeypatch):
    monkeypatch.setattr("mcp_server.guard.REFUSALS_PER_SECOND", 0.3)
    client = caller(make_app(), "192.0.2.7")
    answers = [client.get("/api/status") for _ in range(20)]
    assert answers[0].status_code == 401
    assert [answer for answer in answers if answer.status_code == 429 and answer.headers["Retry-After"]]
    assert client.get("/api/status", headers=TOKEN).status_code == 200


def test_an_allowance_comes_back_with_time_and_old_addresses_are_forgotten():
    now = 0.0
    rate = RateLimit(2, lambda: now)
    assert sum(rate.allows("a") for _ in range(100)) == 20
    now += 3
    assert sum(rate.allows("a") for _ in range(100)) == 6
    assert all(rate.allows(str(number)) for number in range(ADDRESSES_KEPT))
    assert rate.allows("a")


@pytest.mark.parametrize(
    ("host", "peer", "status"),
    [
        ("0.0.0.0", "2a00:1:2:3::7", 200),
        ("0.0.0.0", "fe80::7%wlan0", 200),
        ("0.0.0.0", "fd7a:115c::7", 200),
        ("0.0.0.0", "::ffff:100.200.1.7", 200),
        ("0.0.0.0", "2a00:1:2:4::7", 403),
        ("::", "2a00:1:2:4::7", 200),
    ],
)
def test_listening_on_the_network_does_not_open_ipv6_to_the_internet(make_app, host, peer, status):
    app = make_app(host=host)

    async def at_a_public_address(scope, receive, send):
        await app(scope | {"server": ("2a00:1:2:3::1", 37780)}, receive, send)

    assert caller(at_a_public_address, peer).get("/api/status", headers=TOKEN).status_code == status
