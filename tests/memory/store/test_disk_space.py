"""The forecast of a full disk, and the thinning of old watch frames."""

import itertools

import pytest

from memory import Changes, Draft
from memory.settings import MEGABYTE
from memory.store.records import SensorContext
from tests.support.memory import MovedClock, capture, drawing, found, hits, note

DAY = 86_400
THINNING = {"thin_after_days": 30}
_numbers = itertools.count()


def glance(memory, seconds_later=60):
    memory.clock.advance(seconds_later)
    jpeg = drawing() + b"%d" % next(_numbers)
    return memory.records.add_capture(
        jpeg, Draft(type="image", source="camera"), SensorContext(details={"glance": True})
    )


def pictures(memory):
    memory.catch_up()
    return set(found(memory, type="image", limit=1000))


def test_old_frames_are_thinned_to_one_an_hour_but_for_those_that_somebody_cared_about(open_memory):
    memory = open_memory(clock=MovedClock(), storage=THINNING)
    first, pinned, linked, described, tagged, dated, sighted, *plain = (glance(memory).id for _ in range(10))
    next_hour, look = glance(memory, 3600).id, capture(memory, drawing()).id
    memory.records.update(pinned, Changes(pinned=True))
    memory.links.set(note(memory, "the mug").id, "proves", linked)
    memory.records.update(described, Changes(description="my mug"))
    memory.records.update(tagged, Changes(tags=["mug"]))
    memory.records.update(dated, Changes(place="Study"))
    memory.records.add([Draft(type="reminder", description="A cat")], SensorContext(details={"picture": sighted}))
    memory.clock.advance(29 * DAY)
    recent = {glance(memory).id for _ in range(3)}
    spared = {first, pinned, linked, described, tagged, dated, sighted, next_hour, look, *recent}
    assert pictures(memory) == {*spared, *plain}
    for _ in range(2):
        memory.clock.advance(2 * DAY)
        assert pictures(memory) == spared
    assert len(list(memory.settings.home.glob("assets/*/*/*"))) == len(spared)
    assert memory.trail(plain[0], 1)[0]["action"] == "thinned"


def test_a_day_keeps_its_digest_and_contact_sheet(open_memory):
    memory = open_memory(clock=MovedClock(), storage=THINNING)
    memory.days.step()
    for _ in range(30):
        glance(memory)
    memory.clock.advance(DAY)
    memory.days.step()
    (digest,) = hits(memory, type="summary")
    memory.clock.advance(40 * DAY)
    assert set(digest.record.details["sheet"]) <= pictures(memory)
    assert len(pictures(memory)) <= 13
    assert "Camera pictures (30)" in memory.records.get(digest.record.id).description


def test_nothing_is_thinned_unless_the_owner_asks(open_memory):
    memory = open_memory(clock=MovedClock())
    frames = {glance(memory).id for _ in range(3)}
    memory.clock.advance(4000 * DAY)
    assert pictures(memory) == frames


@pytest.mark.parametrize("trusted", [True, False])
def test_a_clock_that_jumps_deletes_nothing(open_memory, trusted):
    memory = open_memory(clock=MovedClock(trusted=trusted), storage=THINNING)
    frames = {glance(memory).id for _ in range(3)}
    memory.catch_up()
    memory.clock.jump(90 * DAY)
    memory.clock.trusted = True
    for _ in range(3):
        assert pictures(memory) == frames
        memory.clock.advance(DAY)


def test_the_forecast_follows_the_usual_day_and_warns_in_time(open_memory, monkeypatch):
    free, clock = 20_100, MovedClock()
    monkeypatch.setattr("memory.store.assets.Assets.free_bytes", lambda _: free * MEGABYTE)

    def status_after(*losses):
        nonlocal free
        for lost in losses:
            clock.advance(DAY)
            free -= lost
            (memory := open_memory(clock=clock)).catch_up()
        return memory.status()

    assert status_after(0)["days_until_full"] is None
    assert (status_after(0)["growth_mb_a_day"], status_after(0)["days_until_full"]) == (0, None)
    status = status_after(*[100] * 15, 10_000, *[100] * 15)
    assert (status["growth_mb_a_day"], status["days_until_full"]) == (100, 70)
    assert not [problem for problem in status["problems"] if "full" in problem]
    assert "At this rate the disk is full in" in " ".join(status_after(*[100] * 45)["problems"])
