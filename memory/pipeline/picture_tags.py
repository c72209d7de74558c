"""What a picture shows, guessed by comparing its vector with the vocabulary's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory.models.detectors import Detection
from memory.models.picture import LOGIT_BIAS, LOGIT_SCALE
from memory.models.thing_names import SPOKEN
from memory.models.vocabulary import Vocabulary
from memory.text import scene_words
from memory.text.key_phrases import MAX_TAGS, MIN_TAGS
from memory.text.scene_words import listed, with_article
from memory.vectors.vector_table import Vector

# In logits. A setting fits a whole picture better than its subject does, and the subject is what people look for.
# Captions seldom call anyone "a person", so the model underrates those words most.
GROUP_BONUS = {"people": 5.0, "animals": 1.5, "transport": 1.5, "outdoors": -2.0, "kinds": -2.0, "places": -3.0}
# Furniture and activities count as settings too.
BACKDROPS = frozenset(
    {"desk", "table", "shelf", "cupboard", "drawer", "window", "curtain", "door", "stairs", "rug", "mirror", "shower"}
    | {"radiator", "fireplace", "skiing", "surfing", "swimming", "running", "hiking", "dancing", "tennis", "baseball"}
    | {"golf", "basketball", "football"}
)
BACKDROP_BONUS = -2.0
LEAD_MARGIN, TAG_MARGIN, MENTION_MARGIN = 5.0, 4.0, 2.0
NAMED_SCORE, SURE_LOGIT, SURE_LEAD = 0.95, -4.0, 1.5
BEARING_TEXT = frozenset({
    "whiteboard", "sticky note", "notebook", "book", "magazine", "newspaper", "envelope", "calendar",
    "computer monitor", "bank card", "passport", "medicine", "parcel",
})  # fmt: skip
NOT_BEARING_TEXT = frozenset({"black and white photograph", "painting", "pattern"})


@dataclass(frozen=True)
class PictureTags:
    """`scene` reads like "a mug and a laptop (office)". `bears_text` is for a screenshot, a label and their like."""

    scene: str
    tags: list[str]
    bears_text: bool


def guess(frames: Vector, vocabulary: Vocabulary, detected: Sequence[Detection] | None = None) -> PictureTags:
    """`frames` has a row for each picture: one, or a video's several.

    Once a detector has examined the picture, the scene names what it `detected`, and only guesses that are sure.
    """
    logits = LOGIT_SCALE * np.einsum("j,kj->k", frames.mean(axis=0), vocabulary.vectors)
    fit = dict(zip(vocabulary.words, logits.tolist(), strict=True))
    group = dict(zip(vocabulary.words, vocabulary.groups, strict=True))
    best = max(fit, key=fit.__getitem__)
    bonus = {word: BACKDROP_BONUS if word in BACKDROPS else GROUP_BONUS.get(group[word], 0) for word in fit}
    # A word that is part of the best label is skipped, such as "bear" in "teddy bear".
    near = [word for word in fit if fit[word] >= fit[best] - LEAD_MARGIN and word not in best.split()[1:]]
    first = max(near, key=lambda word: fit[word] + bonus[word])
    others = [word for word in sorted(fit, key=fit.__getitem__, reverse=True) if word != first][: MAX_TAGS - 1]
    tags = [first, *others[: max(MIN_TAGS - 1, sum(fit[word] >= fit[best] - TAG_MARGIN for word in others))]]

    # Words of one group that fit alike are mostly competing labels for one thing, as "mug" and "cup" are.
    mentioned = {group[first]: first}
    for word in others:
        if fit[word] >= fit[best] - MENTION_MARGIN and len(mentioned) < 3 and word not in first.split():
            mentioned.setdefault(group[word], word)
    setting = mentioned.pop("places") if "places" in mentioned and len(mentioned) > 1 else None
    scene = listed([with_article(word) for word in mentioned.values()]) + (f" ({setting})" if setting else "")
    bears_text = best in BEARING_TEXT or (group[best] == "kinds" and best not in NOT_BEARING_TEXT)
    if detected is None:
        return PictureTags(scene, tags, bears_text)

    things = [(SPOKEN.get(one.name, one.name), one.box) for one in detected if one.score >= NAMED_SCORE]
    runner_up = max(fit[word] for word in fit if word != best and group[word] == group[best])
    is_sure = fit[best] + LOGIT_BIAS >= SURE_LOGIT and fit[best] - runner_up >= SURE_LEAD
    if things:
        scene = scene_words.scene(things) + (f" ({best})" if is_sure and group[best] == "places" else "")
    else:
        scene = with_article(best if is_sure or (bears_text and group[best] == "kinds") else "picture")
    names = list(dict.fromkeys(name for name, _ in things))[: MAX_TAGS - MIN_TAGS]
    return PictureTags(scene, list(dict.fromkeys([*names, *tags]))[:MAX_TAGS], bears_text)
