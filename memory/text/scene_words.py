"""Detected things, and their places in a picture, in words."""

from collections import Counter
from collections.abc import Sequence

from memory.base.boxes import Box, area, gap, overlap, shared_area

Named = tuple[str, Box]

UNCOUNTABLE = frozenset({
    "money", "medicine", "laundry", "cutlery", "coffee", "tea", "beer", "wine", "bread", "pasta", "rice", "soup",
    "sushi", "meat", "cheese", "broccoli", "cereal", "soap", "fruit", "chocolate", "ice cream", "blossom", "grass",
    "sky", "snow", "rain", "fire", "handwriting", "source code", "football", "baseball", "basketball", "golf",
    "skiing", "surfing", "swimming", "running", "hiking", "dancing",
})  # fmt: skip
PLURALS = {"person": "people", "knife": "knives", "mouse": "mice", "sheep": "sheep"}
SURFACES = frozenset({"table", "bed", "couch", "chair", "bench"})
NUMBERS = {2: "two", 3: "three"}
MAX_NAMED, SMALL, NEAR = 5, 0.05, 0.1


def with_article(word: str) -> str:
    if _has_no_article(word):
        return word
    return f"{'an' if word[0] in 'aeiou' else 'a'} {word}"


def listed(phrases: Sequence[str]) -> str:
    *leading, last = phrases
    return f"{', '.join(leading)} and {last}" if leading else last


def scene(things: Sequence[Named]) -> str:
    """Such as "a laptop, two people and a cup on the left". There must be at least one thing."""
    phrases = []
    for name, count in list(Counter(name for name, _ in things).items())[:MAX_NAMED]:
        box = next(box for other, box in things if other == name)
        if count > 1 and not _has_no_article(name):
            plural = PLURALS.get(name, name + ("es" if name.endswith(("s", "ch", "sh")) else "s"))
            phrases.append(f"{NUMBERS.get(count, 'several')} {plural}")
        else:
            phrases.append(with_article(name) + (f" {side(box)}" if count == 1 and area(box) < SMALL else ""))
    return listed(phrases)


def side(box: Box) -> str:
    return ("on the left", "in the middle", "on the right")[min(2, int((box[0] + box[2]) / 2 * 3))]


def place(box: Box, others: Sequence[Named]) -> str:
    """Such as "on the left, beside the laptop". Left and right are the picture's."""
    near = [(name, other) for name, other in others if overlap(box, other) < 0.5 and gap(box, other) <= NEAR]
    # People move, so they say little about where a thing is.
    beside = [(name, other) for name, other in near if name != "person" and shared_area(box, other) < area(box) / 2]
    if beside:
        name, other = min(beside, key=lambda named: (gap(box, named[1]), -area(named[1])))
        is_level = min(box[3], other[3]) > max(box[1], other[1])
        return f"{side(box)}, {'beside' if is_level else 'near'} the {name}"
    under = [name for name, other in near if name in SURFACES and shared_area(box, other) > 0.9 * area(box)]
    return side(box) + (f", on the {under[0]}" if under else "")


def _has_no_article(word: str) -> bool:
    return word in UNCOUNTABLE or (word.endswith("s") and not word.endswith(("ss", "bus")))
