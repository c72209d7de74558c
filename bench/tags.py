"""How often the first generated tag of a photograph names something that is in it.

    python -m bench.tags [FOLDER]

A tag is right if it is one of the picture's COCO classes, or a word that `CLASSES` maps to one. Any other is wrong,
even a true one such as "kitchen".
"""

import sys

from bench.common import data_folder, fresh_daemon, json_lines, report, upload, wait_for_the_queue

CLASSES = {
    "person": "man, woman, child, baby, group of people, face, hand, crowd, selfie, portrait",
    "bird": "chicken, duck",
    "tv": "television, computer monitor",
    "mouse": "computer mouse",
    "cell phone": "phone",
    "remote": "remote control, game controller",
    "chair": "office chair, armchair",
    "couch": "sofa",
    "dining table": "table",
    "potted plant": "houseplant",
    "tie": "suit and tie",
    "cup": "mug, drinking glass",
    "fork": "cutlery",
    "knife": "cutlery",
    "spoon": "cutlery",
    "oven": "stove",
    "refrigerator": "fridge",
    "sandwich": "burger",
    "hot dog": "sausage",
    "donut": "doughnut, pastry",
    "hair drier": "hair dryer",
    "broccoli": "vegetables",
    "carrot": "vegetables",
    "apple": "fruit",
    "banana": "fruit",
    "orange": "fruit",
    "truck": "van",
    "train": "tram",
    "motorcycle": "scooter",
    "stop sign": "street sign",
    "sports ball": "ball, football",
    "tennis racket": "tennis",
    "baseball bat": "baseball",
    "baseball glove": "baseball",
    "skis": "skiing",
    "surfboard": "surfing",
}


def is_right(tag, picture):
    return any(tag == name or tag in CLASSES.get(name, "").split(", ") for name in picture["objects"])


def main(kept=None):
    folder = data_folder("objects")
    pictures = json_lines(folder / "objects.jsonl")
    with fresh_daemon("--body", "none", folder=kept) as daemon:
        # With text supplied, no time goes into OCR.
        ids = [upload(daemon, folder / picture["file"], text="-") for picture in pictures]
        wait_for_the_queue(daemon)
        firsts = [daemon.get(f"/api/memories/{key}")["tags"][0] for key in ids]
    right = [is_right(tag, picture) for tag, picture in zip(firsts, pictures, strict=True)]
    for label, part in (("all", right), ("even pictures", right[::2]), ("odd pictures", right[1::2])):
        report(f"first tag right, {label}", f"{sum(part) / len(part):.1%} of {len(part)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
