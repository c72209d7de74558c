import os
import subprocess
import sys

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from body import PATTERNS, BadCommand, PartUnavailable, machine
from body.device import RETRY_SECONDS
from body.ring import ws281x
from body.ring.colors import parse_color, to_hex
from body.ring.moods import MOODS

quick = settings(derandomize=True, deadline=None, database=None)
colors = st.tuples(*[st.integers(0, 255)] * 3)


@pytest.fixture
def make_ring(wire, make_body):
    """Closes its bodies while the C functions are still replaced."""
    bodies = []
    yield lambda **ring: bodies.append(make_body(real=["ring"], ring=ring)) or bodies[-1]
    for body in bodies:
        body.close()


def shown(body):
    return set(body.state().ring)


@pytest.mark.parametrize(("text", "color"), [("Hot Pink", "#ff69b4"), ("#0F8", "#00ff88"), ("#12AbEf", "#12abef")])
def test_any_colour_can_be_shown(body, text, color):
    body.set_light(text)
    assert (body.state().mood, body.state().ring) == ("custom", [color] * 16)


@quick
@given(st.text() | st.text("#0123456789abcdefg-+_ ", max_size=9))
def test_any_text_is_a_colour_or_a_bad_command(text):
    try:
        color = parse_color(text)
    except BadCommand:
        return
    assert parse_color(to_hex(color)) == color


@quick
@given(st.sampled_from(list(PATTERNS)), colors, st.floats(0, 1), st.integers(1, 60))
def test_patterns_never_exceed_their_colour(name, color, phase, pixels):
    frame = PATTERNS[name].draw(color, phase, pixels)
    assert len(frame) == pixels
    assert all(type(value) is int and 0 <= value <= max(color) for pixel in frame for value in pixel)


def test_every_mood_looks_different_and_all_but_off_move(body, clock):
    first_frames = set()
    for name in MOODS:
        body.set_mood(name)
        first = body.state().ring
        clock.advance(0.5)
        assert (body.state().ring == first) == (name == "off")
        first_frames.add(tuple(first))
    assert len(first_frames) == len(MOODS) >= 10


def test_the_camera_covers_a_glow_which_covers_the_mood(body, clock):
    body.set_light("blue")
    body.glow("alert", 2)
    assert shown(body) == {"#ff2814"}
    body.capture()
    assert shown(body) == {"#ffffff"}
    clock.advance(0.9)
    assert shown(body) == {"#ff2814"}
    clock.advance(1.2)
    assert (body.state().mood, shown(body)) == ("custom", {"#0000ff"})


def test_the_strip_gets_gamma_and_the_cap_and_goes_dark_at_the_end(wire, make_ring, clock):
    body = make_ring(pixels=12, brightness=0.4, gamma=2)
    body.set_light("#ff8000")
    clock.advance(3600)
    body.close()
    assert wire.frames == [["#000000"] * 12, ["#661a00"] * 12, ["#000000"] * 12]
    assert wire.cleanups == 1


def test_the_strip_is_animated_and_a_glow_is_taken_back(wire, make_ring, clock):
    body = make_ring()
    body.glow("thinking", 1)
    clock.advance(2)
    assert len({tuple(frame) for frame in wire.frames}) > 15
    assert set(wire.frames[-1]) == {"#000000"}


@pytest.mark.parametrize(("code", "remedy"), [(-3, "Pi 4"), (-5, "gpio group"), (-13, "dtparam=spi=on"), (-9, "SPI")])
def test_a_strip_that_does_not_begin_is_never_touched(wire, make_ring, code, remedy):
    wire.init_code = code
    body = make_ring()
    with pytest.raises(PartUnavailable, match=remedy):
        body.set_mood("calm")
    body.close()
    assert (wire.pixels, wire.cleanups) == ({}, 0)


@pytest.mark.parametrize(("refused", "remedy"), [("SPI", "spi group"), ("GPIO_MEMORY", "gpio group"), ("", "SPI0")])
def test_the_file_that_is_refused_names_its_group_and_none_stays_open(
    wire, make_ring, clock, monkeypatch, tmp_path, refused, remedy
):
    for name in ("SPI", "GPIO_MEMORY"):
        monkeypatch.setattr(ws281x, name, tmp_path / name)
        (tmp_path / name).mkdir() if name == refused else (tmp_path / name).touch()  # Not even root writes to a folder.

    def begin_as_the_library_does(_):
        if refused != "SPI":
            os.open(ws281x.SPI, os.O_RDWR)
        return -13

    monkeypatch.setattr("rpi_ws281x.ws.ws2811_init", begin_as_the_library_does)
    body = make_ring()
    clock.advance(3 * RETRY_SECONDS)
    assert remedy in body.problems()[0]
    assert [file for file in psutil.Process().open_files() if file.path.startswith(str(tmp_path))] == []


def test_the_light_returns_after_a_failed_transfer(wire, make_ring, clock):
    body = make_ring(brightness=1)
    wire.render_code = -14
    body.set_light("red")
    clock.settle()
    assert "SPI0" in body.problems()[0]
    assert shown(body) == {"#000000"}
    wire.render_code = 0
    clock.advance(RETRY_SECONDS)
    assert (body.problems(), set(wire.frames[-1])) == ([], {"#ff0000"})


def test_a_mood_needs_only_one_of_ring_and_tail(make_body, clock):
    no_ring, no_tail = make_body(ring={"enabled": False}), make_body(tail={"enabled": False})
    no_ring.set_mood("sad")
    no_tail.set_mood("sad")
    assert shown(no_tail) == {"#2850dc"}
    clock.advance(1)
    assert no_ring.state().tail_angle < 0


@pytest.mark.skipif(machine.is_raspberry_pi(), reason="needs a board that the library does not know")
def test_the_real_library_fails_on_an_unknown_board_without_a_crash_at_exit():
    pytest.importorskip("rpi_ws281x")
    code = "from body.ring.ws281x import *; Ws281xRing(RingSettings())"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 1
    assert "does not know this board" in result.stderr
