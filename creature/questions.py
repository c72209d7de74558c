"""Questions that the briefing answers better than a search: "what is still open?", "what did I do last week?"."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from creature._creature import Creature
from creature.briefing import of_period, period_of
from memory import BadInput, NotFound, Query
from memory.api import SNIPPET_CHARACTERS, BriefingRequest, Hit, clipped, display_text
from memory.times import Period

MAX_QUESTION = 200
COMING = timedelta(days=30)


@dataclass(frozen=True)
class Topic:
    words: str
    sections: tuple[str, ...]  # of the briefing, when no period is named
    in_a_period: tuple[str, ...] = ()
    needs_hits_too: bool = False  # Much that is decided or preferred is said in passing, and is in no section.


_IS, _WE = r"what(?:['’]?s| is| are)", "(?:i|we|you)"
_DUE = Topic(
    rf"(?:{_IS}|what do {_WE} have|(?:is there |do {_WE} have )?anything) (?:coming(?: up)?|due|planned|scheduled)"
    rf"|(?:{_IS} |any )?upcoming(?: events| things)?|{_IS} on (?:my|the) (?:calendar|schedule)",
    (),
    ("Due",),
)
TOPICS = (
    _DUE,
    Topic(
        rf"what (?:did|have|was|were) {_WE}(?: been)? (?:work(?:ed|ing)? on|do(?:ne|ing)?|get done|accomplish(?:ed)?)"
        r"|what got done",
        ("Where we left off", "Recent work"),
        ("Work", "Decisions", "Rules", "Tasks", "Notes"),
    ),
    Topic(
        rf"where (?:did|had|have) {_WE} (?:(?:leave|left)(?: off| it| things)|stop(?:ped)?|get to)|where were we",
        ("Where we left off", "Open tasks"),
        ("Work", "Tasks"),
    ),
    Topic(
        rf"{_IS} (?:still )?(?:open|left(?: to do)?|outstanding|unfinished|to do)"
        rf"|what do {_WE} still (?:have|need) to do|wh(?:at|ich) tasks are (?:still )?open"
        rf"|(?:{_IS} |(?:show|list)(?: me)? |(?:are there )?any )?(?:on )?(?:the |my |our )?"
        r"(?:(?:open|outstanding|remaining) (?:tasks|items|to-?dos)|to-?do list)",
        ("Open tasks", "Where we left off"),
    ),
    Topic(
        rf"(?:{_IS} |what do you know about |(?:show|list)(?: me)? )?(?:my|our) (?:preferences|rules|conventions)"
        r"|how do i (?:like|want) things done",
        ("Rules",),
        needs_hits_too=True,
    ),
    Topic(
        rf"what (?:did|have) {_WE} decided?|what (?:was|has been) decided|what decisions (?:did|have) {_WE} ma[kd]e",
        ("Decisions",),
        ("Decisions", "Rules"),
        needs_hits_too=True,
    ),
)
_OPENING = r"(?:(?:so|and|ok|okay|hey|please|remind me|tell me)\W+){0,3}"
_FILLER = re.compile(r"(?i)\b(?:again|so far|lately|recently|last time|here|(?:in|on|for) this project|please)\b|[?!,]")
_PREPOSITION = re.compile(r"(?i)^(?:in|on|for|during|over) (?:the (?=last|past|next))?")
# Claude Code gives up on a call after a minute, and a slow machine needs some of that for the rest of the search.
MODEL_WAIT_SECONDS = 35.0
_LISTED_ID = re.compile(r"\(([a-z]+_\w+)[,)]")


def search(creature: Creature, query: Query) -> dict[str, Any]:
    """Like the memory's search. For such a question, `briefing` has the text, and the hits are what that names."""
    memory = creature.memory
    is_plain = query.model_dump(exclude_defaults=True).keys() <= {"query", "project", "limit"}
    if not is_plain or not (found := answer(creature, query.query, query.project)):
        return memory.search(query, seconds=MODEL_WAIT_SECONDS).to_json()
    text, topic = found
    hits = {}
    for memory_id in _LISTED_ID.findall(text):
        with suppress(NotFound, BadInput):  # A reminder's id is not a memory's.
            record = memory.records.get(memory_id)
            hits[record.id] = Hit(record, clipped(display_text(record), SNIPPET_CHARACTERS), score=1)
    ordinary = memory.search(query if topic.needs_hits_too else Query(limit=1), seconds=MODEL_WAIT_SECONDS)
    others = [hit for hit in ordinary.hits if topic.needs_hits_too and hit.strong and hit.record.id not in hits]
    shown = [*hits.values(), *(replace(hit, score=min(hit.score, 1)) for hit in others)][: query.limit]
    return replace(ordinary, hits=shown).to_json() | {"briefing": text}


def answer(
    creature: Creature, question: str, project: str | None, *, present: str | None = None
) -> tuple[str, Topic] | None:
    """None unless it is such a question, with no more than a period and a project after it, and there is an answer.

    Without a period or another project, it is about the `present` project.
    """
    if not (asked := topic_of(question)):
        return None
    topic, rest = asked
    conversations, now = creature.memory.conversations, creature.memory.now()
    for name in sorted((one["name"] for one in conversations.projects.all()), key=len, reverse=True) if rest else ():
        rest, count = re.subn(
            rf"(?i)(?:\b(?:in|on|for) )?(?:the )?(?<!\S){re.escape(name)}(?: project)?(?!\S)", "", rest
        )
        project = name if count else project
    if not (rest := " ".join(rest.split())) and topic is not _DUE:
        text = conversations.briefing(project or present, only=topic.sections)
    elif topic.in_a_period:
        try:
            period = _period(creature, rest, is_ahead=topic is _DUE) if rest else Period(now, now + COMING)
        except BadInput:  # It asks about a subject: "what did we decide about the cache?"
            return None
        text = of_period(creature, project, period, topic.in_a_period)
    else:
        return None
    return (text, topic) if _LISTED_ID.search(text) or topic is _DUE else None


def topic_of(question: str) -> tuple[Topic, str] | None:
    """With the words that follow."""
    plain = " ".join(_FILLER.sub(" ", question).split()).rstrip(". ") if len(question) <= MAX_QUESTION else ""
    for topic in TOPICS:
        if match := re.match(rf"(?i){_OPENING}(?:{topic.words})(?: |$)", plain):
            return topic, plain[match.end() :]
    return None


def _period(creature: Creature, words: str, *, is_ahead: bool) -> Period:
    words = _PREPOSITION.sub("", words)
    since = re.sub(r"(?i)^since ", "", words)
    request = BriefingRequest(since=since, until=words if since == words else None)
    return period_of(request, creature.memory.now(), ahead_days=330 if is_ahead else 0)
