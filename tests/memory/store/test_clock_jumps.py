from datetime import timedelta

from tests.support.memory import MovedClock, note

DAYS = timedelta(days=3)


def test_what_was_stamped_by_an_unset_clock_is_corrected_even_across_a_restart(open_memory):
    clock = MovedClock(trusted=False)
    memory = open_memory(clock=clock)
    stamped, dated = note(memory, "stamped"), note(memory, "dated", timestamp="2020-01-01T00:00Z")
    memory.readings.add(20, 40, simulated=False)
    assert (stamped.time_uncertain, dated.time_uncertain) == (True, False)
    assert any("clock" in problem for problem in memory.status()["problems"])

    memory = open_memory(clock=clock)
    clock.jump(DAYS.total_seconds())
    clock.trusted = True
    later = note(memory, "later")
    memory.catch_up()

    corrected = memory.records.get(stamped.id)
    assert (corrected.timestamp, corrected.time_uncertain) == (stamped.timestamp + DAYS, False)
    assert memory.records.get(dated.id).timestamp == dated.timestamp
    assert memory.records.get(later.id) == later
    assert [reading.happened for reading in memory.readings.between(0, 1e12)] == [clock.now()]


def test_a_jump_of_a_trusted_clock_only_marks(open_memory):
    clock = MovedClock()
    memory = open_memory(clock=clock)
    record = note(memory, "before")
    clock.jump(DAYS.total_seconds())
    memory.catch_up()
    marked = memory.records.get(record.id)
    assert (marked.timestamp, marked.time_uncertain) == (record.timestamp, True)


def test_a_reboot_is_no_jump_and_an_earlier_boots_doubt_remains(open_memory):
    clock = MovedClock(trusted=False)
    record = note(open_memory(clock=clock), "before the power cut")
    clock.boot_name, clock.trusted = "second", True
    clock.jump(DAYS.total_seconds())
    memory = open_memory(clock=clock)
    note(memory, "after")
    assert memory.records.get(record.id) == record
