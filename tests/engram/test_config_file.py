import pytest

from engram.client.errors import Failure
from engram.config_file import set_values
from engram.settings import Settings

WRITTEN = "# Mine\n[tail]\nrest_angle = 1  # measured\nmax_angle = 40\n"


def test_values_are_changed_added_and_removed_and_comments_stay(tmp_path):
    (tmp_path / "config.toml").write_text(WRITTEN, "utf-16")
    changes = {"tail.rest_angle": 5, "tail.max_angle": None, "timezone": "Asia/Tokyo", "moods.proud.color": "gold"}
    set_values(tmp_path, changes | {"ring.pixels": None})
    text, settings = (tmp_path / "config.toml").read_text(), Settings(tmp_path)
    assert "# Mine\n" in text
    assert "rest_angle = 5  # measured" in text
    assert (settings.body.tail.max_angle, settings.memory.timezone) == (60, "Asia/Tokyo")
    assert "proud" in settings.body.moods


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("tail.rest_angle", 50, "rest_angle"),
        ("tail.rest", 1, "tail.rest is unknown"),
        ("tail.max_angle.x", 1, "no sec"),
    ],
)
def test_a_wrong_value_leaves_the_file_as_it_was(tmp_path, key, value, named):
    (tmp_path / "config.toml").write_text(WRITTEN)
    with pytest.raises(Failure, match=named):
        set_values(tmp_path, {key: value})
    assert (tmp_path / "config.toml").read_text() == WRITTEN


def test_a_linked_file_stays_linked(tmp_path):
    (tmp_path / "dotfile.toml").write_text(WRITTEN)
    (tmp_path / "config.toml").symlink_to("dotfile.toml")
    set_values(tmp_path, {"tail.rest_angle": 5})
    assert "rest_angle = 5" in (tmp_path / "dotfile.toml").read_text()
