import re
import shutil
import subprocess
import sys

import pytest

from memory import BadInput
from tests.support.memory import capture, drawing, found
from tests.support.small_disk import on_a_small_disk

OPEN = """
import os, sys
from memory import *
from tests.support.memory import capture, drawing, found, note
memory = Memory(MemorySettings(home=sys.argv[1], models_folder="none", storage={"min_free_mb": 0}))
"""


def stored_files(home):
    return [path for folder in ("assets", "incoming") for path in (home / folder).rglob("*") if not path.is_dir()]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_file_folders_and_database_are_synced_before_the_answer(tmp_path):
    program = OPEN + "os.write(1, b'ASKED'); capture(memory, drawing()); os.write(1, b'ANSWERED')"
    trace = tmp_path / "trace"
    strace = ["strace", "-y", "-o", trace, "-e", "trace=fsync,fdatasync,/^rename,write,pwrite64"]
    subprocess.run([*strace, sys.executable, "-c", program, tmp_path / "home"], check=True, capture_output=True)
    calls = trace.read_text().partition("ASKED")[2].partition("ANSWERED")[0]
    in_order = [
        r"sync\(\d+<\S+/incoming/\w+>",
        r"sync\(\d+<\S+/assets>",
        r"sync\(\d+<\S+/assets/\d{4}>",
        r"rename\w*\(.*?/assets/\d{4}/\d\d/",
        r"sync\(\d+<\S+/assets/\d{4}/\d\d>",
        r"pwrite64\(\d+<\S+/metadata.db-wal>",
    ]
    assert re.search(".*".join(in_order), calls, re.DOTALL)
    assert "sync(" in [line for line in calls.splitlines() if "metadata.db-wal" in line][-1]


def test_a_kill_between_placing_the_file_and_committing_leaves_nothing(tmp_path, open_memory):
    program = (
        OPEN + "import memory.store.rows as rows; rows.insert = lambda *_: os._exit(9); capture(memory, drawing())"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "home"]).returncode == 9
    assert stored_files(tmp_path / "home")
    assert found(open_memory()) == []
    assert stored_files(tmp_path / "home") == []


def test_a_refused_record_leaves_no_file(open_memory):
    memory = open_memory()
    with pytest.raises(BadInput):
        capture(memory, drawing(), timestamp="soonish")
    assert stored_files(memory.settings.home) == []


FILL_THE_DISK = """
from pathlib import Path
home = Path(sys.argv[1])
first = note(memory, "before the disk filled")
with open(home / "ballast", "wb", buffering=0) as ballast:
    ballast.write(bytes(8_000_000))
memory._assets.require_room = lambda size=0: None  # Past the floor, to meet the disk's own refusal.
for attempt in (lambda: capture(memory, drawing()), lambda: note(memory, "word " * 50_000)):
    try:
        attempt()
    except StorageFull as error:
        print(error)
assert found(memory) == found(memory, "disk") == [first.id]
assert not list((home / "incoming").iterdir()) and not list((home / "assets").rglob("*.jpg"))
(home / "ballast").unlink()
assert memory.file_of(capture(memory, drawing())).exists() and len(found(memory)) == 2
"""


def test_a_full_disk_refuses_writes_keeps_reads_and_recovers(tmp_path):
    assert on_a_small_disk(tmp_path, 4, OPEN + FILL_THE_DISK).count("The disk is full") == 2


START_WHEN_FULL = """
import sys
from pathlib import Path
from tests.support.daemon import Daemon
from tests.support.waiting import until
home = Path(sys.argv[1])
daemon = Daemon(home, "none", "--body", "none", ENGRAM_MODELS__FETCH="false", ENGRAM_STORAGE__MIN_FREE_MB="1")
try:
    (key,) = daemon.start().post("/api/memories", {"description": "the spare key"})["ids"]
    until((home / "spare-room").exists)
    daemon.stop()
    with open(home / "ballast", "wb", buffering=0) as ballast:
        ballast.write(bytes(40_000_000))
    print(len(daemon.start().search("key")), daemon.http.get("/api/backup").status_code)
    print(daemon.http.delete(f"/api/memories/{key}").status_code)
finally:
    daemon.stop()
"""


def test_on_a_disk_that_something_else_filled_it_starts_reads_backs_up_and_forgets(tmp_path):
    assert on_a_small_disk(tmp_path, 32, START_WHEN_FULL).split() == ["1", "200", "200"]


def test_a_write_that_never_ends_stops_the_pulse(open_memory, monkeypatch):
    memory = open_memory()
    monkeypatch.setattr("memory._memory.STUCK_WRITE_SECONDS", 0)
    with memory._database.write(), pytest.raises(RuntimeError, match="held the database"):
        memory.pulse()
    memory.pulse()
