from contextlib import suppress
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creature.reminders.thresholds import parse_threshold
from memory import BadInput
from memory.times import Schedule, future_moment, parse_schedule
from memory.times.rules import NUMBER_NAMES, WEEKDAY_NAMES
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
        ("tomorrow at 3", "2026-03-12 15:00"),
        ("tomorrow at 3:30", "2026-03-12 15:30"),
        ("tomorrow 03:30", "2026-03-12 03:30"),
        ("at 9 tomorrow", "2026-03-12 09:00"),
        ("today at 8", "2026-03-11 20:00"),
        ("tomorrow at 3 in the morning", "2026-03-12 03:00"),
        ("one minute from now", "2026-03-11 12:01"),
        ("after 5 minutes", "2026-03-11 12:05"),
        ("in an hour and a half", "2026-03-11 13:30"),
        ("in twenty five minutes", "2026-03-11 12:25"),
        ("in two and a half hours", "2026-03-11 14:30"),
        ("a quarter of an hour", "2026-03-11 12:15"),
        ("two days from now at five", "2026-03-13 17:00"),
        ("9.30pm", "2026-03-11 21:30"),
        ("17.30", "2026-03-11 17:30"),
        ("at 730", "2026-03-12 07:30"),
        ("half past seven", "2026-03-12 07:30"),
        ("quarter to seven", "2026-03-12 06:45"),
        ("ten past four", "2026-03-11 16:10"),
        ("at five", "2026-03-11 17:00"),
        ("At five P.M.", "2026-03-11 17:00"),
        ("seven thirty-five pm", "2026-03-11 19:35"),
        ("six oh five", "2026-03-11 18:05"),
        ("5 o'clock", "2026-03-11 17:00"),
        ("the 10th at 12pm", "2026-04-10 12:00"),
        ("on the twenty-second", "2026-03-22 09:00"),
        ("March 20 10 am", "2026-03-20 10:00"),
        ("3pm EST", "2026-03-11 21:00"),
        ("tomorrow 3:00 UTC", "2026-03-12 04:00"),
        ("tonight at 12", "2026-03-12 00:00"),
        ("eight tonight", "2026-03-11 20:00"),
        ("in the morning", "2026-03-12 09:00"),
        ("Friday night at 1", "2026-03-14 01:00"),
        ("next week", "2026-03-16 09:00"),
        ("29.12.2026", "2026-12-29 09:00"),
        ("Friday the 13th at 3", "2026-03-13 15:00"),
        ("in 1h30", "2026-03-11 13:30"),
        ("in a day and a half", "2026-03-13 00:00"),
        ("in half a day", "2026-03-12 00:00"),
        ("in 2 days and 3 hours", "2026-03-13 15:00"),
        ("in 1:30", "2026-03-11 13:30"),
        ("in one hundred and twenty seconds", "2026-03-11 12:02"),
        ("in 1 1/2 hours", "2026-03-11 13:30"),
        ("in another five minutes please", "2026-03-11 12:05"),
        ("a 10-minute", "2026-03-11 12:10"),
        ("tommorow @ 9p", "2026-03-12 21:00"),
        ("tomorrow at mid day", "2026-03-12 12:00"),
        ("a week from tomorrow at 3", "2026-03-19 15:00"),
        ("a week on Friday", "2026-03-20 09:00"),
        ("this Monday", "2026-03-16 09:00"),
        ("next week Tuesday", "2026-03-17 09:00"),
        ("next month on the 20th", "2026-04-20 09:00"),
        ("same time tomorrow", "2026-03-12 12:00"),
        ("later today", "2026-03-11 13:00"),
        ("2026-03-12 at 3", "2026-03-12 15:00"),
        ("2026-03-12 3:00", "2026-03-12 03:00"),
        ("tomorrow morning (EST)", "2026-03-12 15:00"),
        ("2027", "2027-01-01 09:00"),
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
        ("tomorrow morning at 15:00", "not a time"),
        ("at 3 and 5", "not a time"),
        ("at", "not a time"),
        ("the 32nd", "not a time"),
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


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("Tuesday at 3", "Tuesday at 15:00"),
        ("night at 12", "day at 00:00"),
        ("morning at 8 and evening at 8", "day at 08:00 and 20:00"),
        ("morning and evening", "day at 08:00 and 19:00"),
        ("morning and evening at seven", "day at 07:00 and 19:00"),
        ("two hours", "2 hours"),
        ("evening at 7 and 9", "day at 19:00 and 21:00"),
        ("morning, noon and night", "day at 08:00, 12:00 and 22:00"),
        ("half an hour", "30 minutes"),
        ("8 in the morning and 10 at night on weekdays", "weekday at 08:00 and 22:00"),
        ("Friday night at 1", "Saturday at 01:00"),
        ("other Monday at half past six", "2 weeks on Monday at 18:30"),
        ("month on the first and fifteenth", "month on the 1st and 15th at 09:00"),
        ("Mon, Wed & Fri at 7.30 a.m.", "Monday, Wednesday and Friday at 07:30"),
        ("hour and a half", "90 minutes"),
        ("week", "7 days at 09:00"),
        ("day at 8, 12 and 4", "day at 08:00, 12:00 and 16:00"),
        ("other day", "2 days at 09:00"),
        ("day at 6 and 7 am", "day at 06:00 and 07:00"),
        ("day at 8 in the morning and evening", "day at 08:00 and 20:00"),
        ("Sat/Sun 10am", "Saturday and Sunday at 10:00"),
        ("business day at 4", "weekday at 16:00"),
        ("third day", "3 days at 09:00"),
        ("end of the month", "month on the 31st at 09:00"),
        ("Mondays, 9:00", "Monday at 09:00"),
    ],
)
def test_a_schedule_is_understood_whole(text, understood):
    assert str(parse_schedule(text)) == understood


