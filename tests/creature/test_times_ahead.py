from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creature.reminders.thresholds import parse_threshold
from memory import BadInput
from memory.times import future_moment, parse_schedule
from tests.support.creature import BERLIN
from tests.support.fuzzing import NOWS, TIMES, phrases

WEDNESDAY = datetime(2026, 3, 11, 12, tzinfo=BERLIN)


def occurrences(text, now, count=3):
    schedule, due, found = parse_schedule(text), None, []
    for _ in range(count):
        due = schedule.next_after(now, due)
        found.append(f"{(now := datetime.fromtimestamp(due, BERLIN)):%m-%d %H:%M}")
    return ", ".join(found)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("in 20 minutes", "2026-03-11 12:20"),
        ("In 1 hour and 30 min", "2026-03-11 13:30"),
        ("in half an hour", "2026-03-11 12:30"),
        ("90s", "2026-03-11 12:01"),
        ("in 3 days", "2026-03-14 12:00"),
        ("5pm", "2026-03-11 17:00"),
        ("at 5", "2026-03-11 17:00"),
        ("9:00", "2026-03-12 09:00"),
        ("tomorrow", "2026-03-12 09:00"),
        ("tomorrow 9:00", "2026-03-12 09:00"),
        ("this evening", "2026-03-11 17:00"),
        ("Wednesday 9:00", "2026-03-18 09:00"),
        ("Friday 9am", "2026-03-13 09:00"),
        ("March 20 9:00", "2026-03-20 09:00"),
        ("1 January", "2027-01-01 09:00"),
        ("2026-03-12T00:00Z", "2026-03-12 01:00"),
        ("2026-03-29T02:30", "2026-03-29 03:30"),
    ],
)
def test_a_time_means_the_next_one(text, meant):
    assert f"{future_moment(text, WEDNESDAY).when:%Y-%m-%d %H:%M}" == meant


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("soonish", "not a time"),
        ("yesterday", "past"),
        ("today 9:00", "past"),
        ("2020-01-01", "past"),
        ("in 0 s", "past"),
    ],
)
def test_a_time_that_is_unclear_or_past_is_refused_with_an_example(text, why):
    with pytest.raises(BadInput, match=f"{why}.*in 20 minutes"):
        future_moment(text, WEDNESDAY)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("weekdays at 9", "03-12 09:00, 03-13 09:00, 03-16 09:00"),
        ("Mon-Fri 9:00", "03-12 09:00, 03-13 09:00, 03-16 09:00"),
        ("every Tuesday and Thurs at 6:30 pm", "03-12 18:30, 03-17 18:30, 03-19 18:30"),
        ("day at 8 and 20:00", "03-11 20:00, 03-12 08:00, 03-12 20:00"),
        ("evening at 7", "03-11 19:00, 03-12 19:00, 03-13 19:00"),
        ("weekends", "03-14 09:00, 03-15 09:00, 03-21 09:00"),
        ("90 minutes", "03-11 13:30, 03-11 15:00, 03-11 16:30"),
        ("hour", "03-11 13:00, 03-11 14:00, 03-11 15:00"),
        ("3 days at noon", "03-12 12:00, 03-15 12:00, 03-18 12:00"),
        ("2 weeks on Monday", "03-16 09:00, 03-30 09:00, 04-13 09:00"),
        ("month on the 31st", "03-31 09:00, 04-30 09:00, 05-31 09:00"),
    ],
)
def test_a_schedule_gives_its_times(text, meant):
    assert occurrences(text, WEDNESDAY) == meant


def test_a_time_that_the_clocks_skip_or_repeat_comes_once():
    spring, autumn = datetime(2026, 3, 28, tzinfo=BERLIN), datetime(2026, 10, 24, tzinfo=BERLIN)
    assert occurrences("day at 2:30", spring) == "03-28 02:30, 03-29 03:30, 03-30 02:30"
    assert occurrences("day at 2:30", autumn) == "10-24 02:30, 10-25 02:30, 10-26 02:30"


def test_a_fortnightly_schedule_stays_in_step_when_the_owner_moves_to_another_zone():
    schedule, pacific = parse_schedule("2 weeks on Monday at 7"), ZoneInfo("America/Los_Angeles")
    due = schedule.next_after(WEDNESDAY)
    following = schedule.next_after(datetime.fromtimestamp(due + 86_400, pacific), due)
    assert f"{datetime.fromtimestamp(following, pacific):%m-%d %H:%M}" == "03-30 07:00"


@pytest.mark.parametrize("text", ["", "now and then", "day at 25", "0 minutes", "3 days on Monday", "0 days"])
def test_an_unclear_schedule_is_refused_with_an_example(text):
    with pytest.raises(BadInput, match="weekdays at 9"):
        parse_schedule(text)


def test_a_threshold_is_read_as_people_write_it():
    texts = ["temperature > 28", "Temp above 82.4 F", "humidity<=30%", "temperature falls below -2,5°C"]
    assert [str(parse_threshold(text)) for text in texts] == [
        "temperature > 28", "temperature > 28", "humidity <= 30", "temperature < -2.5",
    ]  # fmt: skip
    with pytest.raises(BadInput, match="temperature > 28"):
        parse_threshold("humidity > 400")


WORDS = """in at every 0 2 9 31st 99 9999999 9:30 pm s hours day days week weeks other month mon to - fri night
    tomorrow May > temp"""


SCHEDULES = st.tuples(
    st.sampled_from(["day", "other day", "999 weeks", "2 weeks on Sunday", "fri to mon", "month on the 31st", "night"]),
    st.sampled_from(["", "at midnight", "at 2:30", "at 0:30 and 2", "at 12pm", "at 24"]),
).map(" ".join)
LINES = st.from_regex(r"(temp|humidity) ?(>|<=|below) ?-?\d{1,3}([.,]\d{1,4})? ?[cf%]?", fullmatch=True)


@given(phrases(WORDS.split()) | TIMES, NOWS)
def test_a_moment_that_is_understood_lies_ahead(text, now):
    with suppress(BadInput):
        assert future_moment(text, now).when.timestamp() > now.timestamp()


@given(phrases(WORDS.split()) | SCHEDULES, NOWS, st.sampled_from([0, 1, -1e6, 1e6]))
def test_a_schedule_that_is_understood_goes_on_whatever_the_clock_did(text, now, since_due):
    with suppress(BadInput):
        due = (schedule := parse_schedule(text)).next_after(now)
        assert due > now.timestamp()
        later = datetime.fromtimestamp(due + abs(since_due), now.tzinfo)
        assert schedule.next_after(later, due) > later.timestamp()
        assert schedule.next_after(now, now.timestamp() - since_due) > now.timestamp()


@given(phrases(WORDS.split()) | LINES)
def test_a_threshold_that_is_understood_is_read_back_as_it_is_stored(text):
    with suppress(BadInput):
        assert parse_threshold(str(line := parse_threshold(text))) == line
