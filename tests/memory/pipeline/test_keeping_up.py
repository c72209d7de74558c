"""What gives way on a machine that is too slow for its work."""

import threading

from memory import Draft, Query
from memory.api import RecallRequest
from memory.conversations.context import recall
from memory.models import PictureEncoder
from memory.pipeline import describe, keeping_up
from memory.store import jobs
from memory.store.passage_table import PICTURE
from memory.store.records import SensorContext
from tests.support.memory import MovedClock, capture, drawing, note, upload


def glance(memory):
    draft, context = Draft(type="image", source="camera"), SensorContext(details={"glance": True})
    return memory.records.add_capture(drawing(), draft, context)


def test_a_file_gets_its_turn_though_fresh_pictures_never_end(open_memory, monkeypatch):
    memory = open_memory(clock=MovedClock())
    letter, _ = upload(memory, b"The boiler was serviced in March.", filename="letter.txt")
    monkeypatch.setattr(memory._detector, "step", lambda *_: memory.clock.advance(keeping_up.TURN_SECONDS / 2) or 0)
    texts = []
    for _ in range(3):
        memory._heavy_work.step()
        texts.append(memory.records.get(letter.id).extracted_text)
    assert texts == [None, None, "The boiler was serviced in March."]


def test_a_look_goes_before_the_frames_that_were_taken_after_it(open_memory):
    memory = open_memory()
    look, *frames = capture(memory, drawing("square")), glance(memory), glance(memory)
    order = []
    with memory._database.write() as db:
        while due := jobs.next_jobs(db, [PICTURE], 0, 1):
            order.append(db.execute("SELECT id FROM records WHERE seq = ?", (due[0].record,)).fetchone()[0])
            jobs.finish(db, due[0])
    assert order == [look.id, frames[1].id, frames[0].id]


def test_frames_are_skipped_while_too_many_wait_and_the_status_says_so(live, models_folder, monkeypatch):
    monkeypatch.setattr(keeping_up, "MAX_UNINDEXED_GLANCES", 2)
    life = live(memory={"models_folder": models_folder}, watch={"enabled": True, "keep": "all"})
    monkeypatch.setattr(life.memory._tasks, "started", True)

    def pictures_after_watching():
        for _ in range(3):
            life.creature.camera_log.step()
            life.clock.advance(30)
        return life.memory.status()["counts"]["image"]

    assert pictures_after_watching() == 2
    assert "so frames are skipped" in life.memory.status()["notices"][0]
    life.memory.catch_up()
    assert life.memory.status()["notices"] == []
    assert pictures_after_watching() == 4


def test_no_frame_is_skipped_for_a_model_that_is_missing(open_memory, monkeypatch):
    monkeypatch.setattr(keeping_up, "MAX_UNINDEXED_GLANCES", 1)
    memory = open_memory()
    memory.start()
    glance(memory)
    assert not memory.is_behind_the_camera()


def test_only_the_newest_frames_wait_to_be_read_and_every_look(open_memory, models_folder, monkeypatch):
    monkeypatch.setattr(keeping_up, "MAX_UNREAD_GLANCES", 1)
    monkeypatch.setattr(describe.readers, "seems_to_hold_text", lambda _: True)
    memory, taken = open_memory(models_folder), []
    for take in (glance, lambda memory: capture(memory, drawing("square")), glance):
        taken.append(take(memory).id)
        while memory._embed_step() == 0:
            pass
    with memory._database.read() as db:
        waiting = db.execute("SELECT records.id FROM jobs JOIN records ON seq = record WHERE kind = ?", (jobs.OCR,))
        assert {memory_id for (memory_id,) in waiting} == set(taken[1:])
    assert "the text in older frames is not read" in memory.status()["notices"][0]


def test_a_search_goes_on_without_a_model_that_is_late_and_says_so(open_memory, models_folder, monkeypatch):
    memory, loaded = open_memory(models_folder), threading.Event()
    picture, written = capture(memory, drawing()), note(memory, "The red circle is the logo")
    memory.catch_up()
    query, real = Query(query="a photo of a red circle"), PictureEncoder.query
    monkeypatch.setattr(PictureEncoder, "query", lambda *given: loaded.wait() and real(*given))
    late = memory.search(query, seconds=0.2)
    loaded.set()
    assert written.id in [hit.record.id for hit in late.hits]
    assert "The picture model was not ready in time" in late.notes[-1]
    again = memory.search(query, seconds=60)
    assert (picture.id in [hit.record.id for hit in again.hits], again.notes) == (True, [])


def test_the_status_says_when_prompts_are_often_answered_too_late(open_memory, monkeypatch):
    def too_late(_, search):
        search()
        raise TimeoutError

    memory = open_memory()
    monkeypatch.setattr(recall, "call_within", too_late)
    cue = {"session": "one", "project": {"key": "shop", "name": "shop"}, "prompt": "Which port does staging use?"}
    for _ in range(recall.OFTEN_LATE):
        assert memory.status()["notices"] == []
        memory.conversations.recall(RecallRequest.parse(cue))
    assert "5 of the last 5 prompts got no memories" in memory.status()["notices"][0]
