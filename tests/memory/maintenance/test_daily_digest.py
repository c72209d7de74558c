import io

import pytest
from PIL import Image

from memory import Changes, Query
from tests.support.memory import MovedClock, capture, drawing, files_holding, found, note

HOUR, DAY = 3600, 86_400


def digests(memory):
    while memory.days.step():
        pass
    return [hit.record for hit in memory.search(Query(tags=["digest"])).hits][::-1]


def colours(jpeg):
    sheet = Image.open(io.BytesIO(jpeg))
    return [sheet.getpixel((x, 120)).index(max(sheet.getpixel((x, 120)))) for x in range(156, sheet.width, 306)]


def test_a_day_is_summed_up_once_after_midnight_and_answers_what_happened(live):
    life = live()
    assert digests(life.memory) == []
    note(life.memory, "Add a checkout page", type="message", project="shop", session="1")
    decision = note(life.memory, "Chose Prisma", type="observation", project="shop", session="1")
    red, blue = (capture(life.memory, drawing(colour=colour)) for colour in ("red", "blue"))
    life.touch(0.1)
    life.body.sim.set_climate(22.4, 50)
    life.remind("Tea", at="in 1 hour")
    life.wait(HOUR)
    life.clock.advance(10 * HOUR)
    assert digests(life.memory) == []

    life.clock.advance(2 * HOUR)
    (digest,) = digests(life.memory)
    assert digest.description.splitlines() == [
        "Wednesday 11 March 2026, in brief.",
        "Worked on shop (messages: 1): Chose Prisma",
        "Camera pictures (2): see the contact sheet",
        "Touches (1): tap 1",
        "The room: 21.5 to 22.4 °C, 45 to 50% humidity",
        "Reminders (1): Tea",
    ]
    assert digest.simulated
    assert colours(life.memory.picture_of(digest)) == [0, 2]
    assert {target for _, _, target in life.memory.links.trace(digest.id).links} >= {decision.id, red.id, blue.id}
    assert found(life.memory, "what happened on Wednesday?")[0] == digest.id
    life.restart()
    assert digests(life.memory) == [digest]


def test_days_are_caught_up_after_downtime_and_empty_or_imported_ones_get_none(live):
    life = live(body={"mode": "none"})
    digests(life.memory)
    for day in ("2020-01-01", "2026-03-11", "2026-03-14"):
        note(life.memory, "Something", timestamp=day)
    life.clock.advance(9 * DAY)
    life.restart()
    assert [digest.details["day"] for digest in digests(life.memory)] == ["2026-03-11", "2026-03-14"]


def test_a_digest_is_made_again_without_what_is_forgotten(live):
    life = live(body={"mode": "none"})
    digests(life.memory)
    secret, other = note(life.memory, "zebra-canary"), note(life.memory, "Bought milk")
    red, blue = (capture(life.memory, drawing(colour=colour)) for colour in ("red", "blue"))
    life.clock.advance(DAY)
    (before,) = digests(life.memory)
    assert "zebra" in before.description

    life.memory.forget([secret.id, red.id])
    (after,) = digests(life.memory)
    assert (after.id, "Bought milk" in after.description) == (before.id, True)
    assert files_holding(life.memory.settings.home, b"zebra") == []
    assert colours(life.memory.picture_of(after)) == [2]
    life.memory.forget([other.id, blue.id])
    assert digests(life.memory) == []


def quoted_notes(memory):
    return [digest.description.splitlines()[1] for digest in digests(memory)]


@pytest.mark.parametrize("days", [60, -60])
def test_digests_go_on_after_the_clock_jumps_and_returns(open_memory, days):
    memory = open_memory(clock=MovedClock(), timezone="UTC")
    digests(memory)
    note(memory, "imported", timestamp="2026-02-20T12:00")
    note(memory, "first")
    memory.clock.advance(DAY)
    (corrected,) = digests(memory)
    memory.records.update(corrected.id, Changes(description="Wednesday\nIn my own words"))
    note(memory, "before")
    for jump in (days, -days):
        memory.clock.jump(jump * DAY)
        digests(memory)
    for text in ("after", "next day"):
        note(memory, text)
        memory.clock.advance(DAY)
        digests(memory)
    assert quoted_notes(memory) == ["In my own words", "Notes (2): before; after", "Notes (1): next day"]


def test_digests_go_on_when_a_clock_that_was_ahead_from_the_start_is_set_right(open_memory):
    memory = open_memory(clock=MovedClock(), timezone="UTC")
    digests(memory)
    memory.clock.jump(-3000 * DAY)
    digests(memory)
    note(memory, "today")
    memory.clock.advance(DAY)
    assert quoted_notes(memory) == ["Notes (1): today"]
