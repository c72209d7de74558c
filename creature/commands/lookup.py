"""Spoken answers from the memory: a stored sentence with its date, a sighting, or "I don't know"."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from creature.commands import wording
from creature.commands.discretion import Discretion
from creature.commands.relevance import Question
from creature.commands.reminders import MAX_LISTED, SpokenReminders
from creature.commands.reply import Reply, Request
from creature.reminders.scheduler import ReminderScheduler
from memory import BadInput, Memory, Query, Record
from memory.api import FRAME_TYPES, Hit, clipped, is_a_look_alike, mentions, sentences, tells_of_a_change
from memory.times import Period, parse_period

DONT_KNOW = Reply("I don't know.")
OUT_OF_DATE = Reply("I don't know. What I have on that may be out of date.")
NO_SECRETS = Reply("I don't say codes or passwords aloud.")
COMING = "the next seven days"
CONSIDERED, WHOLE_CHARACTERS, MAX_LATER, MAX_NOTES_DUE = 20, 240, 2, 3
# A hit's confidence: to be the answer, and for a later note that only hints at a change to be said beside it.
NEAR_ENOUGH, MAY_FOLLOW = 0.5, 0.45
# These limit the search, so the answer need not name them.
_PAST = re.compile(r"(?i)\b(?:yesterday|last (?:night|week|month|year|(?:mon|tues|wednes|thurs|fri|satur|sun)day))\b")


class Lookup:
    def __init__(
        self, memory: Memory, scheduler: ReminderScheduler, reminders: SpokenReminders, discretion: Discretion
    ) -> None:
        self._memory = memory
        self._scheduler = scheduler
        self._reminders = reminders
        self._discretion = discretion

    def answer(self, request: Request) -> Reply:
        if self._discretion.is_secret(request.subject):
            return NO_SECRETS
        question = Question(_PAST.sub("", request.subject))
        hits = self._search(request.subject, pictures=False)
        if past := _PAST.search(request.subject):  # The search gives hits from other times, if that time has none.
            period = parse_period(past[0], request.now)
            hits = [hit for hit in hits if period.start <= hit.record.timestamp < period.end or past[0] in hit.snippet]
        noted, reminder = self._from_texts(question, hits, request.now), self._from_reminders(question, request.now)
        return _together(noted, reminder) or DONT_KNOW

    def find(self, request: Request) -> Reply:
        if self._discretion.is_secret(request.subject):
            return NO_SECRETS
        words = f"where is {re.sub(r'(?i)^an? ', 'the ', request.subject)}"
        hits = self._search(words, pictures=True)
        sightings = [hit for hit in hits if hit.box and hit.strong and hit.record.source not in ("url", "generated")]
        if sightings and len(hits) == CONSIDERED:  # They may have crowded out a note.
            hits = self._search(words, pictures=False)
        noted = self._from_texts(Question(words), hits, request.now)
        seen = max(sightings, key=_order, default=None)
        if not seen or not self._discretion.allows(seen.record):
            return noted or DONT_KNOW
        sighting = _sighting(seen, request.now)
        if not noted or not noted.sources:
            return sighting
        is_newer = seen.record.timestamp > self._memory.records.get(noted.sources[-1]).timestamp
        # A detector may have seen another mug, so a sighting never silences a note.
        is_asked = re.search(r"(?i)\b(?:see|saw|seen)\b", request.said)
        return (_together(sighting, noted) if is_newer or is_asked else noted) or DONT_KNOW

    def agenda(self, request: Request) -> Reply:
        now, words = request.now, request.subject.lower() or (COMING if "coming" in request.said else "today")
        try:
            period = Period(now, now + timedelta(days=7)) if words == COMING else parse_period(words, now)
            if period.end <= now and re.match(r"\w+day", words):  # A weekday means the coming one.
                period = parse_period(words, now + timedelta(days=7))
        except BadInput:
            return self.answer(replace(request, subject=request.said))
        standing = {one.id: one for one in self._memory.reminders.standing()}
        due = [
            replace(standing[one["id"]], kind="at", due=datetime.fromisoformat(one["due"]).timestamp())
            for one in self._scheduler.due_in(period, None)
            if one["id"] in standing
        ]
        due = self._reminders.sayable(due)
        parts = [Reply(wording.sentence(self._reminders.describe(one, now)), [one.id]) for one in due[:MAX_LISTED]]
        notes = [hit for hit in self._memory.conversations.notes_due(period) if self._discretion.allows(hit.record)]
        named = {later.record.id for hit in notes[:MAX_NOTES_DUE] for later in hit.later[:1]}
        quoted = (
            self._with_later(Question(""), hit, list(hit.later), now)
            for hit in notes[:MAX_NOTES_DUE]
            if hit.record.id not in named
        )
        parts += [reply for reply in quoted if reply.sources]
        if left := len(due[MAX_LISTED:]) + len(notes[MAX_NOTES_DUE:]):
            parts.append(Reply(f"And {left} more."))
        opening = [Reply(f"You have {wording.counted(len(due), 'reminder')}.")] * bool(due)
        return _together(*opening, *parts) or Reply(f"I know of nothing for {request.subject or words}.")

    def _search(self, words: str, *, pictures: bool) -> list[Hit]:
        """Reminders are left out, since the record of one does not say whether it still stands."""
        types = [
            name for name in self._discretion.types if name != "reminder" and (pictures or name not in FRAME_TYPES)
        ]
        # A filter turns time words off. "This summer" says what a note is about, and not when it was written.
        since = "1970-01-02" if mentions(_PAST.sub("", words), self._memory.now()) else None
        return self._memory.search(Query(query=words, type=types, since=since, limit=CONSIDERED)).hits if types else []

    def _from_texts(self, question: Question, hits: list[Hit], now: datetime) -> Reply | None:
        hits = [hit for hit in hits if hit.record.type not in FRAME_TYPES]
        answers = [hit for hit in hits if _answers(question, hit)]
        if not answers:
            return None
        # What was typed is said in any case. Something heard since is said after it.
        current = [hit for hit in answers if not hit.record.superseded_by] or answers
        best = max(current, key=lambda hit: (hit.record.source != "heard", _order(hit)))
        if not self._discretion.allows(best.record, _passage(question, best)):
            return None
        return self._with_later(question, best, _followers(question, best, hits), now)

    def _with_later(self, question: Question, first: Hit, later: list[Hit], now: datetime) -> Reply:
        """Never the old fact alone. The listener gets both dates, and judges whether one replaces the other."""
        later = list({hit.record.id: hit for hit in later}.values())
        if not all(self._discretion.allows(hit.record, _passage(question, hit)) for hit in [first, *later]):
            return OUT_OF_DATE
        said = [hit for hit in [first, *later] if not hit.record.superseded_by and not hit.record.done]
        if not said:
            return OUT_OF_DATE
        said = sorted(said[: 1 + MAX_LATER], key=_order)
        lines = [
            wording.sentence(
                f"{'then ' * bool(at)}{_attribution(hit.record, now)}: {wording.aloud(_passage(question, hit))}"
            )
            for at, hit in enumerate(said)
        ]
        return Reply(" ".join(lines), [hit.record.id for hit in said])

    def _from_reminders(self, question: Question, now: datetime) -> Reply | None:
        standing = self._memory.reminders.standing() if question.asks_when else []
        found = [one for one in standing if question.named_in(one.text) and not question.missing_from(one.text)]
        for one in self._reminders.sayable(found)[:1]:
            return Reply(wording.sentence(f"You have a reminder: {self._reminders.describe(one, now)}"), [one.id])
        return None


def _order(hit: Hit) -> tuple[datetime, datetime]:
    return hit.record.timestamp, hit.record.stored_at


def _answers(question: Question, hit: Hit) -> bool:
    return hit.confidence >= NEAR_ENOUGH and question.is_answered_by(_passage(question, hit))


def _followers(question: Question, answer: Hit, hits: list[Hit]) -> list[Hit]:
    """The later texts that may change the answer, the surest first."""
    after = sorted((hit for hit in hits if _order(hit) > _order(answer)), key=_order, reverse=True)
    sure = [hit for hit in [*answer.later, *hits] if hit.record.id == answer.record.superseded_by]
    sure += [hit for hit in after if _answers(question, hit)]
    near = [*answer.later, *(hit for hit in after if _may_change(question, hit))]
    near = [hit for hit in near if _is_on_the_subject(question, answer, hit)]
    own_words = Question(answer.snippet)
    return [*sure, *(hit for hit in near if own_words.named_in(hit.snippet))] or near


def _may_change(question: Question, hit: Hit) -> bool:
    """For a change in other words, which the search's own `later` may miss."""
    return bool(question.named_in(hit.snippet)) and tells_of_a_change(hit.snippet, plainly=hit.confidence < MAY_FOLLOW)


