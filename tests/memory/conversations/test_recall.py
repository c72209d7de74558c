import threading

import pytest

from memory.models import loaded
from memory.search.searcher import Searcher
from tests.support.conversations import context, recall, turn
from tests.support.memory import capture, drawing, found, note
from tests.support.waiting import until

KEY = "The spare key is under the blue flower pot by the shed"


@pytest.fixture
def memory(open_memory, models_folder):
    return open_memory(models_folder)


def warm(memory):
    memory.catch_up()
    memory.conversations.recaller.models.text.warm()


def test_a_memory_comes_once_between_compactions_and_across_a_restart(open_memory, models_folder):
    memory = open_memory(models_folder)
    key = note(memory, KEY)
    warm(memory)
    assert key.id in recall(memory, "Do we keep a spare key near the shed?")
    assert recall(memory, "Do we keep a spare key near the shed?") == ""
    memory.catch_up()
    memory = open_memory(models_folder)
    assert recall(memory, "spare key shed") == ""
    assert key.id in recall(memory, "spare key shed", session="another")
    context(memory, source="compact", preview=True)
    assert recall(memory, "spare key shed") == ""
    context(memory, source="compact")
    assert key.id in recall(memory, "spare key shed")


def test_own_turns_come_back_only_after_compaction(memory):
    memory.conversations.take(turn("The staging database listens on port 6543", "Noted."))
    warm(memory)
    assert recall(memory, "Which port does the staging database use?", session="one") == ""
    context(memory, "one", source="compact")
    assert "6543" in recall(memory, "Which port does the staging database use?", session="one")


def test_steering_and_repeated_requests_get_nothing(memory):
    prompts = ["yes", "run the tests", "commit this and push", "Bump the dependencies", "last Tuesday"]
    for prompt in prompts:
        memory.conversations.take(turn(prompt, "Done.", session=prompt))
    note(memory, "Yes, run the tests and then commit this and push")
    warm(memory)
    assert [prompt for prompt in prompts if recall(memory, prompt)] == []


def test_at_most_three_and_the_own_project_first(memory):
    for place in ("attic", "garage", "cellar", "kitchen", "porch"):
        note(memory, f"Spare key: {place}", project="house")
    warm(memory)
    assert recall(memory, "Where is a spare key?").count("\n- ") == 3
    own = note(memory, "The spare key of the till is with the baker", project="shop")
    warm(memory)
    text = recall(memory, "Where is a spare key?", session="three")
    assert (own.id in text, text.count("\n- ")) == (True, 1)


def test_an_order_brings_back_what_another_project_settled_but_not_its_talk(memory):
    memory.conversations.take(turn("Tell me about retries", "Exponential backoff spaces out an HTTP client's retries."))
    warm(memory)
    order, blog = "Add retries with exponential backoff to the uploader", {"key": "blog", "name": "blog"}
    assert recall(memory, order, project=blog) == ""
    assert "spaces out" in recall(memory, order)
    for prompt in ("Do retries need exponential backoff?", f"{order}, as we did", f"{order}, as in shop"):
        assert "spaces out" in recall(memory, prompt, session=prompt, project=blog)
    memory.conversations.take(turn("How do the uploader's retries wait?\nChosen: Exponential backoff", "Done."))
    warm(memory)
    assert "- observation" in recall(memory, order, session="three", project=blog)


def test_a_picture_is_recalled_once_its_model_is_loaded(memory):
    picture = capture(memory, drawing("circle", "red"))
    warm(memory)
    assert recall(memory, "the picture of a red circle") == ""
    memory.conversations.recaller.models.pictures.warm()
    assert picture.id in recall(memory, "the picture of a red circle")


def test_keywords_answer_while_the_model_loads_and_the_writer_is_busy(memory, monkeypatch):
    key, ready, load = note(memory, KEY), threading.Event(), loaded.load_text_encoder
    monkeypatch.setattr(loaded, "load_text_encoder", lambda *given: ready.wait() and load(*given))
    try:
        with memory._database.write():
            assert key.id in recall(memory, "spare key shed")
    finally:
        ready.set()


def test_a_late_answer_is_dropped_and_does_not_count_as_shown(memory, monkeypatch):
    key, released, search = note(memory, KEY), threading.Event(), Searcher.search
    monkeypatch.setattr(Searcher, "search", lambda *given, **named: released.wait() and search(*given, **named))
    assert recall(memory, "spare key shed", seconds=0.05) == ""
    released.set()
    assert key.id in recall(memory, "spare key shed")


def test_an_idle_picture_model_is_freed_and_a_prompt_does_not_wait_for_it(memory):
    picture, timing = capture(memory, drawing("circle", "red")), memory.conversations.recaller.models.pictures
    warm(memory)
    assert picture.id in found(memory, "red circle")
    timing.warm()
    memory._models.free_idle_step()
    assert timing.fits(60)
    memory._models.free_idle_step()
    assert not memory._models.is_picture_query_loaded()
    assert not timing.fits(60)  # How long it takes to load is not known yet.
    until(lambda: timing.fits(60) and not timing._busy.locked())
    for _ in range(2):
        memory._models.free_idle_step()
    assert timing.fits(60)
    assert not memory._models.is_picture_query_loaded()
    assert picture.id in recall(memory, "the picture of a red circle")
