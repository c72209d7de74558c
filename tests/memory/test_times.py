from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory import BadInput
from memory.times import mentions, parse_period
from tests.support.fuzzing import NOWS, TIMES

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 11, 14, 30, tzinfo=BERLIN)  # a Wednesday


def shown(period):
    """One date for a whole day, one time for a moment, and otherwise both ends."""
    start, end = (f"{each:%Y-%m-%d %H:%M}" for each in (period.start, period.end))
    if start == end:
        return start
    start, end = start.removesuffix(" 00:00"), end.removesuffix(" 00:00")
    return start if len(start) == 10 and period.end - period.start == timedelta(days=1) else f"{start} to {end}"


UNDERSTOOD = {
    "2025-12-29": ["2025-12-29", "20251229", "29.12.2025", "29.12.25", "2025/12/29", "12/29/2025", "29-Dec-2025"],
    "2025-12-25": ["25/12/2025", "Dec. 25", "the 25th of December", "Thursday, December 25, 2025"],
    "2026-04-03": ["03.04.2026", "3. April 2026"],
    "2026-04-04": ["04/04/2026"],
    "2023-05-08": ["8 May, 2023", "May 8th 2023"],
    "2025-05-08": ["May 8th", "8 may", "May 8 last year"],
    "2024-02-29": ["29 February"],
    "2026-03-11": ["today", "Wednesday", "March 11"],
    "2026-03-10": ["yesterday", "Tuesday", "last Tuesday", "on tue", "a day ago"],
    "2026-03-09": ["the day before yesterday", "a couple of days ago"],
    "2026-03-08": ["3 days ago", "three  days ago", "3d ago"],
    "2026-03-04": ["last Wednesday", "a week ago", "Wednesday last week"],
    "2026-03-13": ["this Friday", "next Friday", "in 2 days"],
    "2026-02-11": ["a month ago"],
    "2026-03-11 14:30": ["now"],
    "2026-03-11 12:30": ["two hours ago", "120 min ago", "12:30", "at 12:30 pm"],
    "2026-03-11 14:00": ["half an hour ago", "2026-03-11t14:00", "2026-03-11 2pm"],
    "2026-03-11 14:50": ["in 20 minutes"],
    "2026-03-12 09:00": ["tomorrow 9:00", "9am tomorrow", "tomorrow at 9"],
    "2026-03-10 15:00": ["yesterday 15:00", "yesterday at 3\u202fPM", "15:00", "yesterday afternoon at 3"],
    "2026-03-04 15:00": ["Wednesday 15:00"],
    "2026-03-10 23:00": ["last night at 11"],
    "2026-03-11 02:00": ["last night at 2am"],
    "2023-05-08 13:56": ["1:56 pm on 8 May, 2023"],
    "2026-03-11 05:00 to 2026-03-11 12:00": ["this morning"],
    "2026-03-10 18:00 to 2026-03-11 06:00": ["last night", "Tuesday night"],
    "2026-03-02 to 2026-03-09": ["last week", "2026-W10"],
    "2026-03-07 to 2026-03-09": ["last weekend"],
    "2026-03-08 14:30 to 2026-03-11 14:30": ["the last 3 days", "past 72 hours", "in the last few days"],
    "2026-03-04 14:30 to 2026-03-11 14:30": ["the past week", "the last week"],
    "2026-03-01 to 2026-04-01": ["March", "this month", "2026-03"],
    "2025-03-01 to 2025-04-01": ["March 2025", "last March", "March of last year"],
    "2025-04-01 to 2025-05-01": ["April", "in April"],
    "2025-01-01 to 2026-01-01": ["2025", "last year"],
    "2025-06-01 to 2025-09-01": ["last summer", "the summer of 2025"],
}


@pytest.mark.parametrize(("text", "meant"), [(text, meant) for meant, texts in UNDERSTOOD.items() for text in texts])
def test_what_people_type_is_understood_in_any_case(text, meant):
    for spelling in (text, text.upper(), f" {text.lower()} "):
        period = parse_period(spelling, NOW)
        assert shown(period) == meant
        assert period.start.tzinfo is period.end.tzinfo is BERLIN


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("2026-03-01T09:00+09:00", 540), ("2026-03-01t09:00z", 0), ("Sun, 1 Mar 2026 09:00:00 -0330", -210)],
)
def test_a_written_offset_is_kept(text, minutes):
    start = parse_period(text, NOW).start
    assert (start.tzinfo, start.hour) == (timezone(timedelta(minutes=minutes)), 9)


def test_an_ambiguous_date_is_refused_with_both_readings():
    with pytest.raises(BadInput, match=r"'03/04/2026' is ambiguous.*4 March 2026.*3 April 2026"):
        parse_period("03/04/2026", NOW)


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "2026-02-30", "31 April", "13/13/2026", "2026-13", "yesterday 25:00", "today 13pm", "0001-01-01"),
        *("March 15:00", "999999 years ago", "1700010112", "2026-03-14+02:00", "ſunday", "x" * 100_000),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_time_is_refused_by_name(text):
    with pytest.raises(BadInput, match="is not a time") as refusal:
        parse_period(text, NOW)
    assert text[:20] in str(refusal.value)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [("Europe/Berlin", "2026-03-30", 23), ("Europe/Berlin", "2025-10-27", 25), ("America/Santiago", "2025-09-08", 23)],
)
def test_yesterday_is_as_long_as_the_clocks_made_it(zone, day, hours):
    period = parse_period("yesterday", datetime.fromisoformat(f"{day}T00:10").replace(tzinfo=ZoneInfo(zone)))
    assert period.end.timestamp() - period.start.timestamp() == hours * 3600


