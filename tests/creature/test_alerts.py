"""Fired reminders that wait for an answer on a screen, undoing a cancel, and triggers that rest."""

import pytest

from body import ClimateReading
from memory import NotFound

MINUTE = 60


def alerts(life):
    return [alert["text"] for alert in life.creature.alerts.waiting()]


def answer(life, *, snooze, ids=None):
    ids = ids or [alert["id"] for alert in life.creature.alerts.waiting()]
    life.creature.alerts.answer(ids, snooze=snooze)
    return ids


def test_an_alert_outlasts_claude_and_a_restart_and_is_snoozed_only_once(live):
    life = live()
    life.remind("Tea", at="in 1 minute")
    life.wait(MINUTE)
    assert life.events() == ["Reminder: Tea"]
    life.restart()
    assert alerts(life) == ["Tea"]
    answer(life, snooze=True, ids=answer(life, snooze=True))
    assert (alerts(life), len(life.remind()["reminders"])) == ([], 1)
    life.wait(10 * MINUTE)
    assert alerts(life) == ["Tea"]


def test_a_tap_answers_the_alert_and_the_alert_silences_only_its_own_reminder(live):
    life = live()
    for minutes, text in enumerate(["Tea", "Bins"], 1):
        life.remind(text, at=f"in {minutes} minutes")
    life.wait(2 * MINUTE, step=MINUTE)
    assert alerts(life) == ["Bins", "Tea"]
    answer(life, snooze=False, ids=[life.creature.alerts.waiting()[1]["id"]])
    life.touch(0.2)
    assert alerts(life) == []


def test_a_repeating_reminder_has_one_alert_which_goes_when_it_is_cancelled_or_forgotten(live):
    life = live(body={"mode": "none"})
    first, second = (life.remind(text, every="2 minutes")["set"]["id"] for text in ("Stretch", "Drink"))
    life.wait(6 * MINUTE, step=MINUTE)
    assert sorted(alerts(life)) == ["Drink", "Stretch"]
    life.remind(cancel=first)
    life.memory.forget([second])
    assert alerts(life) == []


def test_a_cancel_is_undone_once_and_not_after_forgetting(live):
    life = live()
    before = life.remind("Tea", every="weekdays at 9")["set"]
    life.remind(cancel=before["id"])
    (after,) = life.creature.reminders.undo_cancel(before["id"])["reminders"]
    assert (after["text"], after["when"]) == (before["text"], before["when"])
    with pytest.raises(NotFound):
        life.creature.reminders.undo_cancel(before["id"])
    life.remind(cancel=after["id"])
    life.memory.forget([after["id"]])
    with pytest.raises(NotFound):
        life.creature.reminders.undo_cancel(after["id"])


def test_a_trigger_says_why_it_cannot_fire(live):
    def resting_at(degrees):
        life.creature.reminders.measured(ClimateReading(degrees, 50, 0, simulated=True))
        return life.remind()["reminders"][0]["resting"]

    life = live()
    life.remind("Open a window", when_climate="temperature > 28")
    assert resting_at(20) is None
    assert resting_at(30) == "It has fired, and is cooling down for 10 min and waits until the reading has gone back."
    life.clock.advance(4 * MINUTE)
    assert resting_at(20) == "It has fired, and is cooling down for 6 min."
    life.clock.advance(6 * MINUTE)
    assert resting_at(20) is None
