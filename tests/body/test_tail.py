import itertools
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from body import BadCommand, Gesture, PartUnavailable, Wag
from body.device import RETRY_SECONDS
from body.tail.gestures import GESTURES


def angles(body, clock, seconds):
    seen = []
    for _ in range(round(seconds / 0.02)):
        clock.advance(0.02)
        seen.append(body.state().tail_angle)
    return seen


@pytest.mark.parametrize("style", GESTURES)
def test_each_gesture_is_smooth_keeps_to_the_limits_and_ends_at_rest(make_body, clock, style):
    body = make_body(tail={"min_angle": -20, "rest_angle": 10, "max_angle": 50})
    path = [10, *angles(body, clock, body.wag(style).seconds + 0.1)]
    assert -20 <= min(path) < max(path) <= 50
    assert max(abs(after - before) for before, after in itertools.pairwise(path)) < 13
    assert path[-1] == 10


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1, 1), min_size=1, max_size=8), st.floats(0.08, 5), st.floats(1e-6, 30), st.floats(0, 1))
def test_no_gesture_leaves_the_limits(positions, beat_seconds, seconds, share):
    gesture = Gesture(positions=positions, beat_seconds=beat_seconds)
    assert abs(gesture.position(seconds * share, seconds)) <= 1 + 1e-9
    assert gesture.position(seconds, seconds) == 0


def test_the_tail_moves_before_any_time_has_passed(body, clock):
    assert body.wag(" Happy ", 1) == Wag("happy", 1)
    clock.settle()
    assert body.state().tail_angle > 0


def test_a_shower_of_wags_soon_ends(body, clock):
    for _ in range(200):
        body.wag("happy", 1)
        clock.advance(0.005)
    clock.advance(2.1)
    assert set(angles(body, clock, 1)) == {0}


def test_a_full_queue_is_refused_but_does_not_stop_a_mood(body, clock):
    for seconds in range(1, 6):
        body.wag("slow", seconds)
        clock.settle()
    with pytest.raises(BadCommand, match="waiting already"):
        body.wag("droop")
    body.set_mood("happy")
    assert body.state().mood == "happy"


def test_pwm_pulses_finely_and_only_while_the_tail_moves(sysfs, make_body, clock):
    body = make_body(real=["tail"])
    assert (sysfs.writes[0], sysfs.writes[-1], sysfs.pulses()) == (("period", 20_000_000), ("enable", 0), [])
    body.wag("slow")
    clock.advance(4)
    pulses = sysfs.pulses()
    assert len(set(pulses)) > 50
    assert (min(pulses), max(pulses), pulses[-1]) == pytest.approx((1_300_000, 1_700_000, 1_500_000), abs=500)
    assert [value for name, value in sysfs.writes if name == "enable"] == [0, 1, 0]


def test_closing_in_mid_swing_relaxes_the_tail(sysfs, make_body, clock):
    body = make_body(real=["tail"])
    body.wag()
    clock.advance(0.1)
    body.close()
    assert sysfs.writes[-1] == ("enable", 0)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [("overlay", "dtoverlay=pwm,pin=12,func=4 to /boot/firmware"), ("permitted", "gpio group"), ("healthy", "wiring")],
)
def test_a_pwm_fault_is_named_logged_once_and_outlived(sysfs, make_body, clock, caplog, fault, remedy):
    caplog.set_level(logging.INFO)
    setattr(sysfs, fault, False)
    body = make_body(real=["tail"])
    clock.advance(3 * RETRY_SECONDS)
    with pytest.raises(PartUnavailable, match=remedy):
        body.wag()
    setattr(sysfs, fault, True)
    clock.advance(RETRY_SECONDS)
    assert (body.state().parts["tail"], body.problems()) == ("ok", [])
    assert [record.levelname for record in caplog.records] == ["WARNING", "INFO"]


def test_a_failure_in_mid_swing_drops_the_queue(sysfs, make_body, clock):
    body = make_body(real=["tail"])
    body.wag("slow", 30)
    body.wag("droop")
    clock.advance(0.1)
    sysfs.healthy = False
    clock.advance(0.1)
    assert "Input/output error" in body.problems()[0]
    sysfs.healthy, sysfs.writes = True, []
    clock.advance(RETRY_SECONDS + 1)
    assert (body.problems(), sysfs.pulses()) == ([], [])


@pytest.mark.filterwarnings("ignore:To reduce servo jitter")
def test_gpiozero_drives_the_servo_and_detaches_it(pins, make_body, clock):
    body = make_body(real=["tail"], tail={"driver": "gpiozero", "pin": 22})
    pin = pins.pin(22)
    assert pin.frequency is None
    body.wag("droop")
    clock.advance(1.5)
    assert (pin.frequency, pin.state * 20_000) == (50, pytest.approx(1200))
    clock.advance(2)
    assert pin.frequency is None


def test_a_pose_goes_slowly_past_the_limits_and_relaxes_there(sysfs, make_body, clock):
    body = make_body(real=["tail"])
    body.wag("slow", 30)
    body.wag("droop")
    clock.advance(0.5)
    path = angles(body, clock, body.pose_tail(-81).seconds + 0.1)
    assert max(abs(after - before) for before, after in itertools.pairwise(path)) < 1.3
    assert (path[-1], sysfs.pulses()[-1], sysfs.writes[-1]) == (-81, pytest.approx(1_050_000, abs=1), ("enable", 0))
    assert set(angles(body, clock, 1)) == {-81}
    body.wag("twitch")
    assert angles(body, clock, 1)[-1] == 0


def test_a_pose_at_rest_sends_pulses_since_the_real_angle_is_unknown(sysfs, make_body, clock):
    clock.advance(make_body(real=["tail"]).pose_tail().seconds + 0.1)
    assert (set(sysfs.pulses()), sysfs.writes[-1]) == ({1_500_000}, ("enable", 0))


@pytest.mark.parametrize("angle", [90.1, -91, float("nan"), float("inf")])
def test_an_impossible_pose_is_refused(body, angle):
    with pytest.raises(BadCommand, match="between -90 and 90"):
        body.pose_tail(angle)
