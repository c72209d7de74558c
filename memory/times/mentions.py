"""Finds the time words in a search query. Words that may not be times, such as "may", are skipped."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime

from memory.times import grammar, rules
from memory.times.periods import Period, has_begun, widened
from memory.times.rules import TimeKind

EARLIEST_YEAR = 1900
CONTEXT_CHARACTERS = 24
# Not inside a name, a path, a version or a call.
_MENTION = grammar.compiled(
    r"(?<![\w./\\@#$=:`%<{\[-])(?=\w)"
    r"(?:(?P<lead>on|in|during|from) )?(?:(?:early|mid|late)(?:-| ))?"
    rf"{grammar.EXPRESSION}"
    r"(?![\w(\[/\\@`%]|[.:,-]\d|[.-]\w| ?[<>!+-]?=)"
)
# Every mention holds one of these, and looking for them is much quicker than trying each rule at each word.
_TIME_WORD = re.compile(
    rf"\d{{4}}|day|night|last|this|next|past|ago|{'|'.join((*rules.MONTH_NUMBERS, *rules.NORTHERN_SEASONS))}"
)
_WORD_BEFORE = re.compile(r"(\w+)\s+$")
_WORD_AFTER = re.compile(r"\s*(\w+)")

_RANGE_WORDS = {"since", "until", "till", "before", "after"}
_NOT_THE_LATEST = {"the", "a", "my", "your", "his", "her", "its", "our", "their", "every", "each", "any"}
_NAMED_DAYS = {"black", "cyber", "good", "easter", "patch", "palm", "ash"}
_BEFORE_NUMBERS = {"version", "v", "release", "build", "port", "ports", "error", "line", "lines", "range", "rfc"}
_MONTHS_ALSO_WORDS = {"may", "march", "mar", "dec", "oct", "sep"}
_MEASURES = {"ms", "s", "px", "kb", "mb", "gb", "hz", "mhz", "m", "km", "rpm", "people", "feet", "x", "more"}
_NOT_PLURALS = {"was", "is", "as", "has", "does", "his", "its", "this", "versus", "vs", "across", "plus", "besides"}


@dataclass(frozen=True)
class Mention:
    """`query[start:end]` names one of `periods`, which come latest first. Each has a length."""

    start: int
    end: int
    periods: tuple[Period, ...]
    relative: bool


def mentions(query: str, now: datetime) -> list[Mention]:
    """The times that `query` names, in order. `now` carries the owner's zone."""
    found = []
    for match in _MENTION.finditer(query) if _TIME_WORD.search(query.lower()) else ():
        if _is_a_time(match, now):
            with contextlib.suppress(ValueError, OverflowError):
                found.append(_mention(match, now))
    return found


def _mention(match: re.Match[str], now: datetime) -> Mention:
    parsed = grammar.read(match, now)
    periods = parsed.periods
    if parsed.kind is TimeKind.RELATIVE:
        periods = (next((period for period in periods if has_begun(period, now)), periods[0]),)
    if periods[0].start == periods[0].end:
        minutes = 30 if parsed.vague_by in (None, "hour") else 5
        periods = tuple(widened(period, minutes, "minute") for period in periods)
    elif parsed.vague_by:
        count, unit = (3, "day") if parsed.vague_by == "week" else (0.5, parsed.vague_by)
        periods = (widened(periods[0], count, unit),)
    return Mention(match.start(), match.end(), periods, parsed.kind is TimeKind.RELATIVE)


def _is_a_time(match: re.Match[str], now: datetime) -> bool:
    rule, arguments = grammar.rule_of(match)
    start, end, written = match.start(), match.end(), match["date"]
    before = _word(_WORD_BEFORE.search(match.string, max(0, start - CONTEXT_CHARACTERS), start))
    after = _word(_WORD_AFTER.match(match.string, end, end + CONTEXT_CHARACTERS))
    lead = grammar.plain(match["lead"])
    introduced = lead in ("in", "during", "from") or before in _RANGE_WORDS
    counts_things = after in _MEASURES or (after.endswith("s") and after not in _NOT_PLURALS)
    # "My last week at school" and "the last Friday of May" are not counted from today.
    of_something_else = after == "of" or (not lead and before in _NOT_THE_LATEST)

    match rule:
        case rules.right_now | rules.ahead:  # "it now runs in 20 minutes"
            return False
        case rules.whole_year:
            is_limit = lead == "from" and after == "to"  # "from 2000 to 4000"
            return introduced and not counts_things and not is_limit and _is_likely_year(arguments[0], now)
        case rules.year_month:
            return before not in _BEFORE_NUMBERS and not counts_things and _is_likely_year(arguments[0], now)
        case rules.year_month_day | rules.day_month_year | rules.either_order:
            year = max(arguments, key=lambda argument: len(argument) * argument.isdigit())
            return before not in _BEFORE_NUMBERS and _is_likely_year(year, now)
        case rules.day_month | rules.month_day:
            month = arguments[rule is rules.day_month]
            if arguments[2] or arguments[3]:
                return not arguments[2] or _is_likely_year(arguments[2], now)
            if month not in _MONTHS_ALSO_WORDS:
                return True
            if rule is rules.month_day:  # "may 2 people join", "dec 10"
                return bool(lead) or not written[-1].isdigit() or (month not in written and not counts_things)
            return month not in written or not after or (bool(lead) and month != "may")  # "step 2 may fail"
        case rules.month_or_season:
            step, name, year, year_step = arguments
            if year:
                return _is_likely_year(year, now) and not (
                    name in _MONTHS_ALSO_WORDS and name in written and counts_things
                )
            if year_step:
                return True
            if name == "may" and name in written and (after or step == "this"):  # "logging in may fail"
                return False
            if step:
                is_noun = step == "this" and name in ("spring", "fall") and after
                return not (of_something_else or is_noun or written.lower().startswith("the "))
            if written.lower().startswith("the ") or name in rules.NORTHERN_SEASONS:
                return False
            return introduced and (name in rules.MONTH_NAMES or (lead != "from" and name not in written))
        case rules.weekday:
            return arguments[1] in rules.WEEKDAY_NAMES and not of_something_else and before not in _NAMED_DAYS
        case rules.up_to_now:
            count, unit = arguments  # "at the last minute", "the last day"
            is_span = bool(count) or unit in ("hour", "week", "fortnight", "month", "year") or "past" in written.lower()
            return is_span and not of_something_else
        case rules.near_night | rules.calendar_unit:
            return not of_something_else
    return True


def _is_likely_year(digits: str, now: datetime) -> bool:
    return EARLIEST_YEAR <= int(digits) <= now.year + 5


def _word(match: re.Match[str] | None) -> str:
    return match[1].lower() if match else ""
