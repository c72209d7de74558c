"""What kind of thing a short English text is: a question, a statement or a mere acknowledgement."""

import re

from memory.text.words import telling_terms, terms

_SENTENCE = re.compile(r"(?:[^.!?\n。？]|[.!?](?=\S))+[.!?。？]*")
_ASKS = re.compile(
    r"(?i)\W*(?:wh(?:at|en|ere|ich|o|om|ose|y)s?|how"
    r"|(?:did|do|does|is|are|was|were|have|has) (?:i|we|you|the|my|our|there)"
    r"|remind me (?:wh|how|of)\w*|tell me)\b"
)
_ACKNOWLEDGES = re.compile(
    r"(?i)\W*(?:noted|got it|understood|ok(?:ay)?|sure|thanks|thank you|will do|good to know|saved|remembered|done"
    r"|I(?:['’]ll| will|['’]ve| have) (?:remember|note|save|store|keep)\w*)\b"
)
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


def subject_terms(text: str) -> set[str]:
    """The terms that say what it is about. "Yes, commit that" has none."""
    return telling_terms(text) - STEERING


def stated(text: str) -> str:
    """Its sentences that are not questions."""
    sentences = (sentence.strip() for sentence in _SENTENCE.findall(text))
    return " ".join(one for one in sentences if not one.endswith(("?", "？")) and not _ASKS.match(one))


def is_a_question(text: str) -> bool:
    """It asks, and states next to nothing."""
    rest = stated(text)
    return len(rest.split()) < len(text.split()) and len(subject_terms(rest)) < 2


def is_an_acknowledgement(text: str) -> bool:
    return len(text) <= 200 and bool(_ACKNOWLEDGES.match(text))
