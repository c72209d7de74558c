import threading

import pytest

from memory import BadInput, Changes, Draft, NotFound
from memory.errors import Forgotten
from memory.search.query import Filters
from memory.store import keyword_tables
from memory.store.erasure import SCRUBBED_AT_ONCE, Eraser
from tests.support.memory import MovedClock, drawing, files_holding, found, note, upload
from tests.support.waiting import until


def test_what_is_forgotten_is_in_no_file_and_the_trail_holds_no_content(open_memory, models_folder):
    memory = open_memory(models_folder)
    for number in range(50):
        note(memory, f"Something else, number {number}")
    record, _ = upload(memory, drawing(), filename="zebra-canary-7731.png", description="zebra-canary", ref="zebra")
    memory.records.update(record.id, Changes(tags=["zebra"], place="zebra pen"))
    memory.catch_up()
    assert files_holding(memory.settings.home, b"zebra")
    memory.forget([record.id])
    assert files_holding(memory.settings.home, b"zebra") == files_holding(memory.settings.home, drawing()) == []
    assert [(entry["action"], entry["fields"]) for entry in memory.trail(record.id, 10)] == [
        ("forgotten", []),
        ("changed", ["tags", "place"]),
        ("stored", []),
    ]


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_forget_rewrites_only_the_keyword_table_that_held_the_words(open_memory, monkeypatch, upgraded):
    memory = open_memory()
    monkeypatch.setattr(keyword_tables, "RUN", 1000 if upgraded else 2)  # 0.1.0 put everything in the first.
    notes = [note(memory, f"Parcel zebra{letter * 5}q") for letter in "bcdfghjk"]
    monkeypatch.setattr(keyword_tables, "RUN", 2)
    memory.forget([notes.pop().id])
    rebuilt, rebuild = [], keyword_tables.rebuild
    monkeypatch.setattr(keyword_tables, "rebuild", lambda db, table: rebuilt.append(table) or rebuild(db, table))
    while notes:
        assert sorted(found(memory, "parcel")) == sorted(record.id for record in notes)
        assert "full-text" not in str(memory.status()["problems"])
        memory.forget([(gone := notes.pop()).id])
        assert files_holding(memory.settings.home, gone.description[-5:].encode()) == []
    assert len(rebuilt) == 7
    assert set(rebuilt) == set(keyword_tables.TABLES)


def test_a_burst_of_corrections_shares_one_scrub(open_memory):
    memory = open_memory(clock=MovedClock())
    record = note(memory, "A parcel")
    for number in range(SCRUBBED_AT_ONCE):
        memory.records.update(record.id, Changes(description=f"zebra {number}"))
    memory.records.update(record.id, Changes(description="A parcel"))
    assert files_holding(memory.settings.home, b"zebra")
    memory.catch_up()
    assert files_holding(memory.settings.home, b"zebra") == []


def test_an_erasure_cut_short_is_finished_at_the_next_start(open_memory, monkeypatch):
    memory = open_memory()
    record, _ = upload(memory, drawing(), description="zebra")
    with monkeypatch.context() as crash:
        crash.setattr(Eraser, "finish", lambda _: None)
        memory.forget([record.id])
    open_memory().catch_up()
    assert files_holding(memory.settings.home, b"zebra") == files_holding(memory.settings.home, drawing()) == []


def test_an_import_does_not_bring_it_back_but_the_owner_can(open_memory):
    memory = open_memory()
    turn, (picture, _) = note(memory, "A secret", ref="turn-1"), upload(memory, drawing())
    memory.forget([turn.id, picture.id])
    assert memory.records.add_for_ids([Draft(description="A secret", ref="turn-1")]) == [turn.id]
    with memory.receive() as file:
        file.write(drawing())
        with pytest.raises(Forgotten):
            memory.records.add_file(file, Draft(), automatic=True)
    assert found(memory) == []
    assert upload(memory, drawing())[0].id == picture.id


def test_nothing_is_erased_on_a_wrong_id_a_stale_count_or_no_filter(open_memory):
    memory = open_memory()
    ids = [note(memory, text, project="old").id for text in "ab"]
    with pytest.raises(NotFound):
        memory.forget([ids[0], "note_000000000000"])
    with pytest.raises(BadInput, match="2 memories match now"):
        memory.forget_matching(Filters(project="old"), 1)
    with pytest.raises(BadInput, match="filter"):
        memory.forget_matching(Filters(project=""), 2)
    assert len(found(memory)) == 2


def test_a_long_read_holds_up_the_erasure_and_not_other_writes(open_memory, monkeypatch):
    monkeypatch.setattr("memory.store.database.CHECKPOINT_MILLISECONDS", 10)
    memory = open_memory()
    forgetting = threading.Thread(target=memory.forget, args=([note(memory, "zebra").id],))
    with memory._database.read() as db:
        db.execute("SELECT * FROM records").fetchall()
        forgetting.start()
        until(lambda: not found(memory))
        note(memory, "meanwhile")
        assert forgetting.is_alive()
    forgetting.join()
    assert files_holding(memory.settings.home, b"zebra") == []
