"""After a crash, through the real libraries."""

import uuid
from pathlib import Path

import pytest

from body import BodySettings, machine
from engram.service.park_body import park


@pytest.fixture
def signals(monkeypatch):
    """What reaches the PWM files, and the frames that reach the ring."""
    pwm, ws = pytest.importorskip("rpi_hardware_pwm").HardwarePWM, pytest.importorskip("rpi_ws281x").ws
    sent, pixels = {}, {}
    monkeypatch.setattr(machine, "LOCK_ADDRESS", f"\0engram-test-{uuid.uuid4()}")
    monkeypatch.setattr(pwm, "echo", lambda _, value, file: sent.update({Path(file).name: value}))
    for question in ("is_overlay_loaded", "is_export_writable", "does_pwmX_exists", "is_control_writable"):
        monkeypatch.setattr(pwm, question, lambda *_: True)
    monkeypatch.setattr(ws, "ws2811_init", lambda _: 0)
    monkeypatch.setattr(ws, "ws2811_fini", lambda _: None)
    monkeypatch.setattr(ws, "ws2811_led_set", lambda _, index, value: pixels.update({index: value}))
    monkeypatch.setattr(ws, "ws2811_render", lambda _: sent.update(ring=list(pixels.values())) or 0)
    return sent


def test_the_pulses_stop_and_every_pixel_goes_dark(signals):
    assert park(BodySettings(mode="pi", ring={"pixels": 24})) == []
    assert (signals["enable"], signals["ring"]) == (0, [0] * 24)


def test_a_broken_tail_does_not_keep_the_ring_lit(signals, monkeypatch):
    monkeypatch.setattr("rpi_hardware_pwm.HardwarePWM.is_overlay_loaded", lambda _: False)
    (problem,) = park(BodySettings(mode="pi"))
    assert ("tail" in problem, signals["ring"]) == (True, [0] * 16)


def test_parts_that_are_off_simulated_or_another_daemons_are_left_alone(signals):
    assert park(BodySettings(mode="sim")) == []
    assert park(BodySettings(mode="pi", ring={"enabled": False}, tail={"enabled": False})) == []
    with machine.lock_devices():
        assert "another Engram" in park(BodySettings(mode="pi"))[0]
    assert signals == {}