def _is_on_the_subject(question: Question, answer: Hit, later: Hit) -> bool:
    """The same sentence about the water meter adds nothing to an answer about the gas meter."""
    if tells_of_a_change(later.snippet) or len(sentences(later.snippet)) > len(sentences(answer.snippet)):
        return True
    return not is_a_look_alike(question.missing_from(later.snippet), answer.snippet, later.snippet)


def _passage(question: Question, hit: Hit) -> str:
    """All of a short note. Of a long text, the last sentence that fits the question best, with the next one."""
    record = hit.record
    found = sentences(hit.snippet if record.extracted_text else record.description)
    if len(whole := " ".join(map(wording.sentence, found[:-1])) + " " + "".join(found[-1:])) <= WHOLE_CHARACTERS:
        return whole.strip()
    best = max(
        range(len(found)), key=lambda at: (question.named_in(found[at]), at if question.named_in(found[at]) else -at)
    )
    following = [
        text
        for text in found[best + 1 : best + 2]
        if re.match(r"(?i)(?:it|they|that|but|now|update|since|actually)\b", text)
    ]
    return clipped(" ".join([wording.sentence(found[best]), *following]), 2 * WHOLE_CHARACTERS)


def _attribution(record: Record, now: datetime) -> str:
    day = wording.day(record.timestamp, now)
    if record.source == "heard":
        return f"{day} I was told"
    if record.type != "note":
        return f"from a {record.type} dated {day.removeprefix('on ')}".replace(" a a", " an a").replace(" a o", " an o")
    return f"{day} {'Claude' if record.details.get('set_by') == 'claude' else 'you'} noted"


def _sighting(hit: Hit, now: datetime) -> Reply:
    what, _, where = hit.snippet.partition(" · ")[0].partition(", ")
    what = what[:1].lower() + what[1:]
    if what.startswith("looks like"):
        what = f"what {what}"
    elif not any(tuple(one["box"]) == hit.box for one in hit.record.objects):
        what = f"what may be {what}"  # The detector of uncommon things is often wrong.
    when = wording.moment(hit.record.timestamp, now)
    said = (
        f"I last saw {what} {when}, {where}"
        if hit.record.source == "camera"
        else f"A photo taken {when} shows {what}, {where}"
    )
    return Reply(wording.sentence(said) + " That picture is simulated." * hit.record.simulated, [hit.record.id])


def _together(*replies: Reply | None) -> Reply | None:
    given = [reply for reply in replies if reply]
    given = [reply for reply in given if reply is not OUT_OF_DATE] or given
    return (
        Reply(" ".join(reply.text for reply in given), [one for reply in given for one in reply.sources])
        if given
        else None
    )
