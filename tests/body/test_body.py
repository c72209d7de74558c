import subprocess
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from body import BadCommand, Body, BodySettings, PartUnavailable, machine
from body.body import NEW_MOOD_SECONDS
from body.device import RETRY_SECONDS
from body.parts import PARTS

ACTIONS = {
    "camera": lambda body: body.capture(),
    "tail": lambda body: body.wag(),
    "ring": lambda body: body.set_light("red"),
    "voice": lambda body: body.speak("hello"),
    "touch": lambda body: body.sim.touch(0.1),
    "climate": lambda body: body.sim.set_climate(20, 40),
    "microphone": lambda body: body.record(),
}


def test_a_simulated_body_says_so_and_all_its_parts_work(body):
    state = body.state()
    assert (body.present, body.simulated, state.simulated) == (True, True, True)
    assert state.parts == dict.fromkeys(["camera", "tail", "ring", "touch", "climate", "voice", "microphone"], "ok")
    assert body.problems() == []


@pytest.mark.parametrize(("model", "simulated"), [(b"Raspberry Pi 4 Model B Rev 1.5\0", False), (b"Laptop", True)])
def test_auto_simulates_only_off_a_pi(make_body, monkeypatch, tmp_path, model, simulated):
    (tmp_path / "model").write_bytes(model)
    monkeypatch.setattr(machine, "BOARD_MODEL", tmp_path / "model")
    monkeypatch.setattr(machine, "CPU_INFO", tmp_path / "absent")
    body = make_body(mode="auto", start=False)
    assert body.simulated == simulated
    assert (body.sim is not None) == simulated


def test_no_body_has_no_threads_and_refuses_every_action(make_body):
    threads = set(threading.enumerate())
    body = make_body(mode="none")
    assert set(threading.enumerate()) <= threads
    for action in (
        body.capture,
        body.wag,
        body.hush,
        lambda: body.set_mood("happy"),
        lambda: body.set_light("red"),
        lambda: body.glow("happy", 1),
        lambda: body.speak("hello"),
    ):
        with pytest.raises(PartUnavailable, match="has no body"):
            action()
    assert (body.present, body.simulated, body.sim, body.climate(), body.problems()) == (False, False, None, None, [])


@pytest.mark.parametrize("part", PARTS)
def test_a_part_that_is_switched_off_is_no_problem(make_body, part):
    body = make_body(**{part: {"enabled": False}})
    with pytest.raises(PartUnavailable, match=rf"switched off.*\[{part}\]"):
        ACTIONS[part](body)
    assert [name for name, state in body.state().parts.items() if state != "ok"] == [part]
    assert body.problems() == []


@pytest.mark.parametrize(
    ("action", "advice"),
    [
        (lambda body: body.wag("moonwalk"), "happy, excited"),
        (lambda body: body.wag("happy", 0), "above 0"),
        (lambda body: body.wag("happy", float("nan")), "at most 30"),
        (lambda body: body.set_mood("grumpy"), "curious, thinking"),
        (lambda body: body.set_light("turqoise"), "turquoise"),
        (lambda body: body.set_light("red", "strobe"), "solid, breathe"),
        (lambda body: body.glow("happy", -1), "above 0"),
        (lambda body: body.speak(" \n\0"), "empty"),
        (lambda body: body.speak("a" * 2001), "at most 2000"),
        (lambda body: body.sim.touch(float("inf")), "at most"),
        (lambda body: body.sim.show(b"<html>"), "JPEG, PNG"),
    ],
)
def test_a_bad_command_says_what_would_do(body, action, advice):
    with pytest.raises(BadCommand, match=advice):
        action(body)


def test_an_idle_body_wakes_only_to_read_the_climate(body, clock):
    body.set_light("teal")
    clock.advance(NEW_MOOD_SECONDS)
    before = clock.wakings
    clock.advance(600)
    assert clock.wakings - before == 20  # each minute, the sensor's thread and the one that tells the listeners


def test_closing_ends_every_thread_and_later_actions_are_refused(make_body):
    threads = set(threading.enumerate())
    body = make_body()
    body.set_mood("excited")
    body.close()
    assert set(threading.enumerate()) <= threads
    with pytest.raises(PartUnavailable, match="shut down"):
        body.wag()


def test_a_second_daemon_waits_for_the_devices(pins, make_body, clock):
    first, second = make_body(real=["touch"]), make_body(real=["touch"])
    assert first.problems() == []
    assert "another Engram daemon" in second.problems()[0]
    with pytest.raises(PartUnavailable, match="another Engram daemon"):
        second.capture()
    first.close()
    clock.advance(RETRY_SECONDS)
    assert (second.state().parts["touch"], second.problems()) == ("ok", [])


def test_importing_the_body_loads_no_heavy_library():
    heavy = ["PIL", "numpy", "av", "picamera2", "gpiozero", "rpi_ws281x", "board", "pyttsx3"]
    code = f"import sys, body; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_clock_with_only_now_and_sleep_still_times_the_body():
    clock = SimpleNamespace(time=100.0, now=lambda: clock.time, sleep=lambda alarm, until: alarm.wait(0.01))
    with closing(Body(BodySettings(mode="sim"), clock=clock)) as body:
        body.start()
        clock.time += 7
        assert body.climate().age_seconds == 7
