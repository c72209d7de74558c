"""Puts the memory that answers ahead of what only repeats it: earlier askings, acknowledgements and summaries."""

import json
import re
import sqlite3

from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.search.speakers import OWNER
from memory.store.database import EACH, each
from memory.text.utterances import is_a_question, is_an_acknowledgement, stated, subject_terms
from memory.text.words import telling_terms

READ, READ_CHARACTERS = 40, 700
SHORT_QUESTION, QUESTIONS_WITH_A_REPLY, MAX_REPLIES = 200, 2, 40
# Shares of terms: of an earlier question that are in this one, and of an observation that are in its message.
SAME_QUESTION, SAME_STATEMENT = 0.6, 0.5


class Repeats:
    """Looks at the first candidates only, since no other becomes a hit.

    Unless it `folds`, an observation stays beside its message: unasked recall may take the one and not the other.
    """

    def __init__(self, scope: FilteredRecords, question: ParsedQuery, ranked: list[Candidate], *, folds: bool) -> None:
        self._folds = folds
        self._scope, self._db, self._ranked = scope, scope.db, ranked
        self._asked = set(question.every_term)
        self._by_seq = {candidate.seq: candidate for candidate in ranked}
        self._rows: dict[int, sqlite3.Row] = {}
        self._read(ranked[:READ])

    def ordered(self) -> list[Candidate]:
        askings = [one for one in self._ranked[:READ] if self._is_an_asking(one)]
        # Other askings of the same words may stand far down, and their replies with them.
        same = {one.passage for one in askings}
        askings += [one for one in self._ranked[READ:] if one.passage in same and one.speaker == OWNER]
        replies = {one.seq: self._replies(one) for one in askings[:MAX_REPLIES]}
        repeats = {one.seq for one in askings} | {reply.seq for found in replies.values() for reply in found}
        rest = [one for one in self._ranked if one.seq not in repeats]
        self._read(rest[:READ])
        head, acknowledgements = self._without_restatements(rest[:READ], repeats)
        head = self._with_replies(head)
        if askings:
            # The latest exchange stands for them all. It follows what the owner wrote or said, or else takes its place.
            answered = [one for one in askings if replies.get(one.seq)] or askings
            latest = max(answered, key=lambda one: one.happened)
            exchange = [*replies.get(latest.seq, [])[-1:], latest]
            exchange[0].confidence = max(exchange[0].confidence, latest.confidence)
            is_older = [one.strong and one.happened < latest.happened for one in head[:3]]
            at = is_older.index(True) + 1 if any(is_older) else sum(one.score > askings[0].score for one in head)
            head[at:at] = exchange
        weak_from = next((at for at, one in enumerate(head) if not one.strong), len(head))
        head[weak_from:weak_from] = [one for one in acknowledgements if one.strong]
        # Other replies to the same question may differ from the latest, so they are not dropped.
        others = [found[-1] for found in replies.values() if found and found[-1].strong]
        return [*head, *others, *acknowledgements, *rest[READ:]]

    def _without_restatements(
        self, head: list[Candidate], repeats: set[int]
    ) -> tuple[list[Candidate], list[Candidate]]:
        kept: list[Candidate] = []
        acknowledgements, folded = [], set(repeats)
        for one in head:
            if one.seq in folded:
                continue
            if one.type == "summary" and one.session and (said := self._strong_sources(one)):
                one = said[0]
            elif self._folds and one.type == "observation" and (twins := self._restated_by(one)):
                if any(other.seq in twins for other in kept):
                    continue
                folded |= twins
            elif self._only_acknowledges(one):
                acknowledgements.append(one)
                continue
            if one not in kept and one.seq not in folded:
                kept.append(one)
        return kept, acknowledgements

    def _with_replies(self, head: list[Candidate]) -> list[Candidate]:
        for one in head[:QUESTIONS_WITH_A_REPLY]:
            text = self._text(one)
            if one.strong and one.speaker == OWNER and len(text) <= SHORT_QUESTION and is_a_question(text):
                for reply in self._replies(one)[-1:]:
                    if reply not in head[: head.index(one)]:
                        head = [other for other in head if other is not reply]
                        head.insert(head.index(one) + 1, reply)
        return head

    def _is_an_asking(self, one: Candidate) -> bool:
        if not one.strong or one.type != "message" or one.speaker != OWNER:
            return False
        if len(text := self._text(one)) > SHORT_QUESTION or not is_a_question(text):
            return False
        own = subject_terms(text)
        return bool(own) and len(own & self._asked) >= SAME_QUESTION * len(own)

    def _only_acknowledges(self, one: Candidate) -> bool:
        """A reply such as "Noted, the drive is labelled tidewater", whose prompt is a candidate too."""
        if one.type != "message" or one.speaker != "assistant" or not is_an_acknowledgement(text := self._text(one)):
            return False
        before = self._db.execute(
            """SELECT seq, substr(description, 1, ?) FROM records INDEXED BY records_by_session WHERE session = ?
               AND project IS ? AND (happened, seq) < (?, ?) AND speaker = ? ORDER BY happened DESC, seq DESC""",
            (READ_CHARACTERS, one.session, one.project, one.happened, one.seq, OWNER),
        ).fetchone()
        matched = telling_terms(text) & self._asked
        return bool(before and before[0] in self._by_seq and matched <= telling_terms(stated(before[1])))

    def _replies(self, asking: Candidate) -> list[Candidate]:
        """What Claude said before the owner spoke again. The last is its answer."""
        following = self._db.execute(
            f"""SELECT {COLUMNS}, {self._scope.condition} AS in_scope FROM records INDEXED BY records_by_session
                WHERE session = ? AND project IS ? AND (happened, seq) > (?, ?) AND type = 'message'
                ORDER BY happened, seq LIMIT ?""",
            (*self._scope.parameters, asking.session, asking.project, asking.happened, asking.seq, MAX_REPLIES),
        )
        found = []
        for row in following:
            if row["speaker"] == OWNER:
                break
            if row["in_scope"]:
                found.append(self._by_seq.setdefault(row["seq"], Candidate.of(row)))
        return found

    def _sources(self, one: Candidate) -> set[int]:
        among = f"SELECT source FROM sources WHERE record = ? AND source IN {EACH}"
        return {seq for (seq,) in self._db.execute(among, (one.seq, each(self._by_seq)))}

    def _strong_sources(self, summary: Candidate) -> list[Candidate]:
        sources = self._sources(summary)
        return [one for one in self._ranked if one.seq in sources and one.strong and one.type != "summary"]

    def _restated_by(self, observation: Candidate) -> set[int]:
        """The messages that say the same as an observation that was made from them."""
        self._read(said := [self._by_seq[seq] for seq in self._sources(observation)])
        details = json.loads(self._rows[observation.seq]["details"])
        own = subject_terms(details.get("subject") or re.sub(r"^Asked|, the owner \w+", "", self._text(observation)))
        return {
            one.seq for one in said if len(own & telling_terms(self._text(one))) >= max(1, SAME_STATEMENT * len(own))
        }

    def _text(self, one: Candidate) -> str:
        return str(self._rows[one.seq]["text"]) if one.seq in self._rows else ""

    def _read(self, candidates: list[Candidate]) -> None:
        if unread := [one.seq for one in candidates if one.session and one.seq not in self._rows]:
            found = f"""SELECT seq, substr(description, 1, ?) AS text, iif(type = 'observation', details, '') AS details
                        FROM records WHERE seq IN {EACH}"""
            self._rows |= {row["seq"]: row for row in self._db.execute(found, (READ_CHARACTERS, each(unread)))}
