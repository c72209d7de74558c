import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from memory import Changes
from memory.store import jobs
from memory.text import key_phrases
from memory.views.timeline import TimelineQuery
from tests.memory.readers.test_metadata import CAPTIONED
from tests.support.files import film, pdf, sign
from tests.support.memory import MovedClock, capture, drawing, files_holding, found, hits, upload
from tests.support.waiting import until

MANUAL = pdf([["The boiler manual", "Keep the boiler dry."], ["Bleed each radiator with the brass key."], ["Warranty"]])


def test_a_hit_names_its_page_and_the_document_is_described(open_memory):
    memory = open_memory()
    record, _ = upload(memory, MANUAL, filename="../../x")
    memory.catch_up()
    (hit,) = hits(memory, "radiator")
    assert (hit.record.id, hit.record.type, hit.record.filename, hit.where) == (
        record.id,
        "document",
        "../../x",
        "page 2",
    )
    assert hit.record.description.startswith("The boiler manual")
    assert (hit.record.tags[0], hit.record.generated) == ("boiler", ["description", "tags"])


def test_the_listed_encodings_are_used_and_the_record_names_the_one_chosen(open_memory):
    memory = open_memory(files={"encodings": ["ISO-8859-2"]})
    record, _ = upload(memory, "Klíč je pod rohožkou".encode("iso-8859-2"))
    memory.catch_up()
    record = memory.records.get(record.id)
    assert (record.extracted_text, record.details) == ("Klíč je pod rohožkou", {"encoding": "iso8859_2"})
    with pytest.raises(ValueError, match="'klingon' is not a known encoding"):
        open_memory(files={"encodings": ["klingon"]})


def test_what_is_supplied_wins_before_and_after_the_reading(open_memory):
    memory = open_memory()
    early, _ = upload(memory, b"Lentil soup needs onions", description="Mine", tags="own", extracted_text="said so")
    late, _ = upload(memory, MANUAL)
    memory.catch_up()
    early = memory.records.get(early.id)
    assert (early.description, early.tags, early.extracted_text, early.generated) == ("Mine", ["own"], "said so", [])
    again, duplicate = upload(memory, MANUAL, description="From the plumber", tags="house")
    assert (again.id, duplicate, again.description, again.tags) == (late.id, True, "From the plumber", ["house"])
    assert memory.records.update(late.id, Changes(description="")).generated == ["description"]


def test_a_video_is_found_at_the_time_of_its_frame_and_forgotten_whole(open_memory, models_folder):
    memory = open_memory(models_folder, models={"fetch": True})
    record, _ = upload(memory, film(("circle", "red"), ("square", "blue")), filename="clip")
    memory.catch_up()
    (circle,), (square,) = hits(memory, "a red circle"), hits(memory, "a blue square")
    assert circle.seconds < 10 <= square.seconds
    assert square.where == f"0:{square.seconds:02.0f}"
    jpeg, seconds = memory.gallery.frame(record, square.seconds)
    red, _, blue = Image.open(io.BytesIO(jpeg)).getpixel((160, 120))
    assert (seconds, blue > 200 > red) == (square.seconds, True)
    assert max(Image.open(io.BytesIO(memory.gallery.thumbnail(record))).size) <= 320
    assert files_holding(memory.settings.home / "derived", b"JFIF")
    memory.forget([record.id])
    assert files_holding(memory.settings.home / "derived", b"") == []


def test_a_guess_is_shown_and_filters_but_is_no_evidence_and_frames_still_fold(open_memory, models_folder):
    memory = open_memory(models_folder)
    frames = [capture(memory, drawing()) for _ in range(3)]
    memory.catch_up()
    frames.append(capture(memory, drawing()))
    memory.catch_up()
    last = memory.records.get(frames[-1].id)
    assert (last.generated, 3 <= len(last.tags) <= 8) == (["description", "tags"], True)
    assert len(found(memory, tags=last.tags[0])) == 4
    assert found(memory, f"{last.description} {last.tags[0]}", mode="metadata") == []
    assert [entry.fold.count for entry in memory.timeline(TimelineQuery()).entries] == [4]


def test_the_words_in_a_capture_are_read(open_memory, models_folder):
    memory = open_memory(models_folder)
    record = capture(memory, sign("Plumber comes on Thursday", "Door code 4711"))
    memory.catch_up()
    assert found(memory, "plumber", mode="metadata") == found(memory, "4711", mode="metadata") == [record.id]


