"""Scores from a memory's context: the turns beside it, its conversation, its speaker and its date."""

from collections import defaultdict
from collections.abc import Iterator

from memory.search.candidates import COLUMNS, Candidate
from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.search.speakers import OWNER

# Shares of a turn's score that go to the next two turns (an answer follows its question) and to the two before.
TO_LATER, TO_EARLIER = (0.35, 0.15), (0.3, 0.1)
FROM_CONVERSATION = 0.4
# What a matching turn usually gains from its neighbours, given to a memory that has none so that the two compare.
WITHOUT_NEIGHBOURS = 0.3
NAMED_SPEAKER, NAMED_DATE = 0.4, 0.8
# People tell of things in the days after they happen.
FADE_SECONDS = 7 * 86_400
MAX_TURNS_WITH_NEIGHBOURS = 40


def rescore(scope: FilteredRecords, question: ParsedQuery, found: dict[int, Candidate]) -> None:
    """Adds the context to each score, and brings in neighbouring turns that matched nothing themselves."""
    best = max((candidate.score for candidate in found.values()), default=0) or 1
    own = {seq: candidate.score / best for seq, candidate in found.items()}
    borrowed: dict[int, float] = defaultdict(float)
    conversations: dict[tuple[str | None, str | None], float] = {}
    for rank, seq in enumerate(sorted(own, key=own.__getitem__, reverse=True)):
        if _is_a_turn(turn := found[seq]):
            conversations.setdefault((turn.project, turn.session), own[seq])
            for neighbour, share in _neighbours(scope, turn) if rank < MAX_TURNS_WITH_NEIGHBOURS else ():
                found.setdefault(neighbour.seq, neighbour)
                borrowed[neighbour.seq] += share * own[seq]

    for seq, candidate in found.items():
        score = own.get(seq, 0)
        if _is_a_turn(candidate):
            score += borrowed[seq] + FROM_CONVERSATION * conversations[candidate.project, candidate.session]
        else:
            score *= 1 + WITHOUT_NEIGHBOURS + FROM_CONVERSATION
        speaker = candidate.speaker or (OWNER if candidate.type == "note" else None)
        score += NAMED_SPEAKER * (speaker in question.speakers)
        candidate.score = score + NAMED_DATE * timeliness(question, candidate)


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


def _is_a_turn(candidate: Candidate) -> bool:
    return candidate.type == "message" and candidate.session is not None


def _neighbours(scope: FilteredRecords, turn: Candidate) -> Iterator[tuple[Candidate, float]]:
    for comparison, direction, shares in ((">", "ASC", TO_LATER), ("<", "DESC", TO_EARLIER)):
        rows = scope.db.execute(
            f"""SELECT {COLUMNS}, {scope.condition} AS in_scope FROM records INDEXED BY records_by_session
                WHERE session = ? AND project IS ? AND (happened, seq) {comparison} (?, ?) AND type = 'message'
                ORDER BY happened {direction}, seq {direction} LIMIT ?""",
            (*scope.parameters, turn.session, turn.project, turn.happened, turn.seq, len(shares)),
        )
        yield from ((Candidate.of(row), share) for row, share in zip(rows, shares, strict=False) if row["in_scope"])