@pytest.mark.parametrize(
    "now", [datetime(2026, 3, 29, 3, 30, tzinfo=BERLIN), datetime(2025, 10, 26, 3, 30, tzinfo=BERLIN)]
)
@pytest.mark.parametrize("hours", [1, 2])
def test_hours_ago_are_hours_that_passed(now, hours):
    assert now.timestamp() - parse_period(f"{hours} hours ago", now).start.timestamp() == hours * 3600


def test_seasons_follow_the_owners_hemisphere():
    assert (
        shown(parse_period("winter 2025", NOW.astimezone(ZoneInfo("Australia/Sydney")))) == "2025-06-01 to 2025-09-01"
    )


@pytest.mark.parametrize(
    ("query", "words", "latest", "count", "relative"),
    [
        ("what did I say yesterday?", "yesterday", "2026-03-10", 1, True),
        ("yesterday's build", "yesterday", "2026-03-10", 1, True),
        ("the bug on Tuesday, again", "on Tuesday", "2026-03-10", 1, True),
        ("photos from last week", "from last week", "2026-03-02 to 2026-03-09", 1, True),
        ("errors in the last 3 days", "in the last 3 days", "2026-03-08 14:30 to 2026-03-11 14:30", 1, True),
        ("who came two hours ago", "two hours ago", "2026-03-11 12:00 to 2026-03-11 13:00", 1, True),
        ("the trip two weeks ago", "two weeks ago", "2026-02-22 to 2026-03-01", 1, True),
        ("Where was İpek in May?", "in May", "2025-05-01 to 2025-06-01", 30, False),
        ("what happened in may", "in may", "2025-05-01 to 2025-06-01", 30, False),
        ("dinner on March 3rd with Jo", "on March 3rd", "2026-03-03", 30, False),
        ("May 2023 invoices", "May 2023", "2023-05-01 to 2023-06-01", 1, False),
        ("who called on 8 May, 2023?", "on 8 May, 2023", "2023-05-08", 1, False),
        ("books read in 2022.", "in 2022", "2022-01-01 to 2023-01-01", 1, False),
        ("during summer 2023", "during summer 2023", "2023-06-01 to 2023-09-01", 1, False),
        ("the receipt of 03/04/2026", "03/04/2026", "2026-04-03", 2, False),
        ("crash (2025-12-29)", "2025-12-29", "2025-12-29", 1, False),
    ],
)
def test_time_words_are_found_in_a_query(query, words, latest, count, relative):
    (mention,) = mentions(query, NOW)
    assert query[mention.start : mention.end] == words
    assert (shown(mention.periods[0]), len(mention.periods), mention.relative) == (latest, count, relative)


def test_each_of_several_times_is_found():
    found = mentions("between 3 May 2023 and June 9, 2023", NOW)
    assert [shown(mention.periods[0]) for mention in found] == ["2023-05-03", "2023-06-09"]


@pytest.mark.parametrize(
    "query",
    [
        *("may I", "May I ask", "march on", "port 2024", "v1.2.3", "error 404", "second", "the last time", "now what"),
        *("logging in may fail", "step 2 may fail", "this may help", "may 2 people join", "April said so", "dec 10"),
        *("in 2000 ms", "in 2024 tokens", "from 2000 to 4000", "on 2024", "in 4096", "it ran in 20 minutes"),
        *("date.today()", "if today >= due", "logs/2025-12-29.txt", "version 1.2.2024", "10.12.25", "CVE-2024-12-01"),
        *("when I last sat in the sun", "at the last minute", "my last week at school", "the last Friday of the month"),
        *("every Tuesday", "Black Friday deals", "a letter from Jan", "in Spring Boot", "print it in hex or in dec"),
        *("the last night of the trip", "the last 3 lines", "on 30 February", "in the march", "192.168.1.2024"),
    ],
)
def test_ordinary_text_and_code_name_no_time(query):
    assert mentions(query, NOW) == []


WORDS = sorted(
    {word for texts in UNDERSTOOD.values() for text in texts for word in text.split()} | {"0", "9999", "0000"}
)


@settings(max_examples=3 * settings().max_examples)
@given(
    st.text()
    | TIMES
    | st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
    | st.from_regex(r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}([T ][0-9:]{1,8}(Z|[+-][0-9:]{2,5})?)?", fullmatch=True),
    st.just(NOW) | NOWS,
)
@example("tonight", datetime(2011, 12, 31, tzinfo=ZoneInfo("Pacific/Apia")))
@example("the last 0.01 days", datetime(2026, 3, 29, 3, 5, tzinfo=ZoneInfo("Europe/Berlin")))
def test_any_text_is_understood_or_refused(text, now):
    for mention in mentions(text, now):
        assert 0 <= mention.start < mention.end <= len(text)
        assert all(period.start.timestamp() <= period.end.timestamp() for period in mention.periods)
    try:
        period = parse_period(text, now)
    except BadInput:
        return
    assert period.start.timestamp() <= period.end.timestamp()
    for end in (period.start, period.end):
        assert datetime.fromtimestamp(end.timestamp(), now.tzinfo).year > 1