def test_a_damaged_file_is_kept_whole_with_the_reason(open_memory):
    memory = open_memory()
    record, _ = upload(memory, MANUAL[:200])
    memory.catch_up()
    problem = memory.records.get(record.id).problem
    assert "damaged" in problem
    assert memory.file_of(record).read_bytes() == MANUAL[:200]
    assert any(record.id in sentence and problem in sentence for sentence in memory.status()["problems"])


@pytest.mark.parametrize(
    ("stream", "kind", "problem"),
    [("EncryptedPackage", "document", "the document is locked with a password"), ("Workbook", "file", None)],
)
def test_an_office_file_with_a_password_says_so(open_memory, stream, kind, problem):
    header = (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(30, b"\0") + b"\x09".ljust(18, b"\0") + (200).to_bytes(4, "little")
    )
    memory = open_memory()
    record, _ = upload(memory, header.ljust(201 * 512, b"\0") + stream.encode("utf-16-le"), filename="pay.xlsx")
    memory.catch_up()
    assert (record.type, memory.records.get(record.id).problem) == (kind, problem)


def test_a_hit_carries_only_the_start_of_a_long_text(open_memory):
    memory = open_memory()
    text = "Keep the boiler dry. " * 1000 + "Bleed each radiator."
    record, _ = upload(memory, b"manual", extracted_text=text)
    upload(memory, b"recipe", extracted_text="Lentil soup")
    memory.catch_up()
    (long,), (short,) = ([hit.to_json() for hit in hits(memory, word)] for word in ("radiator", "lentil"))
    assert (long["extracted_text"], long["text_truncated"]) == (text[:10_000], True)
    assert "radiator" in long["snippet"]
    assert (short["extracted_text"], short["text_truncated"]) == ("Lentil soup", False)
    assert memory.records.get(record.id).to_json()["extracted_text"] == text


@pytest.fixture
def stuck_reader(tmp_path, monkeypatch):
    """The PDF library never finishes loading in the worker."""
    (tmp_path / "pypdfium2.py").write_text(
        f"import pathlib, time\npathlib.Path({str(tmp_path / 'stuck')!r}).touch()\ntime.sleep(999)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path / "stuck"


@pytest.mark.parametrize(
    ("limit", "reason"), [({"most_seconds": 1}, "did not end within"), ({"worker_mb": 5}, "files.worker_mb")]
)
def test_a_reader_that_hangs_or_swells_is_ended_and_can_be_tried_again(open_memory, stuck_reader, limit, reason):
    memory = open_memory(files=limit, clock=MovedClock())
    record, _ = upload(memory, MANUAL)
    for _ in range(2):
        memory.catch_up()
        memory.clock.advance(5)
    assert reason in memory.records.get(record.id).problem
    stuck_reader.with_name("pypdfium2.py").unlink()
    memory = open_memory()
    upload(memory, MANUAL)
    memory.catch_up()
    assert (found(memory, "radiator"), memory.records.get(record.id).problem) == ([record.id], None)


def test_a_stop_blames_no_file_and_forgetting_ends_its_reading(open_memory, stuck_reader):
    memory = open_memory()
    record, _ = upload(memory, MANUAL)
    memory.start()
    until(stuck_reader.exists, 60)
    memory = open_memory()
    assert not any(record.id in sentence for sentence in memory.status()["problems"])
    stuck_reader.unlink()
    memory.start()
    until(stuck_reader.exists, 60)
    behind, _ = upload(memory, b"Lentil soup")
    memory.forget([record.id])
    until(lambda: found(memory, "lentil") == [behind.id], 60)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gives_one_line_and_three_to_eight_tags(text):
    line, tags = key_phrases.opening(text), key_phrases.filled(key_phrases.key_phrases(text), "a", "b", "c")
    assert len(line.splitlines()) <= 1
    assert len(line) <= key_phrases.LINE_CHARACTERS + 1
    assert 3 <= len(set(tags)) == len(tags) <= 8


def test_a_pictures_own_caption_is_searched_also_if_an_earlier_release_stored_it(open_memory):
    memory = open_memory()
    record, _ = upload(memory, CAPTIONED["iptc"])
    memory.catch_up()
    assert [(hit.record.id, hit.where) for hit in hits(memory, "weir picnic")] == [(record.id, "caption")]
    with memory._database.write() as db:
        db.execute("UPDATE records SET extracted_text = NULL")
        db.execute("DELETE FROM spots")
        jobs.enqueue(db, 1, jobs.RECHECK, jobs.Urgency.BACKLOG)
    memory.catch_up()
    assert [hit.record.extracted_text for hit in hits(memory, "weir")] == ["Zoë at the weir\npicnic, Lyon"]
