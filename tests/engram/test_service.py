"""The owner's login beside an installed service, and `engram config`. bench/installer does the same with real users."""

import json
import os

import pytest
from click.testing import CliRunner

from engram.cli import engram
from engram.client import locate, paths, service
from engram.client.errors import Failure, Unreachable


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    record = {"home": str(home), "models": str(tmp_path / "models"), "user": "engram", "group": "engram"}
    (tmp_path / "service.json").write_text(json.dumps(record))
    monkeypatch.setattr(paths, "SERVICE", tmp_path / "service.json")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "login"))
    monkeypatch.delenv("ENGRAM_HOME")
    return home


def config(*words, status=0):
    result = CliRunner().invoke(engram, ["config", *words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output.strip()


def test_the_service_comes_after_a_named_daemon_and_is_never_replaced(home, make_daemon, tmp_path, monkeypatch):
    with pytest.raises(Unreachable, match="systemctl start engram"):
        locate.find()
    daemon = make_daemon("--body", "none").start()
    assert (locate.find().url, locate.find().token) == (daemon.url, daemon.token)
    assert not (tmp_path / "login").exists()

    saved = {"url": "https://pi.example.org", "token": "saved", "fingerprint": "ab" * 32}
    paths.write_private(paths.data_home() / paths.CONNECTION, json.dumps(saved))
    assert (locate.find().token, locate.find().fingerprint) == ("saved", "sha256:" + "ab" * 32)
    monkeypatch.setenv("ENGRAM_URL", daemon.url)
    assert locate.find().get("/api/status")
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path / "other"))
    assert service.installed() is None


def test_a_login_outside_the_group_is_told_how_to_join(home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(Failure, match="usermod -aG engram"):
        locate.find()


def test_the_services_settings_are_shown_changed_and_left_readable_to_it(home):
    assert 'server.host = "0.0.0.0"' in config()
    changes = ["tail.min_angle", "-40", "voice.device", "1", "server.allowed_hosts", "a.lan,b.lan", "timezone", "UTC"]
    assert "systemctl restart" in config("set", *changes, "ring.enabled", "false", "server.host", "127.0.0.1")
    shown = json.loads(config("--json"))["settings"]
    assert [shown[key] for key in changes[::2]] == [-40, "1", ["a.lan", "b.lan"], "UTC"]
    assert (config("get", "ring.enabled"), config("get", "server.host")) == ("false", "127.0.0.1")
    config("unset", "ring.enabled")
    assert "ring.enabled = true" in config("get", "ring")
    assert (home / "config.toml").stat().st_mode & 0o777 == 0o640


def test_what_is_wrong_is_named_and_can_be_mended(home):
    assert "did you mean ring.pixels" in config("set", "ring.pixles", "3", status=1)
    assert "ring.pixels" in config("set", "ring.pixels", "many", status=1)
    assert "cannot be read" in config("set", "server.certificate", "/nowhere.pem", status=1)
    assert "cannot see" in config("set", "server.certificate", "/home/pi/own.pem", status=1)
    assert "not a setting" in config("unset", "ring.pixles", status=1)
    assert "KEY VALUE" in config("set", "ring.pixels", status=2)
    assert not (home / "config.toml").exists()
    (home / "config.toml").write_text("[ring]\npixles = 3\n")
    assert "ring.pixles" in config("check", status=1)
    config("unset", "ring.pixles")
    assert "valid" in config("check")


def test_an_edit_is_saved_only_if_it_is_valid_and_is_never_lost(home, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("VISUAL", """sh -c 'echo "$TYPED" >> "$0"'""")
    monkeypatch.setenv("TYPED", "ring.pixels = 24")
    config("edit")
    monkeypatch.setenv("TYPED", "ring.brightness = 9")
    assert "ring.brightness" in config("edit", status=1)
    assert (home / "config.toml").read_text() == "ring.pixels = 24\n"
    assert "brightness = 9" in next(tmp_path.glob("engram-*/config.toml")).read_text()
