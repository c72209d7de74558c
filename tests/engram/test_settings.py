import platformdirs
import pytest

from engram.client import paths
from engram.client.errors import Failure
from engram.settings import Settings

CONFIG = """
timezone = "Asia/Tokyo"  # 東京
[server]
port = 4000
[ring]
pixels = 24
brightness = 0.5
[moods.proud]
color = "gold"
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_flags_win_over_the_environment_and_that_over_the_file(tmp_path, monkeypatch, encoding, newline):
    (tmp_path / "config.toml").write_text(CONFIG, encoding, newline=newline)
    monkeypatch.setenv("ENGRAM_RING__PIXELS", "12")
    monkeypatch.setenv("ENGRAM_SERVER__PORT", "5000")
    monkeypatch.setenv("ENGRAM_MODELS", str(tmp_path / "models"))
    settings = Settings(tmp_path, server={"port": 0, "host": None})
    assert (settings.server.port, settings.body.ring.pixels, settings.body.ring.brightness) == (0, 12, 0.5)
    assert (settings.memory.timezone, settings.memory.models_folder) == ("Asia/Tokyo", tmp_path / "models")
    assert "proud" in settings.body.moods


@pytest.mark.parametrize(
    ("text", "environment", "named"),
    [
        ("[ring]\npixles = 3", {}, r"ring.pixles is unknown \(did you mean ring.pixels"),
        ("[rign]\npixels = 3", {}, "rign is unknown"),
        ("[ring]\nbrightness = 9", {}, "ring.brightness"),
        ("[touch]\npin = 4", {}, "GPIO4"),
        ('timezone = "Mars/Olympus"', {}, "Mars/Olympus"),
        ("[ring", {}, "config.toml cannot be read"),
        ("", {"ENGRAM_RING__PIXLES": "3"}, "ring.pixles"),
        ("", {"ENGRAM_RIGN__PIXELS": "3"}, "ENGRAM_RIGN__PIXELS"),
        ("", {"ENGRAM_SERVER__PORT": "many"}, "server.port"),
        ("", {"TZ": "Nowhere"}, "Nowhere"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, monkeypatch, text, environment, named):
    (tmp_path / "config.toml").write_text(text)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Failure, match=named):
        Settings(tmp_path)


def test_the_client_finds_the_platforms_data_folder(monkeypatch):
    monkeypatch.delenv("ENGRAM_HOME")
    assert paths.data_home() == platformdirs.user_data_path("engram", appauthor=False)
