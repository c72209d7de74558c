"""The names of things: DETR's classes, their everyday synonyms, and the words that OWL-ViT is prepared with."""

import re
from functools import cache

from memory.models.vocabulary import EVERYDAY, FINER, word_groups

# In the order of DETR's outputs. A dash is an output that it was not trained to give.
_OUTPUTS = """-, person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, -,
    stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, -, backpack,
    umbrella, -, -, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove,
    skateboard, surfboard, tennis racket, bottle, -, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich,
    orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, -, dining table, -, -,
    toilet, -, tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, -, book,
    clock, vase, scissors, teddy bear, hair drier, toothbrush"""
OUTPUTS = [name.strip() for name in _OUTPUTS.split(",")]
CLASSES = [name for name in OUTPUTS if name != "-"]
PERSON = "person"
SYNONYMS = {
    "person": "people, someone, somebody, anyone, anybody, visitor, human",
    "bicycle": "bike",
    "motorcycle": "motorbike",
    "airplane": "plane, aeroplane",
    "truck": "lorry",
    "cat": "kitten",
    "dog": "puppy",
    "backpack": "rucksack",
    "tie": "necktie",
    "suitcase": "luggage",
    "sports ball": "ball",
    "tennis racket": "racket, racquet",
    "bottle": "water bottle",
    "cup": "mug, coffee mug, coffee cup, teacup, tea cup, glass, drinking glass",
    "knife": "knives",
    "donut": "doughnut",
    "couch": "sofa",
    "potted plant": "plant, houseplant, pot plant",
    "dining table": "table",
    "tv": "television, monitor, computer monitor, screen",
    "mouse": "computer mouse",
    "remote": "remote control, tv remote",
    "cell phone": "phone, mobile, mobile phone, smartphone, cellphone, iphone",
    "refrigerator": "fridge",
    "teddy bear": "teddy",
    "hair drier": "hair dryer, hairdryer",
}
# What a class is called in a sentence. DETR does not tell a monitor from a television.
SPOKEN = {
    "tv": "screen",
    "cell phone": "phone",
    "dining table": "table",
    "sports ball": "ball",
    "potted plant": "plant",
}
# For things that were tried on desks: OWL-ViT's wordings, and the logit that suffices. "Keys" also fits a keyboard's.
ASKED_AS = {
    **dict.fromkeys(("key", "keys", "house keys", "car keys"), (("car keys",), -1.9)),
    **dict.fromkeys(
        ("glasses", "eyeglasses", "spectacles", "reading glasses"),
        (("glasses", "reading glasses", "spectacles", "sunglasses"), -1.6),
    ),
    "sunglasses": (("sunglasses",), -1.6),
}
_MORE_THINGS = (
    "key, car keys, house keys, sunglasses, reading glasses, spectacles, purse, earbuds, stapler, bag, shoe, boot, coat"
)
_RELATIONS = """me myself wife husband partner son daughter mum mom mother dad father brother sister grandma grandpa
    friend neighbour neighbor colleague boss boy girl kid girlfriend boyfriend"""
_CLASS_OF = {name: name for name in CLASSES} | {
    word: name for name, words in SYNONYMS.items() for word in words.split(", ")
}
_PETS = ("cat", "dog", "bird", "horse")
_ARTICLE = re.compile(r"^(?:an?|the|my|our|your|any|some)\s+")


def bare(phrase: str) -> str:
    """In lower case, without its article."""
    return _ARTICLE.sub("", " ".join(phrase.casefold().split()).strip(" ?.!"))


def as_called(name: str, kind: str) -> str:
    """A taught thing in a sentence: "your mug", but "your dog Biscuit"."""
    is_a_pets_name = class_of(kind) in _PETS and not any(class_of(word) in _PETS for word in name.split())
    return f"your {kind} {name.title()}" if is_a_pets_name else f"your {name}"


def class_of(name: str) -> str | None:
    """DETR's class for a word or its plural."""
    if name in ("glasses", "mobiles"):
        return None
    forms = (name, name.removesuffix("s"), name.removesuffix("es"))
    return next((_CLASS_OF[form] for form in forms if form in _CLASS_OF), None)


@cache
def everyday_things() -> dict[str, str]:
    """The words for things that a box can be drawn around, each with its group."""
    groups = word_groups(FINER) | word_groups(EVERYDAY)
    things = {word: group for word, group in groups.items() if group not in ("places", "kinds", "sport")}
    return dict.fromkeys([*CLASSES, *_MORE_THINGS.split(", ")], "belongings") | things


def is_everyday(name: str) -> bool:
    return bool(class_of(name)) or not everyday_things().keys().isdisjoint({name, name.removesuffix("s")})


def names_a_person(name: str) -> bool:
    last = name.rpartition(" ")[2]
    return class_of(last) == PERSON or everyday_things().get(last) == "people" or last in _RELATIONS.split()
