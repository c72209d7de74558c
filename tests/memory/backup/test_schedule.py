import io

import pytest

from memory import StorageFull
from memory.backup.encryption import BackupKey, new_key
from memory.backup.restore import restore
from tests.support.memory import MovedClock, capture, drawing, files_holding, found, note

DAY = 86_400


def problems(memory):
    return " ".join(problem for problem in memory.status()["problems"] if "backup" in problem)


def test_it_backs_up_daily_keeps_the_last_few_and_deletes_no_other_file(make_memory, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    (foreign := stick / "engram-20200101-000000.tar").write_text("another memory's")
    clock = MovedClock()
    for day in range(5):
        memory = make_memory("home", clock=clock, backup={"folder": stick, "keep": 2})
        assert memory.status()["last_backup"] is None or memory.status()["last_backup"]["age_seconds"] == DAY
        latest = note(memory, f"day {day}")
        for _ in range(4):
            memory.backups.step()
            clock.advance(DAY / 4)
    kept = sorted(set(stick.iterdir()) - {foreign})
    assert [path.name for path in kept] == ["engram-20260314-120000.tar", "engram-20260315-120000.tar"]
    assert foreign.exists()
    assert "same disk" in problems(memory)
    restore([kept[-1].read_bytes()], tmp_path / "copy", overwrite=False)
    assert found(make_memory("copy"))[0] == latest.id


def test_the_last_backup_to_hold_a_lost_file_is_kept_and_the_loss_is_told_after_a_restart(make_memory, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    options = {"clock": MovedClock(), "backup": {"folder": stick, "keep": 1}}
    memory = make_memory("home", **options)
    lost = memory.file_of(capture(memory, drawing()))
    for _ in range(4):
        memory.backups.step()
        lost.unlink(missing_ok=True)
        memory.clock.advance(DAY)
    assert (len(list(stick.iterdir())), len(files_holding(stick, drawing()))) == (2, 1)
    memory = make_memory("home", **options)
    assert "missing or altered: 1" in problems(memory)
    memory.backups.merge([min(stick.iterdir()).read_bytes()])
    assert "missing" not in problems(memory)


def test_a_missing_device_is_reported_and_tried_again(make_memory, tmp_path):
    stick = tmp_path / "stick"
    memory = make_memory("home", clock=MovedClock(), backup={"folder": stick})
    memory.backups.step()
    assert "is its device mounted?" in problems(memory)
    assert (stick.exists(), memory.status()["last_backup"]) == (False, None)
    stick.mkdir()
    memory.clock.advance(1800)
    memory.backups.step()
    assert "failed" not in problems(memory)
    assert len(list(stick.iterdir())) == 1


def test_a_memory_that_began_again_after_damage_does_not_push_out_the_good_backups(make_memory, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    options = {"clock": MovedClock(), "backup": {"folder": stick, "keep": 1}}
    memory = make_memory("home", **options)
    note(memory, "precious")
    memory.backups.step()
    (good,) = stick.iterdir()
    make_memory.close("home")
    (tmp_path / "home" / "metadata.db").write_bytes(b"noise" * 1000)
    memory = make_memory("home", **options)
    for _ in range(3):
        memory.clock.advance(DAY)
        memory.backups.step()
    assert good.exists()
    assert len(list(stick.iterdir())) == 2


def test_with_a_key_the_timer_encrypts_and_without_the_key_file_it_writes_nothing(make_memory, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    memory = make_memory("home", clock=MovedClock(), backup={"folder": stick, "key_file": tmp_path / "key"})
    kept = note(memory, "The safe opens with marmalade")
    memory.backups.step()
    assert (list(stick.iterdir()), "key file" in problems(memory)) == ([], True)
    (tmp_path / "key").write_text(new_key())
    memory.clock.advance(DAY)
    memory.backups.step()
    (archive,) = stick.iterdir()
    assert (archive.suffixes, files_holding(stick, b"marmalade")) == ([".tar", ".age"], [])
    with archive.open("rb") as file, BackupKey(tmp_path / "key").decrypted(file, "it") as plain:
        restore([plain.read()], tmp_path / "copy", overwrite=False)
    assert found(make_memory("copy")) == [kept.id]


def test_a_failure_while_encrypting_is_raised_as_it_was(tmp_path):
    def chunks():
        yield bytes(200_000)
        raise StorageFull("No room")

    (tmp_path / "key").write_text(new_key())
    with pytest.raises(StorageFull, match="No room"):
        BackupKey(tmp_path / "key").encrypt(chunks(), io.BytesIO())
