"""Queries as people put them."""

import pytest

from tests.support.conversations import recall
from tests.support.memory import MovedClock, drawing, found, hits, note, upload


@pytest.fixture
def memory(open_memory, models_folder):
    return open_memory(models_folder, MovedClock())  # on Wednesday 11 March 2026


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("since yesterday", [10, 11]),
        ("since Monday", [9, 10, 11]),
        ("before Monday", [2, 8]),
        ("after Monday", [10, 11]),
        ("until Monday", [2, 8, 9]),
        ("since 8 March", [8, 9, 10, 11]),
    ],
)
def test_a_range_word_means_its_range(open_memory, words, days):
    memory = open_memory(clock=MovedClock())
    for day in (2, 8, 9, 10, 11):
        note(memory, f"Boiler pressure 1.{day} bar", timestamp=f"2026-03-{day:02}T09:00")
    assert sorted(hit.record.timestamp.day for hit in hits(memory, f"boiler pressure {words}")) == days


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("Call refreshAccessToken first", "refresh access token"),
        ("Parcel 0034 0434 1612", "003404341612"),
        ("Parcel 003404341612", "0034 0434 1612"),
        ("Reverted 3fa91c2d8e7b6a5f4c3d2e1f", "3fa91c2"),
        ("Termin bei Müller", "Mueller"),
        ("Termin bei Mueller", "Müller"),
    ],
)
def test_other_spellings_are_keyword_hits(open_memory, stored, asked):
    memory = open_memory()
    note(memory, "Something else")
    wanted = note(memory, stored)
    assert found(memory, asked, mode="metadata") == [wanted.id]


def test_a_kind_a_date_or_a_town_in_the_words_filters(memory, data):
    for path in (data / "inputs/album").iterdir():
        upload(memory, path.read_bytes(), filename=path.name)
    upload(memory, drawing(), filename="a.jpg", timestamp="2015-06-01")
    upload(memory, drawing(colour="crimson"), filename="b.jpg", timestamp="2019-06-01")
    note(memory, "Sort the photos from October"), note(memory, "The red circle logo dates from 2015")
    memory.catch_up()
    wanted = dict.fromkeys(["photos from October 2021", "photos from Paris"], "DSC_0002.jpg")
    for question, name in (wanted | {"red circle in 2015": "a.jpg"}).items():
        first = hits(memory, question)[0]
        assert (question, first.record.filename, first.strong) == (question, name, True)


def test_a_cause_of_a_feeling_is_never_a_strong_hit(memory):
    postponed, failure = note(memory, "The meeting was postponed"), note(memory, "Build failure in the tax module")
    note(memory, "I passed the salt at dinner")
    memory.catch_up()
    assert [hit.record.id for hit in hits(memory, "failure") if hit.strong] == [failure.id]
    assert postponed.id not in [hit.record.id for hit in hits(memory, "what was frustrating?") if hit.strong]
    memory.conversations.recaller.models.text.warm()
    assert recall(memory, "what felt like an accomplishment?") == ""


def test_the_snippet_is_the_sentence_that_differs(memory):
    note(memory, "The weekly status meeting had no news. " * 40 + "The ferry to the island leaves at dawn.")
    memory.catch_up()
    assert "leaves at dawn" in hits(memory, "when does the boat depart")[0].snippet
