import threading
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from body.climate import kernel
from body.tail import part as tail
from engram.doctor import guided
from engram.doctor.guided import next_angle
from tests.support.waiting import until


@pytest.fixture
def quick_tail(pi, sysfs, monkeypatch):
    monkeypatch.setattr(tail, "POSE_DEGREES_PER_SECOND", 5000)
    monkeypatch.setattr(tail, "SETTLE_SECONDS", 0.03)
    pi.fit("tail")
    return lambda: tomllib.loads((pi.home / "config.toml").read_text())["tail"]


def test_calibration_moves_the_servo_and_saves_the_angles(quick_tail, doctor, sysfs):
    rest, low, high = ["+", ""], ["--", "sideways", "30", ""], ["72", ""]
    report = doctor("--part", "tail", answers=["y", "1", "y", *rest, *low, *high, "y"])
    assert quick_tail() == {"enabled": True, "min_angle": -25, "rest_angle": 5, "max_angle": 72}
    assert report.asked.count("an angle from -90 to 5.") == 2
    assert "Saved: rest at 5 degrees" in report.of("ok")["tail"]
    assert (len(set(sysfs.pulses())) > 3, sysfs.writes[-1]) == (True, ("enable", 0))


@pytest.mark.parametrize("ending", [["", "", "n"], []], ids=["declined", "broken off"])
def test_a_calibration_that_is_not_accepted_saves_nothing(quick_tail, run, sysfs, ending):
    run("--part", "tail", answers=["y", "1", "y", "40", "", *ending])
    assert (quick_tail(), sysfs.writes[-1]) == ({"enabled": True}, ("enable", 0))


def test_a_tail_that_does_not_move_gets_its_wires_checked_and_no_calibration(quick_tail, doctor):
    report = doctor("--guided", answers=["y", "9", "2"])
    assert "It did not move. -> Check the signal wire" in report.faults["tail"]
    assert "Calibrate" not in report.asked
    assert "not tried" in report.of("note")["ring"]


def test_the_ring_shows_red_and_a_wrong_colour_gets_its_setting(pi, doctor, wire, monkeypatch):
    def answer_green_once_red_is_sent(*_, **__):
        return until(lambda: set(wire.frames[-1]) == {"#4c0000"}, 10, wire.frames) and 3

    monkeypatch.setattr(guided.click, "prompt", answer_green_once_red_is_sent)
    pi.fit("ring")
    assert "ring.color_order" in doctor("--part", "ring", answers=["y"]).faults["ring"]
    assert set(wire.frames[-1]) == {"#000000"}


def test_a_touch_is_felt(pi, doctor, pins, monkeypatch):
    def tap_when_asked(message, **_):
        if message == "Tap the pad now.":
            pins.pin(17).drive_high()
            threading.Timer(0.1, pins.pin(17).drive_low).start()
        echo(message, **_)

    echo = guided.click.echo
    monkeypatch.setattr(guided.click, "echo", tap_when_asked)
    pi.fit("touch")
    assert "felt the touch" in doctor("--part", "touch", answers=["y"]).of("ok")["touch"]


def test_a_pad_that_feels_nothing(pi, doctor, pins, monkeypatch):
    monkeypatch.setattr(guided, "TOUCH_SECONDS", 0.1)
    pi.fit("touch")
    assert "header pin 11" in doctor("--part", "touch", answers=["y"]).faults["touch"]


def test_the_climate_reading_is_shown(pi, doctor, monkeypatch):
    for name, text in {"name": "dht11", "in_temp_input": "27400", "in_humidityrelative_input": "38000"}.items():
        pi.write(f"sys/bus/iio/devices/iio:device0/{name}", text)
    monkeypatch.setattr(kernel, "IIO_DEVICES", pi.root / "sys/bus/iio/devices")
    pi.boot(pi.boot_lines.replace("#dtoverlay=dht11", "dtoverlay=dht11"))
    pi.fit("climate", climate__driver="kernel")
    report = doctor("--part", "climate", answers=["y", "1"])
    assert ("27.4 °C and 38%" in report.asked, report.faults) == (True, {})


def test_a_trial_that_fails_gives_the_drivers_remedy(pi, doctor, lowest_layer):
    pytest.importorskip("picamera2")
    pi.fit("camera")
    assert doctor("--part", "camera", answers=["y"]).faults["camera"].count("reseat the ribbon") == 2


def test_a_simulated_body_is_not_tried(doctor):
    report = doctor("--guided")
    assert ("no real body" in report.of("note")["guided"], report.faults) == (True, {})


@given(st.text("+-0123456789.einfa ", min_size=1) | st.text(min_size=1), st.floats(-40, 10))
def test_nothing_typed_leaves_the_range(typed, angle):
    wanted = next_angle(typed, angle, -40, 10)
    assert wanted is None or -40 <= wanted <= 10


def test_the_microphone_is_tried_with_a_level_meter(pi, doctor):
    pi.write("bin/arecord", "#!/bin/sh\nexec cat /dev/zero\n").chmod(0o755)
    pi.fit("microphone", microphone__driver="i2s")
    report = doctor("--part", "microphone", answers=["y"])
    assert report.asked.count("....  -96 dB") == guided.METER_READINGS
    assert "only silence" in report.faults["microphone"]
    assert "needs dtoverlay=googlevoicehat-soundcard" in report.faults["boot"]


@pytest.mark.parametrize(
    ("levels", "advice"),
    [((-60, -25, -10), ""), ((-75, -55, -40), "by 30"), ((-40, -8, 0), "Lower"), ((-30, -29, -20), "quiet room")],
)
def test_the_levels_are_judged(levels, advice):
    found = guided.judge_levels(*levels)
    assert (advice in found.remedy, found.level == "ok") == (True, not advice)
