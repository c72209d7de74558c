"""The sample files of the evaluation data, through the real worker."""

import contextlib
import json
import re

import numpy as np
import pytest
from PIL import Image

from memory.base.heavy_worker import heavy_worker
from memory.errors import Unreadable
from memory.readers import deadline_seconds, identify, seems_to_hold_text
from memory.readers.images import ocr


@pytest.fixture
def expected(data):
    lines = (data / "formats/expected.jsonl").read_text(encoding="utf-8").splitlines()
    return {data / "formats" / entry["file"]: entry for entry in map(json.loads, lines)}


def letters(text):
    return re.sub(r"\W", "", text.casefold())


def test_type_date_and_position_come_from_the_content(expected):
    for path, entry in expected.items():
        kind = identify(path, "misleading.pdf")
        date = kind.taken_at and kind.taken_at.isoformat()[:19]
        # The labels have only DateTimeOriginal, and this scan has only the time at which it was saved.
        labelled = "2009-09-26T01:11:52" if path.name == "photo.tiff" else entry.get("taken_at")
        assert (kind.type, date, kind.refusal) == (entry["type"], labelled, None), path.name
        assert (kind.lat, kind.lon) == pytest.approx((entry.get("lat"), entry.get("lon")), abs=1e-5), path.name


def test_the_phrases_are_found_and_every_picture_has_a_frame(expected, speech_model, tmp_path):
    missed = []
    with contextlib.closing(heavy_worker()) as heavy:
        for path, entry in expected.items():
            if entry.keys() & {"contains", "shows"}:
                extension = identify(path, path.name).extension
                arguments = (path, extension, tmp_path / path.name, speech_model, "contains" in entry)
                deadline = deadline_seconds(path, extension)
                reading = heavy.call("run", "memory.readers.read:read", *arguments, deadline=deadline)
                text = letters("".join(section.text for section in reading.sections))
                missed += [phrase for phrase in entry.get("contains", ()) if letters(phrase) not in text]
                assert reading.problem == (ocr.UNREAD if path.name == "screenshot-korean.png" else None), path.name
                assert bool(reading.frames) == (entry["type"] in ("image", "video")), path.name
    assert len(missed) <= 0.05 * sum(len(entry.get("contains", ())) for entry in expected.values()), missed


def test_the_eight_orientations_give_one_picture(data, reading_of):
    files = [(data / f"formats/orientation-{number}.jpg").read_bytes() for number in range(1, 9)]
    first, *others = (np.asarray(Image.open(reading_of(file, ocr=False).frames[0].path), float) for file in files)
    assert first.shape == (450, 600, 3)
    assert max(np.abs(first - other).mean() for other in others) < np.abs(first - first[:, ::-1]).mean() / 3


def test_a_locked_pdf_says_so(data, reading_of):
    with pytest.raises(Unreadable, match="locked with a password"):
        reading_of((data / "formats/password.pdf").read_bytes())


def test_music_has_no_words(data, reading_of, speech_model):
    assert reading_of((data / "formats/music.wav").read_bytes(), speech_model=speech_model).sections == []


def test_a_cut_off_file_is_read_in_part_or_explained(expected, reading_of, subtests):
    for path in expected:
        with subtests.test(path.name), contextlib.suppress(Unreadable):
            reading = reading_of(path.read_bytes()[: path.stat().st_size // 2], path.name, ocr=False)
            assert reading.sections or reading.frames or reading.problem


def test_photos_rarely_seem_to_hold_text_and_screens_do(data):
    guesses = [seems_to_hold_text(Image.open(path)) for path in (data / "photos/images").iterdir()]
    assert np.mean(guesses) < 0.05
    assert seems_to_hold_text(Image.open(data / "formats/screenshot-app.png"))
