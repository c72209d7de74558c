"""Asking by feeling. A small text model ties "accomplishment" to other talk of feelings, not to what brings it about.

So each feeling lists the words that name it, and the kinds of event that cause it.
"""

import re
from dataclasses import dataclass
from functools import cache

from memory.text import words

# Words that only frame such a question.
FRAME = "feel felt feeling like made make makes moment moments day days thing things time times really something"
_FRAMED = re.compile(
    r"(?i)\b(?:feel\w*|felt|ma[kd]es? (?:me|us)|(?:was|am|were|are|have) (?:I|we)|(?:I|we) (?:was|am|were|found)"
    r"|moments?|(?:something|anything) \w+$)\b"
)


@dataclass(frozen=True)
class Feeling:
    names: str
    causes: str


FEELINGS = (
    Feeling(
        "accomplishment accomplished achievement proud pride triumph success satisfying victory",
        "finished, completed, shipped, released, launched, published, won, passed, graduated, promoted, solved, "
        "succeeded, milestone, award, finally",
    ),
    Feeling(
        "frustrating frustration annoying angry irritating maddening",
        "broke, broken, failed, stuck, flaky, wasted, nowhere, crashed, cancelled, delayed, ignored, argued, ugh",
    ),
    Feeling(
        "sad sadness grief heartbreaking upsetting lonely",
        "died, death, funeral, goodbye, cried, mourning, divorce, breakup, alone, miss",
    ),
    Feeling(
        "happy happiness joy joyful delight fun",
        "laughed, celebrated, party, wedding, birthday, holiday, danced, wonderful, lovely, enjoyed, smiled",
    ),
    Feeling(
        "worried worry worrying anxious anxiety stressful nervous scary afraid fear frightening",
        "deadline, overdue, exam, interview, hospital, accident, emergency, outage, debt, panic, urgent, risk",
    ),
    Feeling(
        "disappointing disappointment setback failure defeat",
        "rejected, lost, failed, cancelled, postponed, reverted, denied, missed, refused",
    ),
    Feeling("relief relieved", "finally, recovered, resolved, restored, safe, phew, benign, repaid, survived"),
    Feeling("exciting excitement thrilling", "booked, tickets, trip, adventure, offer, announced, premiere, adopted"),
    Feeling("calm peaceful relaxing cosy cozy", "quiet, walk, garden, tea, nap, sunset, bath, meditation, reading"),
    Feeling("surprising surprise shocking", "unexpected, suddenly, turned, discovered, strange, astonished"),
    Feeling("grateful gratitude thankful", "thanked, helped, gift, kindness, generous, lent, supported"),
    Feeling(
        "embarrassing embarrassment regret guilty ashamed", "apologised, sorry, mistake, accidentally, forgot, oops"
    ),
    Feeling("tiring tired exhausting exhausted", "overtime, sleepless, overnight, marathon, drained, burnout"),
)


def asked_about(question: str) -> Feeling | None:
    """Only if it is framed as a question about a feeling. "Failure" or "the success rate" is just words."""
    if not _FRAMED.search(question):
        return None
    terms = words.query_terms(question)
    return next(filter(None, map(_by_term().get, terms)), None) if len(other_terms(terms)) <= 1 else None


def other_terms(terms: list[str]) -> list[str]:
    frame = words.terms(FRAME)
    return [term for term in terms if term not in frame and term not in _by_term()]


@cache
def _by_term() -> dict[str, Feeling]:
    return {term: feeling for feeling in FEELINGS for term in words.terms(feeling.names)}
