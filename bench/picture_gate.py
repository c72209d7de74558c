"""Which queries skip the picture model. None of them is among the examples that the gate is fitted to.

python -m bench.picture_gate [TEXT_MODEL]
"""

import sys
from contextlib import closing
from datetime import UTC, datetime

from bench import sets
from bench.common import data_folder, json_lines, report
from memory.base.heavy_worker import heavy_worker
from memory.models import TEXT_MODELS, ModelCache, load_text_encoder
from memory.models.picture_gate import PictureGate
from memory.search.matcher import may_be_about_a_picture
from memory.search.parse_query import parse_query
from tests.support.models import MODELS_FOLDER


def main(name="minilm"):
    model = TEXT_MODELS[name]
    with closing(heavy_worker()) as heavy:
        folder = (cache := ModelCache(MODELS_FOLDER, heavy)).fetch(model)
        cache.add_picture_gate(model)
    encoder, gate = load_text_encoder(model, folder), PictureGate.load(folder)
    photos, objects = data_folder("photos") / "captions.jsonl", data_folder("objects") / "objects.jsonl"
    things = sorted({thing for picture in json_lines(objects) for thing in picture["objects"]})
    queries = {
        "Wrongly: first captions": [photo["captions"][0] for photo in json_lines(photos)],
        "Wrongly: object names": things,
        'Wrongly: "Is there a ... in the room?"': [f"Is there a {thing} in the room?" for thing in things],
        "LoCoMo's questions": [asked.text for asked in sets.locomo()[1]],
        "BEAM's questions": [asked.text for asked in sets.beam()[1]],
        "Commit subjects": [commit["subject"] for commit in json_lines(data_folder("coding") / "commits.jsonl")],
    }
    for label, texts in queries.items():
        parsed = [parse_query(text, datetime.now(UTC)) for text in texts]
        skipped = sum(not may_be_about_a_picture(one, encoder.query(one.meaning), gate) for one in parsed)
        report(label, f"{skipped} of {len(texts)} skip ({skipped / len(texts):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
