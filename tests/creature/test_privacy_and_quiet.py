import pytest

from body import PartUnavailable
from body.body import PRIVACY_MARK, WATCHING_MARK

DARK, HOUR = "#000000", 3600
NIGHT = {"start": "12:30", "end": "7:00"}


def test_quiet_hours_hold_back_sound_light_and_motion_and_deliver_afterwards(live):
    life = live(quiet=NIGHT, watch={"enabled": True})
    life.remind("Bins", at="13:00")
    life.wait(HOUR)
    assert "quiet hours until 07:00" in life.creature.speak("Good night")["warnings"][0]
    life.creature.set_mood("happy", None, None)
    life.body.sim.touch(0.1)
    life.body_clock.advance(0.3)
    with pytest.raises(PartUnavailable, match="quiet hours"):
        life.creature.wag("happy", None)
    assert (life.spoken, life.body.state().tail_angle, set(life.ring())) == ([], 0, {DARK, WATCHING_MARK})
    assert life.events(waking_only=True) == ["Reminder: Bins"]

    life.restart()
    life.wait(18 * HOUR)
    life.wait(10)
    assert life.spoken == ["From 13:00. Reminder: Bins", "From 13:00. Good night"]


def test_privacy_turns_the_camera_off_shows_on_the_ring_and_survives_a_restart(live):
    life = live(watch={"enabled": True, "keep": "all"})
    life.creature.privacy(True)
    life.restart()
    life.creature.camera_log.step()
    with pytest.raises(PartUnavailable, match="Privacy is on"):
        life.creature.look()
    assert (life.ring().count(PRIVACY_MARK), life.memory.status()["counts"]) == (4, {})
    life.creature.privacy(False)
    assert life.creature.look()


def test_what_a_long_hold_switched_on_only_a_long_hold_lifts(live):
    life = live()
    life.body.sim.touch(6)
    life.body_clock.advance(3)
    assert 6 <= life.ring().count(DARK) <= 9
    life.body_clock.advance(4)
    life.restart()
    assert life.creature.privacy(True) == {"on": True, "by": "touch"}
    with pytest.raises(PartUnavailable, match="only a long hold"):
        life.creature.privacy(False)
    life.touch(6)
    assert life.creature.privacy()["on"] is False


def test_each_reflex_can_be_switched_off(live):
    life = live(reflexes={"wag": False, "glow": False, "privacy": False, "wake_on": []}, presence={"breathe": False})
    life.body.sim.touch(6)
    life.body_clock.advance(0.3)
    assert (life.body.state().tail_angle, set(life.ring())) == (0, {DARK})
    life.body_clock.advance(7)
    life.touch(2)
    assert (life.creature.privacy()["on"], life.events(waking_only=True), len(life.events())) == (False, [], 2)


def test_the_ring_shows_the_most_pressing_window_yields_to_a_mood_and_expires(live):
    life = live()
    presence = life.creature.status_light
    life.wait(1)
    breath = life.ring()
    presence.report("one", "thinking")
    thinking = life.ring()
    presence.report("two", "waiting")
    assert len({tuple(ring) for ring in (breath, thinking, life.ring(), [DARK] * 16)}) == 4
    presence.report("two", "done")
    assert life.ring() == thinking

    life.creature.set_mood(None, "blue", None)
    assert set(life.ring()) == {"#0000ff"}
    life.creature.set_mood("off", None, None)
    assert life.ring() == thinking
    life.wait(HOUR)
    assert (presence.activity, set(life.ring())) == ("idle", {DARK})


def test_it_breathes_by_day_and_sleeps_at_night(live):
    life = live()
    life.wait(1)
    assert DARK not in life.ring()
    life.wait(12 * HOUR)
    assert set(life.ring()) == {DARK}


def test_the_attribute_names_of_the_first_release_still_work(live):
    creature = live(quiet={"start": "11:00", "end": "13:00"}).creature
    manners = creature.manners
    manners.set_privacy(True, "command")
    assert (manners.private_by, manners.is_quiet, creature.body.state().private) == ("command", True, True)
    assert (creature.presence.activity, creature.eyes.is_watching, creature.couriers) == ("idle", False, [])
    rung = []
    with creature.inbox.listening(lambda: rung.append(True)):
        creature.inbox.ring()
    assert (rung, creature.inbox.waking_ways) == ([True], ["wake"])
