"""Writing that is turned, runs from right to left, or is in a script that OCR does not know."""

import pytest

from memory.readers.documents.pdf_letters import Letter, _in_reading_order
from memory.readers.images import ocr
from tests.memory.readers.samples import encoded, lettered, places
from tests.support.files import pdf

CARD = "Warranty for the marigold heater\nKeep this card with the receipt"


@pytest.mark.parametrize(("angle", "format"), [(90, "PNG"), (180, "PDF"), (270, "PNG")])
def test_a_turned_scan_is_read_in_order(reading_of, angle, format):
    reading = reading_of(encoded(lettered(CARD, (620, 160)).rotate(angle, expand=True), format))
    assert (reading.sections[0].text.replace(" ", ""), reading.problem) == (CARD.replace(" ", ""), None)


def test_a_script_that_ocr_does_not_know_is_a_problem(data, reading_of):
    reading = reading_of((data / "inputs/cyrillic-screenshot.png").read_bytes())
    assert (reading.sections, reading.problem) == ([], ocr.UNREAD)


def test_a_right_to_left_pdf_is_in_reading_order(data, reading_of):
    text = "موعد الطبيب يوم الخميس في العيادة الجديدة\nהמפתח נמצא מתחת לעציץ הכחול"
    assert places(reading_of((data / "inputs/right-to-left.pdf").read_bytes())) == [("page 1", text)]


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (["Peace", "is", "םכילע", "םולש", "in", "Hebrew"], "Peace is שלום עליכם in Hebrew"),
        (["(3", "המוק)", "רדחב"], "בחדר (קומה 3)"),
        (["רדחב", "New", "York", "דיל", "12:30", "השיגפה"], "הפגישה 12:30 ליד New York בחדר"),
    ],
)
def test_numbers_and_latin_words_keep_their_direction(drawn, text):
    assert _in_reading_order([Letter(each, at, at + 1) for at, each in enumerate(" ".join(drawn))]) == text


def test_an_accent_joins_only_the_letter_that_it_is_drawn_over(reading_of):
    # In Helvetica's own encoding these are a diaeresis, an acute accent, a dotless i and a backtick.
    line = r"Pr) Tj [(\310) 444 (ufung Mart) 27 (\302) 306 (\365n, \301ls\301 x^2)] TJ ("
    assert places(reading_of(pdf([[line]]))) == [("page 1", "Prüfung Martín, `ls` x^2")]
