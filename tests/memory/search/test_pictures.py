import io
import json

import pytest
from PIL import Image, ImageEnhance

from memory import Memory, MemorySettings
from memory.search import matcher
from memory.views.timeline import TimelineQuery
from tests.support.memory import NO_DETECTION, capture, found, hits, note

ROOM_WORDS = ("kitchen", "living room", "bathroom", "bedroom")


@pytest.fixture(scope="module")
def house(tmp_path_factory, models_folder, data):
    """Fifty rooms, a bear seen on two days, and twelve near-identical frames of a zebra."""
    photos = [json.loads(line) for line in (data / "photos" / "captions.jsonl").read_text().splitlines()]

    def showing(*words):
        return [data / "photos" / p["file"] for p in photos if any(word in " ".join(p["captions"]) for word in words)]

    memory = Memory(
        MemorySettings(home=tmp_path_factory.mktemp("house"), models_folder=models_folder, detection=NO_DETECTION)
    )
    for path in showing(*ROOM_WORDS)[:50]:
        capture(memory, path.read_bytes(), timestamp="2026-01-01")
    for day, path in enumerate(showing("grizzly", "brown bear")[:2], 2):
        capture(memory, path.read_bytes(), timestamp=f"2026-01-0{day}", ref=f"bear {day}")
    for minute in range(12):
        frame = io.BytesIO()
        ImageEnhance.Brightness(Image.open(showing("zebra")[0])).enhance(1 + minute / 200).save(
            frame, "JPEG", quality=90
        )
        capture(memory, frame.getvalue(), timestamp=f"2026-01-05T10:{minute:02}", ref=f"zebra {minute}")
    note(memory, "We decided to repaint the kitchen green", ref="decision")
    note(memory, "Bear in mind that the bins go out on Monday", ref="bins")
    memory.catch_up()
    yield memory
    memory.close()


def test_what_was_never_seen_has_no_strong_hit(house):
    assert [hit.strong for hit in hits(house, "giraffe")] == [False] * 10
    assert hits(house, "kitchen", type="image")[0].strong


def test_a_visual_question_finds_a_picture_and_a_conversational_one_the_words(house):
    assert hits(house, "did you see a bear?")[0].record.type == "image"
    assert hits(house, "what did we decide about the kitchen?")[0].record.ref == "decision"


def test_when_it_was_last_seen_is_the_latest_strong_picture(house):
    assert [hit.record.ref for hit in hits(house, "when did you last see a bear?")[:2]] == ["bear 3", "bear 2"]


@pytest.mark.parametrize("candidates", [200, 6])
def test_near_identical_frames_fold_however_many_there_are(house, monkeypatch, candidates):
    monkeypatch.setattr(matcher, "CANDIDATES", candidates)
    first, second = hits(house, "zebra", limit=2)
    assert (first.record.ref, first.fold.count, first.fold.last.minute) == ("zebra 11", 12, 11)
    assert not second.strong


def test_the_timeline_folds_one_scene_and_not_different_ones(house):
    entries = house.timeline(TimelineQuery(since="2026-01-02", until="2026-01-05")).entries
    assert [entry.fold and entry.fold.count for entry in entries] == [None, None, 12]


def test_like_finds_similar_pictures(house):
    bear, other = found(house, "a bear", type="image", limit=2)
    assert found(house, like=bear)[0] == other
