import base64
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.seen.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/secret-topic"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def fire(life, text="Tea"):
    life.remind(text, at="in 1 minute")
    life.wait(60)


def carry(life, seconds=10):
    life.clock.advance(seconds)
    for notifier in life.creature.notifiers:
        while notifier.step() == 0:
            pass


def test_a_webhook_is_retried_across_a_restart_and_the_event_still_reaches_claude(live, hook):
    hook.statuses = [500, 302]
    life = live(outreach={"webhook_url": hook.url, "webhook_token": "tk_1"})
    life.touch(0.1)
    fire(life)
    carry(life)
    (problem,) = (problem for problem in life.creature.status()["problems"] if "webhook" in problem)
    assert ("status 500" in problem, "secret-topic" in problem) == (True, False)
    life.restart()
    for _ in range(4):
        carry(life, 600)
    assert [json.loads(body)["message"] for _, body in hook.seen] == ["Reminder: Tea"] * 3
    assert hook.seen[0][0]["Authorization"] == "Bearer tk_1"
    assert life.events(waking_only=True) == ["Reminder: Tea"]


def test_a_password_in_the_webhooks_address_is_sent_as_basic_authentication_and_never_shown(live, hook, caplog):
    hook.statuses = [401]
    life = live(outreach={"webhook_url": hook.url.replace("//", "//me:fake%40Canary@")})
    fire(life)
    carry(life)
    shown = str(life.creature.status()) + caplog.text
    assert ("status 401" in shown, "Canary" in shown) == (True, False)
    assert hook.seen[0][0]["Authorization"] == f"Basic {base64.b64encode(b'me:fake@Canary').decode()}"


def test_the_daily_cap_holds_across_a_restart_and_starts_afresh_the_next_day(live, hook):
    life = live(outreach={"webhook_url": hook.url, "webhook_format": "text", "daily_cap": 1})
    for text, pause in [("one ☕", 0), ("two", 86_400), ("three", 0)]:
        fire(life, text)
        carry(life)
        life.restart()
        life.clock.advance(pause)
    assert [body.decode() for _, body in hook.seen] == ["Reminder: one ☕", "Reminder: three"]
    assert len(life.events()) == 3


def test_the_command_gets_the_event_on_standard_input_unless_claude_took_it_first(live, tmp_path):
    program = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"
    life = live(outreach={"command": [sys.executable, "-c", program, str(tmp_path / "got")]})
    fire(life, "taken")
    carry(life, 0)
    assert life.events() == ["Reminder: taken"]
    fire(life, "$(reboot)")
    carry(life)
    assert json.loads((tmp_path / "got").read_text())["message"] == "Reminder: $(reboot)"
    assert life.events() == []


@pytest.mark.parametrize(
    ("command", "seconds", "reason"),
    [(["false"], 60, "status 1"), (["sleep", "600"], 1, "no answer"), (["/no/such/program"], 60, "No such file")],
)
def test_a_dead_command_loses_no_event(live, command, seconds, reason):
    life = live(outreach={"command": command, "command_timeout_seconds": seconds})
    fire(life)
    carry(life)
    assert any(reason in problem for problem in life.creature.status()["problems"])
    assert life.events() == ["Reminder: Tea"]
