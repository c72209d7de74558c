from memory import Draft
from memory.models.text import MeanPooledEncoder
from tests.support.memory import MovedClock, capture, drawing, found, note


def test_without_models_keywords_work_and_jobs_catch_up_later(open_memory, models_folder):
    memory = open_memory()
    record, picture = note(memory, "The kitten sleeps on the couch"), capture(memory, drawing())
    memory.catch_up()
    status = memory.status()
    assert (status["pending"], status["failed"]) == (2, 0)
    assert [("MiniLM" in problem, "SigLIP" in problem) for problem in status["problems"]] == [
        (True, False),
        (False, True),
    ]
    assert found(memory, "kitten") == [record.id]
    assert found(memory, "cat napping") == []

    memory = open_memory(models_folder)
    memory.catch_up()
    assert memory.status()["problems"] == []
    assert memory.records.get(record.id).embedded
    assert found(memory, "cat napping")[0] == record.id
    assert found(memory, "a red circle")[0] == picture.id


def test_one_failing_record_backs_off_is_reported_and_blocks_nothing(open_memory, models_folder, monkeypatch):
    attempts = []
    embed = MeanPooledEncoder.passage

    def choke(encoder, text):
        if text == "note 37":
            attempts.append(clock.uptime())
            raise RuntimeError("choked")
        return embed(encoder, text)

    monkeypatch.setattr(MeanPooledEncoder, "passage", choke)
    clock = MovedClock()
    memory = open_memory(models_folder, clock)
    records = memory.records.add([Draft(description=f"note {number}") for number in range(100)])
    for _ in range(100):
        memory.catch_up()
        clock.advance(1)
    assert [moment - attempts[0] for moment in attempts] == [0, 2, 12, 72]
    assert [record.id for record in records if not memory.records.get(record.id).embedded] == [records[37].id]
    status = memory.status()
    assert (status["pending"], status["failed"]) == (0, 1)
    assert status["problems"] == [f"{records[37].id} is stored but not fully searchable: choked."]
    assert found(memory, "37", mode="metadata") == [records[37].id]


def test_a_cut_off_picture_is_kept_and_reported_at_once(open_memory, models_folder):
    memory = open_memory(models_folder)
    record = capture(memory, drawing()[:900])
    memory.catch_up()
    assert memory.status()["failed"] == 1
    assert "damaged or cut off" in memory.status()["problems"][0]
    assert memory.file_of(record).read_bytes() == drawing()[:900]


def test_a_fresh_note_goes_before_an_import_on_either_side_of_it(open_memory, models_folder, monkeypatch):
    order = []
    embed = MeanPooledEncoder.passage
    monkeypatch.setattr(MeanPooledEncoder, "passage", lambda encoder, text: order.append(text) or embed(encoder, text))
    memory = open_memory(models_folder)
    memory.records.add([Draft(description=f"earlier {number}") for number in range(20)])
    note(memory, "fresh")
    memory.records.add([Draft(description=f"later {number}") for number in range(20)])
    memory.catch_up()
    assert (order[0], len(order)) == ("fresh", 41)


def test_a_search_waits_for_the_note_just_stored(open_memory, models_folder):
    memory = open_memory(models_folder)
    memory.start()
    record = note(memory, "The kitten sleeps on the couch")
    assert found(memory, "cat napping") == [record.id]
