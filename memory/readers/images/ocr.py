"""The text in a picture, by RapidOCR, whose models are inside its wheel."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memory.readers import model_slot
from memory.readers.result import ResultBuilder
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
MIN_CONFIDENCE, SURE = 0.7, 0.9
# Whether a picture is upside down is tried on its longest lines.
TRIAL_LINES, MIN_FLIPPED_LETTERS, MIN_TURNED_SHARE = 3, 4, 0.9
# Lengths are in line heights. Print has about two letters to each.
MIN_LETTERS_PER_HEIGHT, MIN_UNREAD_LENGTH = 0.8, 3
MIN_REPORTED_LENGTH, MIN_REPORTED_SHARE = 7, 0.1
GREEK = re.compile("[\u0391-\u03c9]")
UNREAD = "some of its writing could not be read: it is unclear, or in a script other than Latin, Chinese or Japanese"
OPTIONS = {
    "Global.use_cls": False,
    "Global.log_level": "critical",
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


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float
    picture: NDArray[np.uint8]  # lying on its long side
    is_vertical: bool = False

    @property
    def length(self) -> float:
        """In its own heights."""
        return float(self.picture.shape[1] / self.picture.shape[0])

    @property
    def letters(self) -> int:
        """Those that were read with confidence. A Chinese character is as wide as two."""
        widths = (1 + (unicodedata.east_asian_width(each) == "W") for each in "".join(self.text.split()))
        return sum(widths) if self.confidence >= MIN_CONFIDENCE else 0

    @property
    def is_unread(self) -> bool:
        """The model leaves out, with confidence, the letters that it does not know. Of Greek it knows only some."""
        is_sparse = self.letters < MIN_LETTERS_PER_HEIGHT * self.length
        return self.length >= MIN_UNREAD_LENGTH and (is_sparse or len(GREEK.findall(self.text)) > self.letters / 2)


def text_in(image: Image.Image, builder: ResultBuilder) -> str:
    """Line by line from the top, whichever way the picture is turned. It is in RGB and within `bounds`."""
    if min(image.size) < MIN_SIDE:
        return ""
    engine = model_slot.model("ocr", _load)
    lines = list(_lines(engine, image))
    if angle := _angle(engine, lines):
        turned = list(_lines(engine, image.rotate(angle, expand=True)))
        lines = turned if _letters(turned) >= MIN_TURNED_SHARE * _letters(lines) else lines
    return_free_memory()
    unread = _length(line for line in lines if line.is_unread and _looks_like_writing(line))
    if unread >= max(MIN_REPORTED_LENGTH, MIN_REPORTED_SHARE * _length(lines)):
        builder.report(UNREAD)
    texts = [line.text for line in lines if line.letters and (not line.is_unread or any(map(str.isalnum, line.text)))]
    # A lone character is nearly always a misread shape, such as a leaf or a window.
    return "\n".join(texts) if any(sum(map(str.isalnum, text)) > 1 for text in texts) else ""


def _lines(engine: Any, image: Image.Image) -> Iterator[Line]:
    """By the engine's separate steps, because its own result leaves out the lines that it found and could not read."""
    step = math.ceil(image.height / math.ceil(image.height / SIDE))
    for start in range(0, image.height, step):
        top = max(0, start - STRIP_OVERLAP)
        strip = image.crop((0, top, image.width, min(image.height, start + step + STRIP_OVERLAP)))
        pixels, changes = engine.preprocess_img(engine.load_img(strip))
        found, _, read, pictures = engine.run_ocr_steps(pixels, changes)
        if read.txts:
            boxes = _boxes_in_strip(found.boxes, changes, strip)
            for box, text, confidence, picture in zip(boxes, read.txts, read.scores, pictures, strict=True):
                if start <= top + np.mean(box[:, 1]) < start + step:
                    yield Line(text, confidence, picture, np.ptp(box[:, 1]) > 1.5 * np.ptp(box[:, 0]))


def _boxes_in_strip(boxes: Any, changes: Any, strip: Image.Image) -> Any:
    from rapidocr.utils.process_img import map_boxes_to_original

    return map_boxes_to_original(boxes, changes, strip.height, strip.width)


def _angle(engine: Any, lines: list[Line]) -> int:
    """Counter-clockwise, to make the writing upright. The engine has already turned each vertical line by 90."""
    is_sideways = _length(line for line in lines if line.is_vertical) > _length(lines) / 2
    longest = sorted((line for line in lines if line.is_vertical == is_sideways), key=lambda line: -line.length)
    trial = longest[:TRIAL_LINES]
    if all(line.confidence >= SURE and not line.is_unread for line in trial):
        return 90 * is_sideways
    read = engine.recognize_txt([np.ascontiguousarray(line.picture[::-1, ::-1]) for line in trial])
    flipped = list(map(Line, read.txts, read.scores, (line.picture for line in trial)))
    is_flipped = _letters(line for line in flipped if line.confidence >= SURE) > max(
        MIN_FLIPPED_LETTERS, _letters(trial)
    )
    return 90 * is_sideways + 180 * is_flipped


def _looks_like_writing(line: Line) -> bool:
    """Strokes on a plain ground, which a fence or a row of windows that was taken for a line seldom is."""
    grey = line.picture.mean(axis=2)
    dark, middle, light = np.percentile(grey, (2, 50, 98))
    return bool(min(light - middle, middle - dark) < 0.25 * (light - dark))


def _letters(lines: Iterable[Line]) -> float:
    return sum(line.letters * line.confidence for line in lines)


def _length(lines: Iterable[Line]) -> float:
    return sum(line.length for line in lines)


def _load() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params=OPTIONS)