def test_the_reminders_own_words_can_place_a_bare_hour():
    meant = {"Wake me up": 6, "Time to get up": 6, "Call Mum": 18, "Wake me from my nap": 18}
    assert {text: future_moment("tomorrow at 6", WEDNESDAY, text).when.hour for text in meant} == meant
    assert {text: parse_schedule("weekdays at six", text).times[0].hour for text in meant} == meant
    assert future_moment("6pm", WEDNESDAY, "Wake me").when.hour == 18
    assert future_moment("at 10", WEDNESDAY, "Go to bed").when.hour == 22


def test_tonight_is_later_tonight_once_the_night_has_begun():
    assert f"{future_moment('tonight', WEDNESDAY.replace(hour=20, minute=29)).when:%d %H:%M}" == "11 21:00"
    assert f"{future_moment('tonight', WEDNESDAY.replace(hour=23, minute=10)).when:%d %H:%M}" == "11 23:25"


@st.composite
def times_of_day(draw):
    """A time, and one way to type or say it."""
    at = time(draw(st.integers(0, 23)), draw(st.sampled_from([0, 15, 30])))
    hour, half = at.hour % 12 or 12, "am" if at.hour < 12 else "pm"
    name = NUMBER_NAMES[hour - 1]
    spoken = {0: [name, f"{name} o'clock"], 15: [f"{name} fifteen", f"quarter past {name}"], 30: [f"half past {name}"]}
    bare = draw(st.sampled_from([f"{hour}:{at:%M}", f"{hour}.{at:%M}", *spoken[at.minute]]))
    part = "morning" if at.hour < 12 else "afternoon" if at.hour < 18 else "evening"
    forms = [f"{bare} {half}", f"{bare} in the {part}", *[bare] * (7 <= at.hour <= 18)]
    return at, draw(st.sampled_from([*forms, f"{at:%H:%M}"]))


@given(times_of_day(), st.sampled_from(["tomorrow at {}", "at {} tomorrow", "{} on Thursday", "the 12th at {}"]))
def test_a_time_of_day_means_the_same_however_it_is_said(said, frame):
    assert future_moment(frame.format(said[1]), WEDNESDAY).when == datetime.combine(date(2026, 3, 12), said[0], BERLIN)


PLANS = st.lists(
    st.tuples(st.sets(st.integers(0, 6), min_size=1, max_size=3), st.lists(times_of_day(), min_size=1, max_size=3)),
    min_size=1,
    max_size=2,
)


