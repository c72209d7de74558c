"""Hypothesis strategies for what people and programs send, rich in what tends to break a parser."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

ODD = [
    "",
    " ",
    "\0",
    "\ud83d",
    "\n",
    "\u202e",
    "٣",
    "²",
    "ſ",
    "İ",
    "🙂",
    "用",
    "9" * 400,
    "-1",
    "1e999",
    "nan",
    "x" * 5000,
]
NUMBERS = st.sampled_from([0, -1, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, 1e-320, math.inf, math.nan])


def phrases(words, most=6):
    word = st.sampled_from(words)
    parts = st.lists(word | st.sampled_from(ODD) | st.text(max_size=3), max_size=most)
    return st.lists(word, min_size=1, max_size=most).map(" ".join) | st.builds(
        str.join, st.sampled_from([" ", ""]), parts
    )


def nested(depth):
    value = "deep"
    for _ in range(depth):
        value = [value]
    return value


def json_values(texts, keys):
    leaves = texts | NUMBERS | st.none() | st.booleans() | st.integers() | st.just(300).map(nested)
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=5), max_leaves=8
    )


def spoilt(good, junk):
    """The dictionaries of `good`, half of them with a value or two replaced or added. More would hide each other."""
    return good | good.flatmap(
        lambda fields: st.dictionaries(st.sampled_from([*fields, "\ud83d"]), junk, max_size=2).map(fields.__or__)
    )


YEARS = st.sampled_from(["0000", "0001", "0999", "1000", "1969", "1970", "2026", "2999", "9998", "9999"])
DAYS = st.sampled_from(["-01-01", "-02-29", "-03-29", "-10-25", "-12-31", "-W53", "-12", ""])
CLOCKS = st.sampled_from(["", "T00:00", "T02:30", " 23:59:59.999999", "T24:00", "T23:59:60", " night", " 12am"])
OFFSETS = st.sampled_from(["", "Z", "+23:59", "-23:59", "+24:00", "+00:00:00.5", "-23:59:59.9", " UTC+99"])
EDGES = st.sampled_from(["1000-01-01", "1969-12-31", "2026-03-29", "9998-12-31"])
DATES = (st.tuples(YEARS, DAYS, CLOCKS, OFFSETS) | st.tuples(EDGES, CLOCKS) | st.tuples(EDGES, CLOCKS, OFFSETS)).map(
    "".join
)
DISTANCES = st.builds(
    str.format,
    st.sampled_from(["{} {} ago", "in {} {}", "the last {} {}"]),
    st.sampled_from([0, 0.01, 1026, 2025, 2026, 7971, 7972, 7973, 99_999, 416_000, 739_000, 999_999]),
    st.sampled_from(["seconds", "hours", "days", "weeks", "months", "years"]),
)
TIME_WORDS = """last next this the past in at on ago now today yesterday tomorrow night tonight morning week month year
    winter May February Sunday 29 31st 0 2:30 12am 24:00 noon midnight utc+14 1000 9998 9999 1.1.00 2/2/22 ,"""
TIMES = DATES | DISTANCES | phrases(TIME_WORDS.split())

# Around a skipped hour, a repeated one, a skipped midnight, a half-hour change, a skipped day, and an unset clock.
CHANGES = {
    "Europe/Berlin": ["2026-03-29T01:00Z", "2026-10-25T01:00Z", "2028-02-29T23:00Z", "1970-01-04T00:00Z"],
    "America/Santiago": ["2026-09-06T04:00Z", "2026-04-05T03:00Z"],
    "Australia/Lord_Howe": ["2026-10-03T15:30Z"],
    "Pacific/Apia": ["2011-12-30T10:00Z"],
    "Pacific/Kiritimati": ["2026-12-31T10:00Z"],
}
NOWS = st.builds(
    lambda change, minutes: datetime.fromtimestamp(change[1].timestamp() + 60 * minutes, change[0]),
    st.sampled_from([(ZoneInfo(zone), datetime.fromisoformat(at)) for zone, each in CHANGES.items() for at in each]),
    st.integers(-90, 90) | st.integers(-3000, 3000),
)
