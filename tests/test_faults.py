"""A short fault run, and that each of its checks can fail. `python -m bench.faults` is the long one."""

import contextlib
import copy
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from bench import audit, faults
from bench.writers import MARK, Write, record

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it adopts orphans with prctl")


@pytest.fixture(scope="module")
def run(tmp_path_factory, models_folder):
    run = faults.Run(tmp_path_factory.mktemp("faults"), 1, models_folder)
    for moment in ("recovering", "serving", "serving", "recovering", "starting", "serving"):
        run.kill_once(moment)
    run.daemon.start()
    writer = run.writers[0]
    for kind in ("batch", "batch", "batch", "document", "forget"):  # However little the short lives achieved.
        writer.write(run.daemon.http, writer.make(kind))
    run.daemon.kill()
    run.finish()
    return run


@pytest.fixture
def home(run, tmp_path):
    return shutil.copytree(run.home, tmp_path / "home")


def change(home, script):
    with contextlib.closing(sqlite3.connect(home / "metadata.db")) as db:
        db.executescript(script)


def kinds(found):
    return {fault.partition(":")[0] for fault in found}


def test_kills_at_any_moment_lose_nothing(run):
    assert run.faults == {}
    assert run.writes.total()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("DELETE FROM records WHERE type = 'note'", {"lost"}),
        ("DELETE FROM tags", {"lost", "never written, or back again"}),
        ("UPDATE records SET id = id || 'x' WHERE type = 'note'", {"under another id"}),
        (
            """CREATE TEMP TABLE twin AS SELECT * FROM records WHERE type = 'note';
               UPDATE twin SET seq = -seq, digits = 'x' || digits, ref = NULL; INSERT INTO records SELECT * FROM twin;
               INSERT INTO tags SELECT -record, position, tag, folded, guessed FROM tags""",
            {"doubled"},
        ),
    ],
)
def test_a_changed_database_is_noticed(run, home, script, expected):
    change(home, script)
    assert kinds(audit.acknowledged(audit.Contents(home), run.writers)) >= expected


def test_half_of_a_cut_write_is_noticed(run, home):
    writer = copy.deepcopy(run.writers[0])
    stored = next(fact for fact in writer.facts if fact[0] == "record")
    writer.facts.remove(stored)
    writer.in_flight = Write("batch", None, {stored, record("note", "its missing twin")})
    assert kinds(audit.cut_writes(audit.Contents(home), [writer], Counter())) == {"half written"}


def test_files_that_are_cut_missing_stray_or_telling_are_noticed(run, home):
    asset = next(home.glob("assets/*/*/*"))
    asset.write_bytes(asset.read_bytes()[:-1])
    assert kinds(audit.files(home, set())) == {"half written"}
    asset.rename(home / "incoming" / "leftover")
    assert kinds(audit.files(home, set())) == {"lost"}
    assert list(audit.strays(home, run.temporary)) == ["stray: incoming/leftover"]
    asset.write_text(min(run.writers[0].forgotten))
    assert kinds(audit.traces(home, run.writers)) == {"not erased"}


def test_a_damaged_page_is_noticed(home):
    with (home / "metadata.db").open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    assert kinds(audit.integrity(home)) == {"damaged"}


def test_what_search_cannot_find_is_noticed(home, make_daemon):
    text, memory_id = next((text, key) for text, key in audit.Contents(home).ids.items() if key.startswith("note"))
    own = f"(SELECT id FROM passages WHERE text LIKE '%{MARK.search(text)[0]}%')"
    change(home, f"DELETE FROM passage_terms WHERE rowid IN {own}; DELETE FROM vectors WHERE passage IN {own}")
    daemon = make_daemon("--body", "none", home=home).start()
    assert kinds(audit.unfound(daemon, {text: memory_id})) == {"not found by keyword", "not found by meaning"}


def test_a_process_that_outlives_its_parent_is_noticed():
    earlier = set(psutil.Process().children(recursive=True))
    with faults.adopting_orphans():
        subprocess.run(["sh", "-c", "sleep 300 &"], check=True)
        assert kinds(faults.survivors(earlier, seconds=0.1)) == {"left behind"}
    assert set(psutil.Process().children(recursive=True)) <= earlier