@given(PLANS)
def test_a_schedule_has_every_day_and_time_that_was_named_and_no_other_or_is_refused(plans):
    text = " and ".join(
        f"{' and '.join(WEEKDAY_NAMES[day] for day in days)} at {' and '.join(said for _, said in times)}"
        for days, times in plans
    )
    try:
        schedule = parse_schedule(text)
    except BadInput:
        assert len(plans) > 1 or len(plans[0][1]) > 1
        return
    named = {(day, at) for days, times in plans for day in days for at, _ in times}
    understood = {(day, at) for day in schedule.weekdays for at in schedule.times}
    # In "at 7 and 9 in the evening", the part of the day covers both hours. So does the am of "6 and 7 am".
    half_days = 12 if ("in the" in text or text.endswith("am")) and len(named) > len(plans[0][0]) else 24
    assert {(day, at.hour % half_days, at.minute) for day, at in understood} == {
        (day, at.hour % half_days, at.minute) for day, at in named
    }


def test_a_time_that_the_clocks_skip_or_repeat_comes_once():
    spring, autumn = datetime(2026, 3, 28, tzinfo=BERLIN), datetime(2026, 10, 24, tzinfo=BERLIN)
    assert occurrences("day at 02:30", spring) == "03-28 02:30, 03-29 03:30, 03-30 02:30"
    assert occurrences("day at 02:30", autumn) == "10-24 02:30, 10-25 02:30, 10-26 02:30"


def test_a_fortnightly_schedule_stays_in_step_when_the_owner_moves_to_another_zone():
    schedule, pacific = parse_schedule("2 weeks on Monday at 7"), ZoneInfo("America/Los_Angeles")
    due = schedule.next_after(WEDNESDAY)
    following = schedule.next_after(datetime.fromtimestamp(due + 86_400, pacific), due)
    assert f"{datetime.fromtimestamp(following, pacific):%m-%d %H:%M}" == "03-30 07:00"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "now and then",
        "day at 25",
        "0 minutes",
        "3 days on Monday",
        "0 days",
        "Monday at 9 and Friday at 5",
        "9 on Monday and 5 on Friday",
        "Monday morning and Friday evening",
        "first Monday of the month",
        "hour from 9 to 5",
        "day from 10 to 5",
        "day except Sunday",
        "day at 8 and 8",
        "2 Mondays",
        "month on 15",
        "5",
        "twice a day",
        "day and night",
        "day at 8-11",
        "day at 9 EST",
        "morning and evening at 8 and 9",
        "Friday night at 11 and 1",
        "2 hours on weekdays",
    ],
)
def test_an_unclear_schedule_is_refused_with_an_example(text):
    with pytest.raises(BadInput, match="weekdays at 9"):
        parse_schedule(text)


def test_a_threshold_is_read_as_people_write_it():
    texts = ["temperature > 28", "Temp above 82.4 F", "humidity<=30%", "temperature falls below -2,5°C"]
    assert [str(parse_threshold(text)) for text in texts] == [
        "temperature > 28", "temperature > 28", "humidity <= 30", "temperature < -2.5",
    ]  # fmt: skip
    in_words = {
        "warmer than 28": "temperature > 28",
        "colder than 15": "temperature < 15",
        "above 28": "temperature > 28",
        "when it gets hotter than twenty-eight degrees": "temperature > 28",
        "below minus five": "temperature < -5",
        "over 70 percent": "humidity > 70",
        "when the temperature drops to 15": "temperature <= 15",
        "28 degrees or warmer": "temperature >= 28",
        "drier than 30": "humidity < 30",
    }
    assert {text: str(parse_threshold(text)) for text in in_words} == in_words
    for text in ("humidity > 400", "warmer than 50%"):
        with pytest.raises(BadInput, match="temperature > 28"):
            parse_threshold(text)


WORDS = """in at every 0 2 9 31st 99 9999999 9:30 pm s hours day days week weeks other month mon to - fri night
    tomorrow May > temp and half past quarter five morning evening tonight the est second"""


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


@given(phrases(WORDS.split()) | SCHEDULES)
def test_a_schedule_is_the_same_when_stored_and_when_read_back_as_it_is_shown(text):
    try:
        schedule = parse_schedule(text)
    except BadInput:
        return
    assert Schedule.from_json(schedule.to_json()) == schedule
    if (schedule.days_apart or 0) < 1000:
        assert parse_schedule(str(schedule)) == schedule
