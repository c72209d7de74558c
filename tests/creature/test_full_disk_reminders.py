"""Reminders on a disk that is low, or that has no space at all."""

from datetime import datetime

import pytest

from memory import Changes, Memory, MemorySettings
from tests.support.creature import Life
from tests.support.memory import files_holding, hits, note
from tests.support.small_disk import fill, run_on_a_small_disk

MINUTE = 60


def test_below_the_floor_reminders_fire_and_are_snoozed(live, monkeypatch):
    life = live()
    life.remind("Tea", at="in 1 minute")
    life.remind("Hello", when_touched=True)
    life.remind("Too warm", when_climate="temperature > 28")
    monkeypatch.setattr("memory.store.assets.Assets.free_bytes", lambda _: 0)
    life.touch(0.1)
    life.wait(1)
    life.body.sim.set_climate(30, 50)
    life.wait(MINUTE + 10, 10)
    life.touch(2)
    life.wait(20 * MINUTE, MINUTE)
    said = [text.partition("Reminder: ")[2].partition(" (")[0] for text in life.spoken]
    assert said == ["Hello", "Too warm", "Tea", "Tea"]
    assert len(life.events(waking_only=True)) == 4


def life_in(home, **creature_settings):
    opened = []

    def open_memory(clock, **settings):
        while opened:
            opened.pop().close()
        given = {"models_folder": "none", "models": {"fetch": False}, "storage": {"min_free_mb": 0}}
        opened.append(Memory(MemorySettings(home=home, **given, **settings), clock=clock))
        return opened[0]

    return Life(open_memory, datetime(2026, 3, 11, 12), {}, {}, creature_settings)  # noqa: DTZ001


def with_no_space_each_firing_sounds_once_and_is_stored_later(home):
    life = life_in(home, quiet={"start": "11:00", "end": "12:02"})
    withdrawn = []
    life.body.withdraw_speech = withdrawn.append
    life.remind("Queued before", at="in 1 minute")
    life.remind("Tea", at="in 5 minutes")
    life.remind("Stretch", every="20 minutes")
    life.remind("Too warm", when_climate="temperature > 28")
    secrets = [life.remind(text, at="in 45 minutes")["set"]["id"] for text in ("zebracanary", "okapicanary")]
    life.wait(MINUTE)
    ballast = fill(home)
    for temperature in (30, 20, 30):
        life.wait(10 * MINUTE, 10)
        life.body.sim.set_climate(temperature, 50)
        life.wait(MINUTE, 10)
    life.wait(7 * MINUTE, 10)
    said = [text.partition("Reminder: ")[2].partition(" (")[0] for text in life.spoken]
    assert sorted(said) == ["Queued before", "Stretch", "Stretch", "Tea", "Too warm", "Too warm"], said
    assert (len(life.events(waking_only=True, most=3)), withdrawn) == (3, [])
    assert len(hits(life.memory, type="reminder", source="generated")) == 1, "the disk was not full"

    life.wait(5 * MINUTE, 10)
    ballast.unlink()
    life.memory.forget(secrets[:1])
    life.memory.records.update(secrets[1], Changes(description="corrected"))
    assert (len(withdrawn), len(life.memory.deliveries.waiting(["wake"], 50))) == (2, 3)
    life.wait(10)
    note(life.memory, "there is space again")
    life.memory.catch_up()
    life.restart()
    life.spoken.clear()
    life.wait(MINUTE, 10)
    assert (life.spoken, len(life.events(waking_only=True))) == ([], 3)
    stored = [hit.record for hit in hits(life.memory, type="reminder", source="generated")]
    assert sorted(f"{event.timestamp:%M}" for event in stored) == ["01", "05", "11", "20", "33", "40"]
    assert files_holding(home, b"canary") == []
    life.close()


def with_no_space_a_snooze_holds_and_a_restart_repeats_nothing(home):
    life = life_in(home)

    def restart():
        life.memory.close()
        fill(home)
        life.restart()
        fill(home)

    life.remind("Tea", at="in 1 minute")
    life.remind("Stretch", every="15 minutes")
    life.memory.catch_up()
    ballast = fill(home)
    life.wait(MINUTE)
    life.touch(2)
    restart()
    life.wait(9 * MINUTE, MINUTE)
    assert life.spoken == ["Reminder: Tea"]
    life.wait(MINUTE)
    restart()
    life.wait(19 * MINUTE, MINUTE)
    life.touch(2)
    assert life.events(waking_only=True, most=1) == ["Reminder: Tea"]
    restart()
    life.wait(MINUTE)
    assert life.spoken == ["Reminder: Tea"] * 2 + ["Reminder: Stretch"] * 2
    assert hits(life.memory, type="reminder", source="generated") == [], "the disk was not full"

    ballast.unlink()
    life.wait(MINUTE)
    assert [each["due"][11:16] for each in life.remind()["reminders"]] == ["12:40", "12:45"]
    assert life.events(waking_only=True) == life.spoken[1:]
    assert len(hits(life.memory, type="reminder", source="generated")) == 4
    assert list(home.glob("unsaved-*")) == []
    life.close()


@pytest.mark.parametrize(
    "scenario",
    [
        with_no_space_each_firing_sounds_once_and_is_stored_later,
        with_no_space_a_snooze_holds_and_a_restart_repeats_nothing,
    ],
)
def test_with_no_space_at_all(tmp_path, scenario):
    run_on_a_small_disk(tmp_path, scenario)
