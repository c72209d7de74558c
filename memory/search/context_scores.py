"""Scores from a memory's context: the turns beside it, its conversation, its speaker and its date."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memory.search import weights
from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.search.speakers import OWNER
from memory.store.database import EACH, each

# People tell of things in the days after they happen.
FADE_SECONDS = 7 * 86_400
MAX_TURNS_WITH_NEIGHBOURS = 20
MAX_READ_FOR_FIRST_PERSON = 50
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


def rescore(scope: FilteredRecords, question: ParsedQuery, found: dict[int, Candidate]) -> None:
    """Adds the context to each score, and brings in neighbouring turns that matched nothing themselves."""
    best = max((candidate.score for candidate in found.values()), default=0) or 1
    own = {seq: candidate.score / best for seq, candidate in found.items()}
    borrowed: dict[int, float] = defaultdict(float)
    conversations: dict[tuple[str | None, str | None], float] = {}
    turns = [found[seq] for seq in sorted(own, key=own.__getitem__, reverse=True) if _is_a_turn(found[seq])]
    for turn in turns:
        conversations.setdefault((turn.project, turn.session), own[turn.seq])
    for seq, neighbour, share in _neighbours(scope, [turn.seq for turn in turns[:MAX_TURNS_WITH_NEIGHBOURS]]):
        borrowed[neighbour] += share * own[seq]
    rows = scope.db.execute(
        f"SELECT {COLUMNS} FROM records NOT INDEXED WHERE seq IN {EACH} AND {scope.condition}",
        (each(borrowed.keys() - found.keys()), *scope.parameters),
    )
    found |= {row["seq"]: Candidate.of(row) for row in rows}

    by_the_named = []
    for seq, candidate in found.items():
        score = own.get(seq, 0)
        if _is_a_turn(candidate):
            score += borrowed[seq] + weights.FROM_CONVERSATION * conversations[candidate.project, candidate.session]
        else:
            score *= 1 + weights.WITHOUT_NEIGHBOURS + weights.FROM_CONVERSATION
        if (candidate.speaker or (OWNER if candidate.type == "note" else None)) in question.speakers:
            score += weights.NAMED_SPEAKER
            by_the_named.append(seq)
        candidate.score = score + weights.NAMED_DATE * timeliness(question, candidate)

    by_the_named.sort(key=lambda seq: found[seq].score, reverse=True)
    for seq in _in_the_first_person(scope, by_the_named[:MAX_READ_FOR_FIRST_PERSON]):
        found[seq].score += weights.ABOUT_THEMSELVES


def timeliness(question: ParsedQuery, candidate: Candidate) -> float:
    """1 within a period that the question names, fading to 0 over the following days."""
    if not question.spans:
        return 0
    return max(
        (
            min(1, max(0, 1 - (candidate.happened - end) / FADE_SECONDS))
            for start, end in question.spans
            if candidate.happened >= start
        ),
        default=0,
    )


def _in_the_first_person(scope: FilteredRecords, seqs: list[int]) -> list[int]:
    rows = scope.db.execute(f"SELECT seq, substr(description, 1, 700) FROM records WHERE seq IN {EACH}", (each(seqs),))
    return [seq for seq, text in rows if _FIRST_PERSON.search(text)]


def _is_a_turn(candidate: Candidate) -> bool:
    return candidate.type == "message" and candidate.session is not None


def _neighbours(scope: FilteredRecords, turns: list[int]) -> Iterator[tuple[int, int, float]]:
    """Each turn with each turn beside it, in scope or not, and the share that goes to that one."""
    sides = ((">", "ASC", weights.TO_LATER), ("<", "DESC", weights.TO_EARLIER))
    columns = (
        f"""(SELECT group_concat(seq) FROM (
                SELECT seq FROM records INDEXED BY records_by_session
                WHERE session = turn.session AND project IS turn.project AND type = 'message'
                AND (happened, seq) {comparison} (turn.happened, turn.seq)
                ORDER BY happened {direction}, seq {direction} LIMIT {len(shares)}
            ))"""
        for comparison, direction, shares in sides
    )
    rows = scope.db.execute(
        f"SELECT seq, {', '.join(columns)} FROM records AS turn WHERE seq IN {EACH}", (each(turns),)
    )
    for seq, *listed in rows:
        for beside, (_, _, shares) in zip(listed, sides, strict=True):
            for neighbour, share in zip(beside.split(",") if beside else (), shares, strict=False):
                yield seq, int(neighbour), share
