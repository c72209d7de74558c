import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from body import Touch
from body.device import RETRY_SECONDS
from body.touch.recognizer import Recognizer


def listen(body):
    contacts, touches = [], []
    body.on_contact(lambda: contacts.append(True))
    body.on_touch(touches.append)
    return contacts, touches


def chatter(pin, clock, edges):
    for edge in range(edges):
        (pin.drive_low if edge % 2 else pin.drive_high)()
        clock.advance(0.005)


@pytest.mark.parametrize(
    ("presses", "gestures"),
    [
        ([0.01], ["tap"]),
        ([0.99], ["tap"]),
        ([0.1, 0.1], ["double_tap"]),
        ([0.3] * 3, ["petting"]),
        ([0.3] * 60, ["petting", "petting"]),
        ([1], ["hold"]),
        ([4.5], ["hold"]),
        ([5], ["long_hold"]),
        ([10], ["long_hold"]),
        ([10.2], []),
        ([30], []),
        ([0.1, 2], ["tap", "hold"]),
    ],
)
def test_gestures_are_named_on_release(body, clock, presses, gestures):
    contacts, touches = listen(body)
    for seconds in presses:
        body.sim.touch(seconds)
        clock.advance(seconds + 0.2)
    clock.advance(1)
    assert [touch.gesture for touch in touches] == gestures
    assert (len(contacts), body.problems()) == (len(presses), [])


def test_a_pat_moves_the_tail_before_any_time_has_passed(body, clock):
    _, touches = listen(body)
    body.on_contact(body.wag)
    body.sim.touch(0.25)
    clock.settle()
    assert (body.state().tail_angle > 0, touches) == (True, [])
    clock.advance(1)
    assert touches == [Touch("tap", 0.25, 1, simulated=True)]


def test_listeners_that_block_or_raise_delay_no_contact_and_lose_no_gesture(body, clock):
    disk = threading.Event()
    body.on_contact(lambda: 1 / 0)
    body.on_touch(lambda touch: disk.wait() / 0)
    contacts, touches = listen(body)
    for _ in range(3):
        body.sim.touch(0.1)
        clock.advance(2, ignoring=["body-touch-relay"])
    assert (len(contacts), touches) == (3, [])
    disk.set()
    clock.settle()
    assert len(touches) == 3


def test_bounces_at_both_ends_of_a_press_make_one_tap(pins, make_body, clock):
    contacts, touches = listen(make_body(real=["touch"]))
    chatter(pins.pin(17), clock, 5)
    clock.advance(0.2)
    chatter(pins.pin(17), clock, 4)
    clock.advance(1)
    assert (len(contacts), touches) == (1, [Touch("tap", 0.24, 1, simulated=False)])


def test_200_edges_and_then_a_high_pin_is_one_contact_and_a_stuck_sensor(pins, make_body, clock):
    body = make_body(real=["touch"])
    contacts, touches = listen(body)
    chatter(pins.pin(17), clock, 201)
    clock.advance(11)
    assert "touch sensor is not working: it is stuck" in body.problems()[0]
    pins.pin(17).drive_low()
    clock.advance(1)
    assert (len(contacts), touches, body.problems()) == (1, [], [])


def test_a_flickering_wire_never_passes_for_a_hold(pins, make_body, clock):
    _, touches = listen(make_body(real=["touch"]))
    chatter(pins.pin(17), clock, 1200)
    clock.advance(1)
    assert [touch.gesture for touch in touches] == ["petting"]


def test_contacts_are_bounded_even_without_debouncing(pins, make_body, clock):
    contacts, touches = listen(make_body(real=["touch"], touch={"debounce_seconds": 0}))
    chatter(pins.pin(17), clock, 200)
    clock.advance(1)
    assert (len(contacts), len(touches)) == (5, 1)


def test_a_pad_that_is_down_at_the_start_makes_no_gesture(pins, make_body, clock, monkeypatch):
    monkeypatch.setattr(type(pins.pin(17)), "_set_pull", lambda pin, pull: None)
    pins.pin(17).drive_high()
    contacts, touches = listen(make_body(real=["touch"]))
    clock.advance(6)
    pins.pin(17).drive_low()
    clock.advance(1)
    assert (contacts, touches) == ([], [])


def test_an_inverted_pad_is_pressed_when_low(pins, make_body, clock):
    contacts, _ = listen(make_body(real=["touch"], touch={"active_high": False}))
    pins.pin(17).drive_low()
    clock.settle()
    assert len(contacts) == 1


def test_a_busy_pin_is_named_and_tried_again(pins, make_body, clock):
    from gpiozero import LED

    with LED(17):
        body = make_body(real=["touch"])
        assert "GPIO17 cannot be used" in body.problems()[0]
    clock.advance(RETRY_SECONDS)
    assert body.state().parts["touch"] == "ok"


def test_without_lgpio_there_is_no_silent_fallback(make_body, monkeypatch):
    pytest.importorskip("gpiozero")
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    monkeypatch.setitem(sys.modules, "lgpio", None)
    assert "apt install python3-lgpio" in make_body(real=["touch"]).problems()[0]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.booleans(), st.floats(0, 0.1) | st.floats(0, 12))))
def test_any_edges_come_to_rest_in_no_more_gestures_than_contacts(edges):
    recognizer, now, contacts = Recognizer(0.03, simulated=False), 0.0, 0
    for pressed, pause in [*edges, (False, 0)]:
        now += pause
        contacts += recognizer.edge(pressed, now)
    recognizer.advance(now + 1)
    assert (recognizer.due(), recognizer.stuck) == (None, False)
    assert len(recognizer.gestures) <= contacts
    assert all(5 <= touch.seconds <= 10 for touch in recognizer.gestures if touch.gesture == "long_hold")
