import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engram.client.backup import archives
from engram.client.errors import Failure
from memory import BadInput, FolderUnusable
from memory.backup import archive
from memory.backup.restore import restore
from memory.errors import FolderNotEmpty
from memory.maintenance.checks import check_memory
from memory.store import data_folder
from tests.support.backups import contents, furnish, members, packed, sealed, snapshot, with_manifest, with_sql
from tests.support.memory import capture, drawing, files_holding, found, hits, note


def test_a_restored_memory_is_the_same_and_needs_no_model_to_run(make_memory, models_folder, tmp_path):
    original = furnish(make_memory("original", models_folder))
    restore([packed(original)], tmp_path / "copy", overwrite=False)
    copy = make_memory("copy", models_folder)
    assert copy.status()["pending"] == 0
    assert contents(copy) == contents(original)
    assert copy.switches.get("privacy") == "command"
    copy.catch_up()
    assert copy.status()["problems"] == []
    assert found(copy, "a red circle", type="image") == found(original, "a red circle", type="image") != []


def test_a_backup_is_of_one_moment_while_writing_and_forgetting_go_on(make_memory, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CHUNK_BYTES", 512)  # So that it pauses before the database is read.
    memory = make_memory("original")
    secret = capture(memory, drawing(), description="zebra-canary-7731")
    before = contents(memory)
    with memory.backups.pack() as chunks:
        content = next(chunks)
        memory.forget([secret.id])
        note(memory, "later")
        memory._database._writer.execute("PRAGMA wal_checkpoint(PASSIVE)")  # As SQLite does once its log has grown.
        content += b"".join(chunks)
    restore([content], tmp_path / "copy", overwrite=False)
    assert contents(make_memory("copy")) == before
    memory.catch_up()
    assert files_holding(tmp_path / "original", b"canary") == files_holding(tmp_path / "original", drawing()) == []


def test_memories_are_replaced_only_when_told_and_then_kept_aside(make_memory, backup, tmp_path):
    mine = note(make_memory("home"), "mine").id
    with pytest.raises(FolderUnusable, match="already owns"):
        restore([backup], tmp_path / "home", overwrite=True)
    make_memory.close("home")
    with pytest.raises(FolderNotEmpty, match="--merge"):
        restore([backup], tmp_path / "home", overwrite=False)
    restore([backup], tmp_path / "home", overwrite=True)
    assert mine not in found(make_memory("home"), limit=100) != []
    (aside,) = (tmp_path / "home").glob("replaced-*")
    assert found(make_memory(aside)) == [mine]


def test_a_restore_cut_short_at_any_step_leaves_the_old_memory_or_the_new(make_memory, backup, tmp_path, monkeypatch):
    rename, outcomes = data_folder.rename, []
    while "finished" not in outcomes:
        name, allowed = f"home-{len(outcomes)}", iter(range(len(outcomes)))
        capture(make_memory(name), drawing("circle", "green"), description="mine")
        make_memory.close(name)
        with monkeypatch.context() as patch:
            patch.setattr(data_folder, "rename", lambda *paths, left=allowed: (next(left), rename(*paths)))
            try:
                restore([backup], tmp_path / name, overwrite=True)
                outcomes.append("finished")
            except (StopIteration, RuntimeError):
                outcomes.append("cut")
        memory = make_memory(name)
        is_new = bool(hits(memory, "spare key"))
        assert is_new == (len(outcomes) > 1)
        assert memory.status()["problems"] == [p for p in memory.status()["problems"] if "model" in p]
        assert contents(memory)["records"]
        old = make_memory(next((tmp_path / name).glob("replaced-*"))) if is_new else memory
        assert [entry["bytes"] for entry in contents(old)["records"].values()] == [drawing("circle", "green")]
    assert len(outcomes) > 6


def test_a_lost_or_altered_file_does_not_cost_the_backup_of_the_rest(make_memory, tmp_path):
    memory = make_memory("original")
    lost, altered, sound = (capture(memory, drawing("circle", colour)) for colour in ("red", "green", "blue"))
    good = packed(memory)
    memory.file_of(lost).unlink()
    memory.file_of(altered).write_bytes(drawing("circle", "green")[::-1])
    restore([packed(memory)], tmp_path / "copy", overwrite=False)
    assert "missing or altered: 2" in " ".join(memory.status()["problems"])
    assert make_memory("copy").file_of(sound).read_bytes() == drawing("circle", "blue")
    assert memory.backups.merge([good])["files_mended"] == 2
    assert memory.file_of(altered).read_bytes() == drawing("circle", "green")


def test_a_row_that_names_a_missing_one_is_dropped(make_memory, furnished, backup, tmp_path):
    restore([with_sql(backup, "INSERT INTO links VALUES (1, 'to', 999)", tmp_path)], tmp_path / "copy", overwrite=False)
    assert contents(copy := make_memory("copy")) == contents(furnished("whole"))
    assert [check for check in check_memory(copy.settings, copy.clock) if check.level == "fault"] == []


def test_a_restore_does_not_lift_privacy_nor_stop_at_a_new_body_s_readings(make_memory, tmp_path):
    note(original := make_memory("original"), "from before")
    (new := make_memory("new")).switches.set("privacy", "touch")
    new.readings.add(20, 40, simulated=True)
    new.backups.stage([packed(original)], overwrite=False)
    new = make_memory("new")
    assert (len(found(new)), new.switches.get("privacy")) == (1, "touch")


def plain_tar():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as opened:
        opened.addfile(tarfile.TarInfo("holiday.jpg"))
    return file.getvalue()


def plain_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as opened:
        opened.writestr("metadata.db", "x" * 1000)
    return file.getvalue()


def without(content, prefix):
    return sealed({name: data for name, data in members(content).items() if not name.startswith(prefix)})


def with_other_assets(content):
    return sealed({name: b"x" if name.startswith("assets/") else data for name, data in members(content).items()})


REFUSED = {
    "empty": (lambda *_: b"", "not a backup"),
    "another tar": (lambda *_: plain_tar(), "not a backup"),
    "a zip": (lambda *_: plain_zip(), "not a backup"),
    "compressed": (lambda good, _: gzip.compress(good), "not a backup"),
    "cut": (lambda good, _: good[: len(good) // 2], "cut short"),
    "longer": (lambda good, _: good + b"\0", "checksum"),
    "a newer format": (lambda good, _: with_manifest(good, format=2), "newer"),
    "a newer schema": (lambda good, at: with_sql(good, "PRAGMA user_version = 99", at), "newer"),
    "climbing": (lambda good, _: sealed(members(good) | {"../outside": b"x"}), "no backup does"),
    "a token": (lambda good, _: sealed(members(good) | {"token": b"x"}), "no backup does"),
    "no database": (lambda good, _: without(good, "metadata"), "no database"),
    "no files": (lambda good, _: without(good, "assets"), "is missing"),
    "other files": (lambda good, _: with_other_assets(good), "is altered"),
    "no SQLite": (lambda good, _: sealed(members(good) | {"metadata.db": b"x" * 4096}), "cannot be read"),
    "a table less": (lambda good, at: with_sql(good, "DROP TABLE links", at), "not Engram's"),
    "a trigger more": (
        lambda good, at: with_sql(good, "CREATE TRIGGER t AFTER INSERT ON tags BEGIN DELETE FROM links; END", at),
        "not Engram's",
    ),
    "a path to the token": (
        lambda good, at: with_sql(good, "UPDATE assets SET path = 'token' WHERE path LIKE '%.txt'", at),
        "outside",
    ),
    "a frame elsewhere": (lambda good, at: with_sql(good, "UPDATE frames SET path = '../../x'", at), "outside"),
    "a senseless row": (lambda good, at: with_sql(good, "UPDATE records SET details = 'z}'", at), "check"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_damaged_or_foreign_archive_is_refused_before_anything_changes(make_memory, backup, tmp_path, kind):
    make, reason = REFUSED[kind]
    bad, memory = make(backup, tmp_path), make_memory("home")
    capture(memory, drawing("circle", "green"))
    before = snapshot(tmp_path / "home")
    with pytest.raises(BadInput, match=reason):
        memory.backups.merge([bad])
    with pytest.raises(BadInput, match=reason):
        memory.backups.stage([bad], overwrite=True)
    assert snapshot(tmp_path / "home") == before


SHARED_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 600), st.binary(max_size=8)), min_size=1, max_size=3)


def edited(content, edits, *, in_place=False):
    for share, removed, added in edits:
        at = int(share * (len(content) - 1))
        content = content[:at] + added + content[at + (len(added) if in_place else removed) :]
    return content


@SHARED_FOLDER
@given(edits=EDITS, in_place=st.booleans(), chunk=st.integers(300, 100_000))
def test_any_change_to_an_archive_is_noticed(backup, tmp_path, edits, in_place, chunk):
    if (bad := edited(backup, edits, in_place=in_place)) == backup:
        return
    (path := tmp_path / "bad.tar").write_bytes(bad)
    with pytest.raises(Failure):
        archives.verify(path, "it")
    with pytest.raises(BadInput):
        restore((bad[at : at + chunk] for at in range(0, len(bad), chunk)), tmp_path / "home", overwrite=False)
    assert [path.name for path in (tmp_path / "home").iterdir()] in ([], ["lock"])


@SHARED_FOLDER
@given(edits=EDITS, name=st.sampled_from([archive.MANIFEST, archive.DAMAGE_LIST, "metadata.db", "metadata.db"]))
def test_an_archive_that_was_changed_and_sealed_again_is_taken_or_refused(backup, tmp_path_factory, edits, name):
    files, scratch = members(backup), tmp_path_factory.mktemp("fuzz")
    (path := scratch / "odd.tar").write_bytes(sealed(files | {name: edited(files[name], edits, in_place=True)}))
    try:
        archives.verify(path, "it")
        restore([path.read_bytes()], scratch / "home", overwrite=False)
    except (BadInput, Failure):
        assert not (scratch / "home" / "metadata.db").exists()
    else:
        assert (scratch / "home" / "metadata.db").exists()


def test_privacy_switched_on_while_a_backup_arrives_stays_on(make_memory):
    note(original := make_memory("original"), "from before")
    archive, new = packed(original), make_memory("new")

    def arriving():
        new.switches.set("privacy", "touch")
        yield archive

    new.backups.stage(arriving(), overwrite=False)
    new = make_memory("new")
    assert (len(found(new)), new.switches.get("privacy")) == (1, "touch")
    new.switches.set("privacy", None)
    assert make_memory("new").switches.get("privacy") is None


def test_a_restore_over_an_unreadable_database_does_not_lift_privacy(make_memory, tmp_path):
    note(original := make_memory("original"), "from before")
    make_memory("new").switches.set("privacy", "command")
    make_memory.close("new")
    (tmp_path / "new/metadata.db").write_bytes(b"no database" * 1000)
    restore([packed(original)], tmp_path / "new", overwrite=True)
    assert (len(found(new := make_memory("new"))), new.switches.get("privacy")) == (1, "command")
