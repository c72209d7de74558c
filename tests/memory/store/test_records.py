import hashlib
import re
import sqlite3
from contextlib import closing

import pytest

from memory import BadInput, Changes, Draft, FolderUnusable, Memory
from tests.support.memory import capture, drawing, found, note, upload


@pytest.fixture
def memory(open_memory):
    return open_memory(timezone="Asia/Tokyo")


def test_a_record_comes_back_whole_after_a_restart(memory, open_memory):
    fields = {
        "type": "message", "source": "session", "source_detail": "a prompt", "extracted_text": "more", "project": "p",
        "session": "s", "speaker": "user", "lat": 0.0, "lon": -180.0, "place": "Desk", "ref": "r", "pinned": True,
        "timestamp": "2024-02-29T23:30:00-05:00", "tags": ["One", "two"], "filename": "f", "original_path": "/o",
    }  # fmt: skip
    stored = note(memory, "Hello", **fields)
    again = open_memory(timezone="Asia/Tokyo").records.get(stored.id).to_json()
    assert again == stored.to_json()
    assert fields.items() <= again.items()
    assert again["local_time"] == "Fri 2024-03-01 13:30"


def test_a_time_without_an_offset_is_the_owners(memory):
    assert note(memory, "x", timestamp="2026-01-02T03:04").timestamp.isoformat() == "2026-01-02T03:04:00+09:00"


def test_aliases_and_tags_are_tidied(memory):
    record = note(memory, "x", type="other", source="ai_generated", tags="Mug, mug ,,Desk")
    assert (record.type, record.source, record.tags) == ("file", "generated", ["Mug", "Desk"])


def test_the_same_ref_adds_nothing(memory):
    first = note(memory, "first", ref="turn-1")
    assert note(memory, "second", ref="turn-1") == first
    assert first.id == "note_" + hashlib.sha256(b"turn-1").hexdigest()[:12]
    assert memory.status()["counts"] == {"note": 1}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"asset_path": "../../x"}, "asset_path can be set only by the daemon"),
        ({"simulated": False}, "simulated"),
        ({"id": None}, "id"),
        ({"descripton": "x"}, "did you mean description"),
        ({"type": "dream"}, "type"),
        ({"lat": 91, "lon": 0}, "lat"),
        ({"lat": float("nan"), "lon": 0}, "lat"),
        ({"lat": 1}, "lat and lon"),
        ({"timestamp": "soonish"}, "timestamp: 'soonish'"),
        ({"timestamp": "0001-01-01"}, "timestamp"),
        ({"description": " "}, "description"),
        ({"description": "\ud800"}, "description"),
        ({"tags": [1]}, "tags"),
    ],
)
def test_a_bad_field_is_refused_by_name(memory, fields, named):
    with pytest.raises(BadInput, match=re.escape(named)):
        memory.records.add([Draft.parse({"description": "x"} | fields)])


def test_a_batch_is_stored_whole_or_not_at_all(memory):
    with pytest.raises(BadInput, match="record 2: timestamp"):
        memory.records.add([Draft(description="good"), Draft(description="bad", timestamp="soonish")])
    assert found(memory) == []


def test_a_file_is_named_by_its_bytes_and_found_without_its_stem(memory):
    picture = drawing(file_format="PNG")
    record, duplicate = upload(memory, picture, filename="../../Café Zürich (final) copy of a copy.JPG")
    digits = hashlib.sha256(picture).hexdigest()[:12]
    assert (record.id, duplicate) == (f"image_{digits}_cafe-zurich-final-copy-o", False)
    assert re.fullmatch(r"assets/\d{4}/\d\d/[0-9a-f]{64}\.png", record.asset_path)
    assert memory.file_of(memory.records.get(f"image_{digits}")).read_bytes() == picture


def test_the_same_file_again_gains_tags_and_description(memory):
    first, _ = upload(memory, drawing(), filename="a.jpg", tags="one")
    again, duplicate = upload(memory, drawing(), filename="b.jpg", tags="ONE,two", description="A red disc")
    assert (again.id, duplicate, again.tags, again.description) == (first.id, True, ["one", "two"], "A red disc")


def test_identical_captures_are_two_memories_and_one_file_that_outlives_either(memory):
    first, second = capture(memory, drawing()), capture(memory, drawing())
    path = memory.file_of(first)
    assert first.id != second.id
    assert first.asset_path == second.asset_path
    memory.forget([first.id])
    assert memory.file_of(second).read_bytes() == drawing()
    memory.forget([second.id])
    assert not path.exists()


def test_an_update_changes_what_is_found_and_only_what_was_named(memory):
    record = note(memory, "The key is in the drawer", tags="keys", project="home")
    changed = memory.records.update(record.id, Changes.parse({"description": "It hangs by the door", "project": None}))
    assert (changed.tags, changed.project, changed.timestamp) == (["keys"], None, record.timestamp)
    assert found(memory, "drawer") == []
    assert found(memory, "door") == [record.id]


@pytest.mark.parametrize("fields", [{"asset_path": "token"}, {"type": "image"}, {"lat": 3}, {"description": ""}])
def test_a_bad_update_changes_nothing(memory, fields):
    record = note(memory, "x")
    with pytest.raises(BadInput, match=next(iter(fields))):
        memory.records.update(record.id, Changes.parse(fields))
    assert memory.records.get(record.id) == record


def test_a_folder_has_one_owner(memory):
    with pytest.raises(FolderUnusable, match="already owns"):
        Memory(memory.settings)


def test_data_from_a_newer_release_is_refused_unchanged(tmp_path, open_memory):
    (tmp_path / "home").mkdir()
    path = tmp_path / "home" / "metadata.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 9999")
    before = path.read_bytes()
    with pytest.raises(FolderUnusable, match="newer Engram"):
        open_memory()
    assert path.read_bytes() == before
