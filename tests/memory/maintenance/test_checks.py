import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from memory.maintenance.checks import check_memory
from memory.models.checksums import record_checksums
from tests.support.memory import MovedClock, capture, drawing, note


@pytest.fixture
def memory(open_memory):
    return open_memory(clock=MovedClock())


def found(memory, level, *, deep=False, **changes):
    checks = check_memory(memory.settings.model_copy(update=changes), memory.clock, deep=deep)
    return {each.topic: f"{each.text} -> {each.remedy}" for each in reversed(checks) if each.level == level}


def closed_copy(memory, open_memory):
    """The database's path, once the memory is closed."""
    note(memory, "word " * 5000)
    open_memory(home=memory.settings.home.with_name("other"))
    return memory.settings.home / "metadata.db"


def test_an_open_memory_is_read_up_to_its_last_write(memory):
    capture(memory, drawing())
    assert (found(memory, "fault", deep=True), "Memories: 1." in found(memory, "ok")["database"]) == ({}, True)


def test_a_closed_folder_is_left_as_it_was(memory, open_memory):
    home = closed_copy(memory, open_memory).parent
    before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    assert "database" in found(memory, "ok", deep=True)
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before


@pytest.mark.parametrize(
    "harm", [lambda data: data[: len(data) // 2], lambda data: b"x" * 9000, lambda data: data[:8192].ljust(len(data))]
)
def test_a_damaged_database(memory, open_memory, harm):
    path = closed_copy(memory, open_memory)
    path.write_bytes(harm(path.read_bytes()))
    fault = found(memory, "fault")["database"]
    assert ("is damaged" in fault, "from a backup" in fault) == (True, True)


def test_a_garbled_row_in_sound_pages(memory, open_memory):
    path = closed_copy(memory, open_memory)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE records SET happened = 1e18")
    assert "is damaged" in found(memory, "fault")["database"]


def test_a_newer_database_and_a_vanished_one(memory, open_memory):
    capture(memory, drawing())
    path = closed_copy(memory, open_memory)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 9999")
    assert "Upgrade Engram" in found(memory, "fault")["database"]
    path.unlink()
    assert "is missing, although files are stored" in found(memory, "fault")["database"]


def test_files_that_are_missing_cut_short_or_rotten(memory):
    records = [capture(memory, drawing(colour=colour)) for colour in ("red", "green", "blue", "black")]
    missing, short, rotten, _ = map(memory.file_of, records)
    missing.unlink()
    short.write_bytes(short.read_bytes()[:-1])
    rotten.write_bytes(rotten.read_bytes()[::-1])
    for deep, harmed in ((False, 2), (True, 3)):
        fault = found(memory, "fault", deep=deep)["assets"]
        assert [record.id in fault for record in records] == [index < harmed for index in range(4)]


def test_a_model_that_is_missing_intact_and_damaged(memory):
    assert "engram models" in found(memory, "warning")["models"]
    (folder := memory.settings.models_folder / "minilm").mkdir(parents=True)
    (folder / "model.onnx").write_bytes(b"weights")
    record_checksums(folder)
    assert "intact" in found(memory, "ok")["models"]
    for file in ("model.onnx", "checksums.json"):
        (folder / file).write_bytes(b"rot")
        assert f"is damaged. -> Delete {folder}" in found(memory, "fault")["models"]


@pytest.mark.parametrize(("short_by_mb", "level"), [(1000, "fault"), (-250, "warning")])
def test_a_full_disk(memory, short_by_mb, level):
    reserve = shutil.disk_usage(memory.settings.home).free // 2**20 + short_by_mb
    storage = memory.settings.storage.model_copy(update={"min_free_mb": reserve})
    assert "Free some space" in found(memory, level, storage=storage)["disk"]


def test_a_clock_that_is_behind_or_not_set(memory):
    note(memory, "now")
    memory.clock.jump(-86_400)
    assert "the clock is behind" in found(memory, "warning")["clock"]
    memory.clock.trusted = False
    assert "timedatectl set-ntp" in found(memory, "warning")["clock"]


def test_a_database_that_may_not_be_read_is_not_called_damaged(memory, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    assert ("sudo engram doctor" in found(memory, "warning")["database"], found(memory, "fault")) == (True, {})
