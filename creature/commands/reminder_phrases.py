"""Splits a spoken reminder into its time and its text. What a time means is left to `memory.times`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from memory import BadInput
from memory.times import as_typed, future_moment, parse_schedule

TIMER, ALARM, WAKE_UP, NO_TEXT = "Timer", "Alarm", "Wake up", "It's time"
MAX_TIME_WORDS, MAX_TIMER_WORDS = 14, 40
SOON = timedelta(hours=6)

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = r"(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_PART = r"(?:morning|afternoon|evening|night)"
_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|fortnight|months?|years?)"
# These three read the output of `as_typed`, in which numbers are digits.
_TIME_WORD = re.compile(
    rf"\d[\d:. ]*(?:[ap]m|[srnt][tdh])?(?: ?{_UNIT})?|(?:{_WEEKDAY}|{_PART}|weekday|weekend)s?|{_MONTH}"
    rf"|{_UNIT}|[ap]m|oclock"
    r"|yesterday|today|tonight|tomorrow|noon|midday|midnight|half|quarter|past|to|till|after|before|at|on|in"
    r"|by|for|the|an?|and|of"
    r"|this|next|every|each|other|daily|weekly|monthly|hourly|from|now|time|couple|few|about|around|oh"
    r"|hundred|later|sharp"
    r"|coming|lunch"
)
_OPENS_A_TIME = re.compile(
    r"(?:at|by|around) (?:about |around )?(?:\d|noon|midday|midnight|night|the weekend)|(?:in|after) "
    r"(?:about |around )?\d"
    rf"|in (?:the {_PART}|{_MONTH})|(?:on|by) (?:{_WEEKDAY}|the \d|{_MONTH}|\d+\w\w |week|the weekend)|"
    r"(?:the )?day after"
    rf"|(?:yesterday|today|tonight|tomorrow|{_WEEKDAY}|daily|weekly|monthly|hourly)\b|"
    r"(?:this|next|every|each) |later (?:today|this|tonight)"
    rf"|\d[\d:. ]*(?:[ap]m|oclock)|[\d.]+ {_UNIT} from |{_MONTH} \d"
)
_HAS_A_CLOCK = re.compile(r"\d(?![\dsrnt])(?! (?:day|week|month))|noon|midday|midnight")
_BARE_CLOCK = re.compile(r"(?:(?:at|for|by|around|about) )*(?:\d+ (?:minutes )?(?:past|to) )?[1-9][\d:. ]*(?:oclock)?")
_REPEATS = re.compile(r"\b(?:every|each|daily|weekly|monthly|hourly|weekdays|weekends|\w+days)\b")
_NEVER_LAST = re.compile(r"to|till|after|before|at|on|in|by|for|the|an?|and|of|this|next|about|around|from|every|each")
_BELONGS_TO_THE_TEXT = ("for", "about", "until", "till", "of", "before", "from", "since", "is", "it's", "the")
_JOINS = re.compile(
    r"(?i)^(?:(?:for (?:me|us)|please|again|and) )*(?:(?:so )?that|to remind (?:me|us) (?:to|about|of|that)"
    r"|to|about|of|for|saying|called)(?: |$)"
)
_STARTS_THE_TEXT = re.compile(r"(?i)to|that|about|of|for|i|i'm|i've|we|and|please|saying|so")
_VERB = re.compile(
    r"(?i)\b(?:remind (?:me|us)|be reminded|(?:don't|do not) (?:let (?:me|us) )?forget|remember(?= to (?!remind))"
    r"|(?P<wake>wake (?:me|us)(?: up)?|(?:wake|get|be)(?: me)? up|be woken(?: up)?)"
    r"|(?:alert|notify|ping|buzz|nudge|warn|tell|call) (?:me|us)(?= (?:in|at|after|to)\b)|let (?:me|us) know"
    r"|^ring(?: me| my phone)?|give (?:me|us) a (?:shout|nudge)|make sure (?:i|we)|reminders?|(?P<alarm>alarms?))\b"
    r"(?: (?:set|clock|up|on(?= for)|for (?:me|us)|to (?:go off|ring(?= at| in|$))|is set))*"
)
_A_TIMER = re.compile(
    r"(?i)\b(?:timers?|count(?:ing)? ?down|time me)\b|^(?:tell me|let me know) (?:when|once) .*\b"
    r"(?:up|passed|over|gone by)$"
)
_TIMER_NAME = re.compile(r"(?i)\b(?:for|called|named) (?:the |my |some )?(?!me\b|us\b)([a-z' ]+)$|\b([a-z]+) timer\b")
_NO_NAME = re.compile(
    r"(?i)an?|the|my|new|set|start|another|one|up|make|create|me|need|want|quick|kitchen|countdown|please"
)
_SEVERAL = re.compile(r"(?i)\band (?:another|1|an alarm|\d|at \d)")


@dataclass(frozen=True)
class SpokenReminder:
    """`when` is empty if no time was understood, and `text` if none was said."""

    text: str
    when: str = ""
    is_a_timer: bool = False

    @property
    def kind(self) -> Literal["at", "every"]:
        return "every" if _REPEATS.search(re.sub(r"\b\d+ days\b", "", as_typed(self.when))) else "at"


def read_reminder(said: str, now: datetime) -> SpokenReminder:
    verb = _VERB.search(said)
    if (timer := _A_TIMER.search(said)) and (not verb or timer.start() <= verb.start()):
        return _timer(said, now)
    if not verb:
        return SpokenReminder("")
    lead = said[: verb.start()].split()
    lead = lead[: next(_times_at_the_start(lead), 0)]
    found = _split(lead if _opens_a_time(lead) else [], said[verb.end() :].strip(" ,.:").split(), now, verb)
    found = _this_evening(found, now)
    if found.text:
        return found
    is_a_timer = found.when and found.kind == "at" and future_moment(found.when, now).is_a_delay
    return replace(found, text=TIMER if is_a_timer else NO_TEXT if found.when else "", is_a_timer=bool(is_a_timer))


def with_the_answer(asked: SpokenReminder, answer: str, now: datetime) -> SpokenReminder:
    """`answer` follows the question "When?". It also holds the text, if that was missing too."""
    if not asked.text:
        return read_reminder(f"remind me {answer}", now)
    words = re.sub(r"(?i)^(?:remind me|make it|make that|how about|say|maybe),? ", "", answer).split()
    when = _joined(words)
    when += " minutes" * (asked.is_a_timer and as_typed(when).isdigit())
    is_a_length = re.fullmatch(rf"[\d.]+ {_UNIT}.*", as_typed(when)) and not re.search(r"(?i)\b(?:past|to)\b", when)
    when = f"in {when}" if is_a_length or (asked.is_a_timer and not re.match(r"(?i)in |for ", when)) else when
    found = replace(asked, when=when)
    return _this_evening(found, now) if _is_understood(found, now) else asked


def _this_evening(reminder: SpokenReminder, now: datetime) -> SpokenReminder:
    """Said at seven in the evening, "at eight" means in an hour. The grammar alone would take the morning."""
    evening = replace(reminder, when=f"{reminder.when} pm")
    if (
        reminder.text in (ALARM, WAKE_UP)
        or not _BARE_CLOCK.fullmatch(as_typed(reminder.when))
        or not _is_understood(evening, now)
    ):
        return reminder
    return evening if future_moment(evening.when, now).when - now <= SOON else reminder


def _split(lead: list[str], words: list[str], now: datetime, verb: re.Match[str]) -> SpokenReminder:
    """The time may stand before the verb, straight after it, at the end, or partly in each."""
    default = WAKE_UP if verb["wake"] else ALARM if verb["alarm"] else ""
    length = next(_times_at_the_start(words), 0)
    head, rest = [*lead, *words[:length]], words[length:]
    if head[:1] == ["for"] and re.match(
        r"[\d:. ]+(?:[ap]m|oclock|past|to\b|on|every|week|$)", as_typed(_joined(head[1:]))
    ):
        head[0] = "at"  # A schedule takes no "for".
    if _SEVERAL.match(as_typed(" ".join(rest))):
        return SpokenReminder(default)
    for start, end in _later_times(head, rest):
        text = _text([*rest[:start], *rest[end:]]) or default
        if _is_understood(found := SpokenReminder(text, _joined([*head, *rest[start:end]])), now):
            return found
    found = SpokenReminder(_text(rest) or default, _joined(head))
    return found if _is_understood(found, now) else replace(found, when="")


def _times_at_the_start(words: list[str]) -> Iterator[int]:
    """How many words may be a time: first where the text plainly begins, and the longest first."""
    run = next(
        (at for at, word in enumerate(words[:MAX_TIME_WORDS]) if not _is_time_word(word)),
        min(len(words), MAX_TIME_WORDS),
    )
    if not words or (_bare(words[0]) in ("to", "of", "the") and not _opens_a_time(words)):
        return
    lengths = [length for length in range(run, 0, -1) if not _NEVER_LAST.fullmatch(_bare(words[length - 1]))]
    lengths = [length for length in lengths if _bare(words[length - 1]) not in ("lunch", "later") or length > 2]
    clear = [
        length
        for length in lengths
        if length == len(words) or words[length - 1][-1] in ",.:" or _STARTS_THE_TEXT.fullmatch(words[length])
    ]
    # "About 3 things" and "for Friday's meeting" begin like a time, and are the text.
    yield from clear or (lengths if _bare(words[0]) != "about" else [])


def _later_times(head: list[str], rest: list[str]) -> Iterator[tuple[int, int]]:
    """Spans of the text that may be the time, or its other half. Those at the end come first."""
    has_a_clock = _HAS_A_CLOCK.search(as_typed(_joined(head)))
    if head and rest and _bare(rest[0]) in ("that", "i", "we"):  # "At 6 that the match is at 8"
        return
    inside, reached_the_end = [], False
    for start in range(len(rest)):
        run = rest[start : start + next(_times_at_the_start(rest[start:]), 0)]
        if (
            not run
            or not _opens_a_time(run)
            or (start and _bare(rest[start - 1]) in _BELONGS_TO_THE_TEXT and _bare(run[0]) not in ("at", "in", "on"))
        ):
            continue
        if has_a_clock and not re.match(
            r"(?i)to(?:day|night|morrow)|this |every|each|in the |on \w+days|daily", _joined(run)
        ):
            continue
        if start + len(run) == len(rest):
            # If "every third Friday at 5" is not understood, its "at 5" alone is not what was meant.
            if not reached_the_end or _bare(run[0]) == "in":
                yield start, len(rest)
            reached_the_end = True
        elif not head and _STARTS_THE_TEXT.fullmatch(rest[start + len(run)]):
            inside.append((start, start + len(run)))
    yield from inside


def _timer(said: str, now: datetime) -> SpokenReminder:
    words = re.sub(r"(?i)-(?=second|minute|hour)", " ", said).split()[:MAX_TIMER_WORDS]
    spans = ((start, start + length) for length in range(8, 0, -1) for start in range(len(words) - length + 1))
    when = ""
    for start, end in spans:
        span = _joined(words[start:end])
        if all(map(_is_time_word, words[start:end])) and re.fullmatch(
            r"(?:a )?\d.*(?:sec|min|h[or]).*(?<!and)(?<!for)", typed := as_typed(span)
        ):
            length = f"in {typed.removeprefix('a ')}"
            if not _NEVER_LAST.fullmatch(_bare(words[end - 1])) and _is_understood(SpokenReminder(TIMER, length), now):
                when, words = length, words[: start - (words[start - 1 : start] == ["for"])] + words[end:]
                break
    rest = _joined(words)
    if purpose := re.search(r"(?i)\btimer\b.*? to (?:remind me to )?(?!go off)(.+)", rest):
        return SpokenReminder(purpose[1], when, is_a_timer=True)
    names = (found[1] or found[2] for found in _TIMER_NAME.finditer(rest))
    name = next((name for name in names if not _NO_NAME.fullmatch(name) and not _is_time_word(name)), "")
    return SpokenReminder(f"{name.capitalize()} timer" if name else TIMER, when, is_a_timer=True)


def _is_understood(reminder: SpokenReminder, now: datetime) -> bool:
    try:
        if reminder.kind == "every":
            parse_schedule(reminder.when, reminder.text)
        elif reminder.when:
            future_moment(reminder.when, now, reminder.text)
    except BadInput:
        return False
    return bool(reminder.when)


def _opens_a_time(words: list[str]) -> bool:
    return bool(_OPENS_A_TIME.match(as_typed(_joined(words[:MAX_TIME_WORDS]))))


def _is_time_word(word: str) -> bool:
    return bool(_TIME_WORD.fullmatch(as_typed(_bare(word))))


def _bare(word: str) -> str:
    return word.lower().strip(",.:;!?")


def _joined(words: list[str]) -> str:
    """As one time. Whisper's commas and full stops mark only pauses."""
    said = " ".join(word.strip(",.:;!?") for word in words)
    return re.sub(r"(?i)(?<= )for (?=tomorrow|today|\w+day)|^for (?=tomorrow|to|the|this|next|every|\w+day)", "", said)


def _text(words: list[str]) -> str:
    text = _JOINS.sub("", " ".join(words)).strip(" ,.:")
    return "" if re.fullmatch(r"(?i)(?:(?:for|me|please|again|later|something|set|this|it|that)\b ?)*", text) else text
