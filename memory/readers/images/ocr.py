"""The text in a picture, by RapidOCR, whose models are inside its wheel."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from memory.readers import model_slot
from workers.heap import return_free_memory

SIDE = 1600
# Finding the lines takes 250 MB a megapixel. They are then read from the larger picture.
DETECTION_SIDE = 1120
# A scrolling screenshot or a receipt is read in strips, since shrinking it to fit would blur its letters.
TALL = 2.5
STRIP_WIDTH = 1100
STRIP_OVERLAP = 120
MAX_STRIPS = 12
MIN_SIDE = 8
MIN_CONFIDENCE = 0.7
OPTIONS = {
    "Global.use_cls": False,
    "Global.log_level": "critical",
    "Global.text_score": MIN_CONFIDENCE,
    # The default enlarges a picture until its shorter side is 736 pixels, which takes gigabytes for a thin one.
    "Det.limit_type": "max",
    "Det.limit_side_len": DETECTION_SIDE,
    "Rec.rec_batch_num": 1,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
}


def bounds(size: tuple[float, float]) -> tuple[int, int]:
    """The box that a picture of this shape is shrunk into."""
    return (STRIP_WIDTH, SIDE * MAX_STRIPS) if size[1] > TALL * size[0] else (SIDE, SIDE)


def text_in(image: Image.Image) -> str:
    """Line by line from the top. The picture is in RGB and within `bounds`."""
    if min(image.size) < MIN_SIDE:
        return ""
    lines = list(_lines(model_slot.model("ocr", _load), image))
    return_free_memory()
    # A lone character is nearly always a misread shape, such as a leaf or a window.
    return "\n".join(lines) if any(sum(map(str.isalnum, line)) > 1 for line in lines) else ""


def _lines(engine: Any, image: Image.Image) -> Iterator[str]:
    step = math.ceil(image.height / math.ceil(image.height / SIDE))
    for start in range(0, image.height, step):
        top = max(0, start - STRIP_OVERLAP)
        strip = image.crop((0, top, image.width, min(image.height, start + step + STRIP_OVERLAP)))
        found = engine(strip)
        if getattr(found, "txts", None):
            for box, text in zip(found.boxes, found.txts, strict=True):
                if start <= top + np.mean(box[:, 1]) < start + step:
                    yield text


def _load() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params=OPTIONS)
