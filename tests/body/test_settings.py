import re
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from body import PATTERNS, BodySettings
from body.parts import PARTS

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("body.md", "hearing.md"))


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("mode = 'robot'", "mode"),
        ("camera.rotation = 45", "camera.rotation"),
        ("camera.zoom = 2", "camera.zoom"),
        ("ring.brightness = 2", "ring.brightness"),
        ("tail.min_pulse_us = 2100", "min_pulse_us"),
        ("tail.rest_angle = 80", "rest_angle"),
        ("tail.pin = 5", "pin must be 12"),
        ("touch.pin = 4", "climate.pin and touch.pin"),
        ("touch.pin = 10", "touch.pin and the ring"),
        ("climate.interval_seconds = nan", "climate.interval_seconds"),
        ("moods.smug.color = 'octarine'", "moods.smug.color"),
        ("moods.smug = {color = 'red', pattern = 'strobe'}", "moods.smug.pattern"),
        ("moods.smug = {color = 'red', gesture = 'shrug'}", "moods.smug.gesture"),
        ("moods.custom.color = 'red'", "moods.custom"),
        ("moods.Smug.color = 'red'", "moods.Smug"),
        ("gestures.shrug.positions = [2]", "gestures.shrug.positions"),
        ("gestures.shrug.positions = []", "gestures.shrug.positions"),
    ],
)
def test_a_bad_setting_is_refused_by_name(toml, named):
    with pytest.raises(ValidationError, match=re.escape(named)):
        BodySettings(**tomllib.loads(toml))


def test_a_part_that_is_left_out_frees_its_pin():
    assert BodySettings(touch={"pin": "4"}, climate={"enabled": False}).touch.pin == 4


def test_the_manuals_example_adds_a_mood_and_a_gesture(make_body, clock):
    body = make_body(**tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]))
    assert body.set_mood("smug").gesture == "flick"
    assert set(body.state().ring) == {"#ff7f50"}
    clock.advance(0.1)
    assert body.state().tail_angle > 0


def test_the_manual_lists_every_setting_mood_gesture_and_pattern(body):
    keys = [f"{part}.{key}" for part in PARTS for key in dict(getattr(body.settings, part)) if key != "enabled"]
    assert [name for name in (*keys, *body.moods, *body.gestures, *PATTERNS) if f"`{name}`" not in MANUAL] == []
