import random
import sqlite3
from contextlib import closing

import pytest

from memory import Changes, Draft, FolderUnusable
from memory.errors import DatabaseDamaged
from tests.support.backups import contents, furnish, packed, snapshot, spoil_page_holding
from tests.support.memory import files_holding, found, hits, note

HARMS = {
    "noise": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "head": lambda path: path.write_bytes(bytes(100) + path.read_bytes()[100:]),
    "half": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "a bit in a row": lambda path: path.write_bytes(path.read_bytes().replace(b"{}", b"z}")),
    "no UTF-8": lambda path: path.write_bytes(path.read_bytes().replace(b"Repot", b"R\xffpot")),
    "emptied": lambda path: path.write_bytes(b""),
}


def notices(memory):
    return [problem for problem in memory.status()["problems"] if "database" in problem]


def many_notes(memory):
    """Each text is once in the file, as a row of `records`, since passages keep no source."""
    drafts = [Draft(description=f"note {number}", original_path=f"<mark {number}>") for number in range(600)]
    return [record.id for record in memory.records.add(drafts)]


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_database_is_set_aside_and_a_backup_brings_all_back(make_memory, furnished, tmp_path, harm):
    memory = furnished("home")
    before, backup = contents(memory), packed(memory)
    make_memory.close("home")
    HARMS[harm](path := tmp_path / "home" / "metadata.db")
    damaged = path.read_bytes()

    memory = make_memory("home")
    (aside,) = (tmp_path / "home").glob("damaged-*")
    (notice,) = notices(memory)
    assert str(aside) in notice
    assert "engram restore --merge" in notice
    since = note(memory, "stored since")
    memory.backups.merge([backup])
    assert (aside / "metadata.db").read_bytes() == damaged
    assert notices(memory) == []
    memory.forget([since.id])
    memory.catch_up()
    assert contents(memory) == before
    assert files_holding(tmp_path / "home" / "assets", b"Boiler manual")


def test_one_bad_page_costs_only_the_memories_on_it(make_memory, models_folder, tmp_path):
    memory = furnish(make_memory("home", models_folder))
    before, notes = contents(memory), many_notes(memory)
    make_memory.close("home")
    spoil_page_holding(tmp_path / "home" / "metadata.db", b"<mark 300>")

    memory = make_memory("home", models_folder)
    assert memory.switches.get("privacy") == "command"
    memory.backups.step()
    after = contents(memory)["records"]
    lost = [number for number, memory_id in enumerate(notes) if memory_id not in after]
    assert 300 in lost
    assert lost == list(range(lost[0], lost[-1] + 1))
    assert len(lost) < 60
    assert {key: after[key] for key in before["records"]} == before["records"]
    assert f"saved from it: {len(after)}." in notices(memory)[0]
    assert "spare key" in hits(memory, "how do I get into the house?", mode="semantic")[0].record.description


def zero_table(path, name):
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,)).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


@pytest.mark.parametrize("table", ["records_by_time", "trail", "spots", "meta"])
def test_mending_from_a_backup_undoes_nothing_that_came_after_it(make_memory, furnished, tmp_path, table):
    memory = furnished("home")
    key, plan = (found(memory, words, type="note")[0] for words in ("spare key", "repot"))
    memory.records.update(key, Changes(description="second"))
    backup = packed(memory)
    memory.records.update(key, Changes(description="third", tags=[]))
    memory.reminders.cancel(memory.reminders.standing()[0].id)
    memory.forget([plan, *found(memory, type="image", source="camera")])
    memory.switches.set("privacy", None)
    before = contents(memory)
    make_memory.close("home")
    zero_table(tmp_path / "home" / "metadata.db", table)

    memory = make_memory("home")
    note(stranger := make_memory("stranger"), "unrelated")
    memory.backups.merge([packed(stranger)])
    memory.forget(found(stranger))
    assert ("were saved from it" if table == "records_by_time" else "Bring back the rest") in notices(memory)[0]
    memory.backups.merge([backup])
    assert contents(memory) == before
    assert bool(memory.switches.get("privacy")) == (table == "meta")


def test_damage_that_the_start_misses_is_told_refuses_a_backup_and_asks_for_a_restart(
    make_memory, tmp_path, monkeypatch
):
    notes = many_notes(make_memory("home"))
    make_memory.close("home")
    spoil_page_holding(tmp_path / "home" / "metadata.db", b"<mark 300>")
    monkeypatch.setattr("memory.backup.salvage.EXAMINED_AT_START_BYTES", 0)
    memory = make_memory("home")
    assert memory.records.get(notes[0])
    memory.pulse()
    with pytest.raises(DatabaseDamaged, match="Restart Engram"):
        memory.records.get(notes[300])
    with pytest.raises(DatabaseDamaged):
        packed(memory)
    with pytest.raises(RuntimeError, match="damaged"):
        memory.pulse()
    assert notices(memory)

    memory = make_memory("home")
    memory.backups.step()
    memory.pulse()
    assert found(memory, "599", mode="metadata") == [notes[599]]


def test_data_from_a_newer_release_is_refused_and_not_taken_for_damage(make_memory, furnished, tmp_path):
    furnished("home")
    make_memory.close("home")
    with closing(sqlite3.connect(tmp_path / "home" / "metadata.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = snapshot(tmp_path / "home")
    with pytest.raises(FolderUnusable, match="newer Engram"):
        make_memory("home")
    assert snapshot(tmp_path / "home") == before
