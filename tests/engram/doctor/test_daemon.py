"""The doctor off a Pi, beside a real daemon, and pointed at one."""

import http.server
import socket
import sys
import threading

import click
import pytest
from click.testing import CliRunner

from body import machine
from engram.client.http import DaemonClient
from engram.doctor import connection, guided
from engram.doctor.body_access import RemoteBody
from tests.support.memory import drawing
from tests.support.waiting import until


def test_off_a_pi_it_says_simulated_and_starts_and_makes_nothing(run, home):
    result = run()
    assert (result.exit_code, home.exists()) == (0, False)
    assert "This is not a Raspberry Pi, so the body is simulated" in result.stdout
    assert "-> Run `engram models`" in result.stdout


def test_a_bad_setting_is_named(doctor, home):
    home.mkdir()
    (home / "config.toml").write_text("[tail]\nrest_angel = 4\n")
    assert "did you mean tail.rest_angle" in doctor().faults["settings"]


def test_a_data_folder_that_is_a_file(doctor, home):
    home.write_text("")
    assert "Not a directory" in doctor().faults["database"]


def test_the_daemon_on_the_data_folder_is_asked(doctor, daemon):
    report = doctor(ENGRAM_HOME=str(daemon.home))
    assert (report.faults, report.of("warning")) == ({}, {})
    assert {"settings", "address", "version", "token", "models", "database", "assets"} <= set(report.of("ok"))
    assert "simulated" in report.of("note")["body"]


@pytest.mark.parametrize(("token", "words"), [("", "No token is set"), ("not-the-token", "refuses the token")])
def test_a_missing_or_wrong_token(doctor, daemon, token, words):
    report = doctor(ENGRAM_URL=daemon.url, ENGRAM_TOKEN=token)
    assert (words in report.faults["token"], "`engram token`" in report.faults["token"]) == (True, True)
    assert "address" in report.of("ok")


def test_another_version_and_another_time(doctor, daemon, monkeypatch):
    monkeypatch.setattr(connection, "__version__", "0.0.1")
    monkeypatch.setattr(connection, "time", type("Behind", (), {"time": staticmethod(lambda: 0)}))
    warnings = doctor(ENGRAM_URL=daemon.url, ENGRAM_TOKEN=daemon.token).of("warning")
    assert "this command is 0.0.1. -> Upgrade" in warnings["version"]
    assert "minutes ahead of this one" in warnings["clock"]


@pytest.mark.parametrize("shape", ["{}", "http://{}/?token=fake-Canary1", "http://ada:fake-Canary1@{}"])
def test_nothing_listens_and_a_secret_in_the_address_is_hidden(doctor, shape):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        report = doctor(ENGRAM_URL=shape.format(f"127.0.0.1:{closed.getsockname()[1]}"))
    assert "nothing listens on that port" in report.faults["address"]
    assert "Canary1" not in report.printed


def test_another_program_is_not_shown_the_token(doctor):
    class Other(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            shown.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"status": "ok"}')

    shown = []
    with http.server.HTTPServer(("127.0.0.1", 0), Other) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        report = doctor(ENGRAM_URL=f"127.0.0.1:{server.server_port}", ENGRAM_TOKEN="fake-Canary2")
    assert ("is not Engram" in report.faults["address"], shown) == (True, [None])


def test_a_real_bodys_faults_come_through_the_daemon(doctor, make_daemon, tmp_path):
    others = {f"ENGRAM_{part}__ENABLED": "false" for part in ("CAMERA", "RING", "TOUCH", "CLIMATE", "VOICE")}
    own_lock = f"from body import machine; machine.LOCK_ADDRESS = {machine.LOCK_ADDRESS!r}"
    command = [sys.executable, "-c", f"{own_lock}; from engram.__main__ import main; main()"]
    pi = make_daemon(
        "--body", "pi", home=tmp_path / "pi", command=command, ENGRAM_TAIL__PWM_CHIP="99", **others
    ).start()
    report = doctor(ENGRAM_URL=pi.url, ENGRAM_TOKEN=pi.token)
    assert (list(report.faults), report.of("warning")) == (["tail"], {})
    assert "Add dtoverlay=pwm" in report.faults["tail"]
    assert "only on the Pi" in report.of("note")["board"]


def test_the_report_holds_no_token_and_no_remembered_text(doctor, run, make_daemon):
    daemon = make_daemon("--body", "none").start()
    about = {"filename": "zebra-canary.jpg", "description": "zebra canary", "tags": "zebra", "project": "zebra"}
    record = daemon.http.post("/api/files", params=about, content=drawing()[:700]).json()
    until(lambda: "zebra" in str(daemon.get("/api/status")["problems"]))
    (daemon.home / record["asset_path"]).unlink()
    assert "zebra-canary" in run().stdout
    running = doctor("--deep")
    daemon.stop()
    for report in (running, doctor("--deep")):
        assert record["id"][:18] in report.faults["assets"]
        assert ("zebra" in report.printed, daemon.token in report.printed) == (False, False)


def test_the_trials_work_through_the_routes(daemon):
    @click.command()
    def trials():
        found.extend(each for part in ("camera", "ring", "voice", "tail") for each in guided.try_part(rig, part, None))

    rig, found = RemoteBody(DaemonClient(daemon.url, daemon.token)), []
    rig.mood("calm")
    answers = ["y", "2", "y", "1", "y", "1", "y", "1", "y", "+", "", "", ""]
    CliRunner().invoke(trials, input="\n".join([*answers, ""]), catch_exceptions=False)
    assert [each.level for each in found] == ["fault", "ok", "ok", "ok", "warning"]
    assert "camera.rotation" in found[0].remedy
    assert "`engram config set tail.min_angle -15 tail.rest_angle 5 tail.max_angle 25`" in found[-1].remedy
    until(lambda: (rig.state()["tail_angle"], rig.state()["last_spoken"]) == (5, guided.SENTENCE))
    assert rig.state()["mood"] == "calm"
    before = rig.state()["last_touch"]
    daemon.post("/sim/touch", {"seconds": 0.1})
    until(lambda: rig.state()["last_touch"] != before)


@pytest.mark.parametrize("given", [{"angle": 91}, {"angle": "left"}, {"angel": 1}])
def test_a_bad_angle_is_refused(daemon, given):
    answer = daemon.http.post("/api/tail", json=given)
    assert (answer.status_code, "angle" in answer.json()["error"]) == (400, True)
