"""Puts right what PDFium gets wrong in a page's text, by where each letter is drawn.

PDFium may give right-to-left words and lines backwards, and TeX draws an accent as a character of its own.
"""

import itertools
import math
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import pypdfium2 as pdfium

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
ACCENT = re.compile(f"[{re.escape(''.join(ACCENTS))}]")
# In a right-to-left line these keep their own direction: Latin words with what lies between them, and numbers.
LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[^R]*[LD])?|%?D(?:[,%]?D)*%?")
BIDI_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": ",", "ES": ",", "ET": "%"}
MAX_GAP_IN_WORD = 0.4  # of the widest letter
ALEFS = "اأإآ"


@dataclass(frozen=True)
class Letter:
    """`left` and `right` are measured along its line, which may be turned."""

    text: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlaps(self, other: "Letter") -> bool:
        return self.left < other.middle < self.right or other.left < self.middle < other.right


def text_of(layer: Any) -> str:
    text: str = layer.get_text_range()
    if RIGHT_TO_LEFT.search(text) or ACCENT.search(text):
        codes = (pdfium.raw.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars()))
        drawn = "".join(chr(code) if 0 < code < 0x110000 else "\ufffe" for code in codes)
        text = re.sub(r"[^\r\n]+", lambda line: _line(layer, line[0], line.start()), drawn)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _line(layer: Any, text: str, start: int) -> str:
    if not (RIGHT_TO_LEFT.search(text) or ACCENT.search(text)):
        return text
    angle = pdfium.raw.FPDFText_GetCharAngle(layer, start + len(text) - len(text.lstrip()))
    letters = []
    for index, character in enumerate(text, start):
        left, bottom, right, top = layer.get_charbox(index)
        ends = [x * math.cos(angle) - y * math.sin(angle) for x in (left, right) for y in (bottom, top)]
        letters.append(Letter(character, min(ends), max(ends)))
    line = _in_reading_order(letters) if RIGHT_TO_LEFT.search(text) else "".join(_with_accents(letters))
    return unicodedata.normalize("NFC", line)


def _with_accents(letters: list[Letter]) -> list[str]:
    """An accent joins the letter that it is drawn over. One that stands beside its neighbours stays as it is."""
    texts = [letter.text for letter in letters]
    for at, accent in enumerate(letters):
        if accent.text in ACCENTS:
            under = (n for n, letter in enumerate(letters) if letter.overlaps(accent))
            bases = [n for n in under if letters[n].text.isalpha() and letters[n].text not in ACCENTS]
            if bases:
                base = min(bases, key=lambda n: abs(n - at))
                texts[base], texts[at] = texts[base].replace("ı", "i") + ACCENTS[accent.text], ""
    return texts


def _in_reading_order(letters: list[Letter]) -> str:
    """Words are kept as PDFium divides them, since the spaces that it adds have no true position."""
    words = [
        list(word) for is_space, word in itertools.groupby(letters, lambda one: one.text.isspace()) if not is_space
    ]
    words.sort(key=lambda word: min(letter.middle for letter in word))
    shapes = _left_to_right(words[0])
    for left, right in itertools.pairwise(words):
        shapes += [*([] if _is_one_word(left, right) else [" "]), *_left_to_right(right)]
    classes = "".join(BIDI_CLASSES.get(unicodedata.bidirectional(shape[0]), " ") for shape in shapes)
    strong = re.sub("[^LR]", "", classes)
    is_right_to_left = strong.count("R") >= strong.count("L") or strong[0] == strong[-1] == "R"
    spans = [(0, len(shapes))] if is_right_to_left else [run.span() for run in re.finditer("R(?:[^L]*R)?", classes)]
    for start, end in spans:
        for run in LEFT_TO_RIGHT_RUN.finditer(classes, start, end):
            shapes[run.start() : run.end()] = reversed(shapes[run.start() : run.end()])
        shapes[start:end] = reversed(shapes[start:end])
    line = "".join(shapes)
    for pair in ("()", "[]") if is_right_to_left else ():  # A bracket may be named by its look, which is mirrored.
        if 0 <= line.find(pair[1]) < line.find(pair[0]) and line.rfind(pair[1]) < line.rfind(pair[0]):
            line = line.translate(str.maketrans(pair, pair[::-1])).replace(f"{pair[0]} ", f" {pair[0]}")
    return line


def _is_one_word(left: list[Letter], right: list[Letter]) -> bool:
    """PDFium may take the step back from a vowel mark for a space."""
    gap = min(letter.left for letter in right) - max(letter.right for letter in left)
    has_marks = any(unicodedata.combining(letter.text) for letter in left + right)
    return has_marks and gap < MAX_GAP_IN_WORD * max(each.right - each.left for each in left + right)


def _left_to_right(word: list[Letter]) -> list[str]:
    """The word's shapes: each a letter or a ligature, with its vowel marks."""
    marks = [letter for letter in word if unicodedata.combining(letter.text)]
    shapes = []
    bases = (letter for letter in word if not unicodedata.combining(letter.text))
    for (left, right), parts in itertools.groupby(bases, lambda letter: (letter.left, letter.right)):
        text = "".join(part.text for part in parts)
        shapes.append(Letter(text[::-1] if text[0] in ALEFS and text[1:] == "ل" else text, left, right))
    for mark in marks if shapes else ():
        at = min(range(len(shapes)), key=lambda n: abs(shapes[n].middle - mark.middle))
        shapes[at] = replace(shapes[at], text=shapes[at].text + mark.text)
    return [shape.text for shape in sorted(shapes or marks, key=lambda shape: shape.middle)]
