"""What kind of thing an owner's prompt is, judged by its English words."""

import re

from memory.text.words import telling_terms, terms

# A question, or a look back.
INQUIRES = re.compile(
    r"[?？؟](?![\w.])|^\W*(?:wh(?:at|en|ere|ich|o|om|ose|y)|how|did|was|were)\b"
    r"|\b(?:remember|recall|remind me|last (?:time|week|month|year)|earlier|previously|ago|yesterday|we (?:did|had)"
    r"|discussed|talked|same (?:as|way)|(?:other|another|previous) (?:project|repo\w*))\b",
    re.IGNORECASE,
)
# The words of steering a coding assistant, which say nothing of what a prompt is about.
STEERING = frozenset(
    terms(
        """yes yeah yep ok okay sure please thanks thank great good nice fine cool perfect sounds looks right wrong
        go ahead continue proceed carry keep stop wait try again retry now next last first one done let lets get got
        start started run rerun test build lint check commit push pull merge fix undo revert change changes work make
        add remove update use take look see show tell explain mean need want think like know still fail pass error
        message code file thing something everything ask hello hi hey morning evening"""
    )
)


def subject_terms(prompt: str) -> set[str]:
    """The terms that say what it is about. "Yes, commit that" has none."""
    return telling_terms(prompt) - STEERING
