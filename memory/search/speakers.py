"""Speakers that a question names."""

import re
from dataclasses import replace

from memory.search.filters import FilteredRecords
from memory.search.parse_query import ParsedQuery
from memory.text.words import fold, telling_terms

OWNER = "user"
# "User" in a question is an ordinary word; "I" is how the owner is named.
ROLES = frozenset({OWNER, "assistant", "system", "tool"})
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
_NAME = re.compile(r"(\w+)(?:['’]s\b)?")
# Hops from each name to the next, so the cost is by speakers and not by turns.
_EVERYONE = """
WITH RECURSIVE names (name) AS (
    SELECT min(speaker) FROM records WHERE speaker IS NOT NULL
    UNION ALL SELECT (SELECT min(speaker) FROM records WHERE speaker > name) FROM names WHERE name IS NOT NULL
) SELECT name FROM names WHERE name IS NOT NULL"""


def recognise(scope: FilteredRecords, question: ParsedQuery) -> ParsedQuery:
    """Notes who is named, and takes the name out of the meaning, where it would match every greeting by name."""
    asked = {fold(word) for word in _NAME.findall(question.text)}
    has_spoken = f"SELECT 1 FROM records INDEXED BY records_by_speaker WHERE speaker = ? AND {scope.condition}"
    named = {
        name: first_name
        for (name,) in scope.db.execute(_EVERYONE).fetchall()
        if (first_name := fold(name).split(" ")[0]) in asked - ROLES
        and scope.db.execute(has_spoken, (name, *scope.parameters)).fetchone()
    }
    if not named:
        return replace(question, speakers=frozenset([OWNER] if _FIRST_PERSON.search(question.text) else []))
    meaning = _NAME.sub(lambda word: "" if fold(word[1]) in named.values() else word[0], question.meaning)
    return replace(question, speakers=frozenset(named), meaning=meaning if telling_terms(meaning) else question.meaning)
