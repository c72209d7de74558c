"""The owner upgrades the Pi and not the laptop: the released data folder, backup and client meet the present daemon."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.daemon import Daemon, call
from tests.support.released import REPOSITORY
from tests.support.waiting import until
from tests.support.window import said

VERBOSE = {"PYTHONVERBOSE": "1"}


def code_roots(log):
    """The folders from which a verbose Python loaded the `engram` package's modules."""
    return {Path(root) for root in re.findall(r"code object from '?(/.*)/engram/[^\n]*\.pyc?\b", log)}


@pytest.fixture(scope="module")
def upgraded(released, tmp_path_factory, models_folder):
    """The present daemon, on a folder that the released daemon made."""
    home = tmp_path_factory.mktemp("pi") / "home"
    old = released.daemon(home, models_folder, "--body", "none", **VERBOSE)
    new = Daemon(home, models_folder, "--body", "sim", PYTHONPATH=str(REPOSITORY), **VERBOSE)
    try:
        old.start().post("/api/memories", {"description": "The stopcock is behind the washing machine", "ref": "tap"})
        old.post("/api/notes", {"project": "garden", "append": "Order the seeds"})
        old.stop()
        assert code_roots(old.log.read_text()) == {released.folder}
        old.log.unlink()
        new.start()
        assert (code_roots(new.log.read_text()), new.token) == ({REPOSITORY}, old.token)
        yield new
    finally:
        old.stop()
        new.stop()


@pytest.fixture
def window(released, upgraded, tmp_path):
    return released.window(tmp_path, upgraded)


@pytest.fixture
def laptop(released, upgraded, tmp_path):
    return released.commands(tmp_path / "laptop", upgraded)


def test_the_laptop_runs_the_released_code(released, window, laptop):
    window.environment |= VERBOSE
    assert code_roots(window.run("hook", stdin=b"{}").stderr.decode()) == {released.folder}
    assert code_roots(laptop.run("status", **VERBOSE).stderr) == {released.folder}


def test_commands_find_what_the_released_daemon_stored_and_add_to_it(upgraded, laptop):
    upgraded.settle()
    found = laptop.json("search", "where do I turn off the water?", "--mode", "semantic")["results"][0]
    assert found["ref"] == "tap"
    assert laptop.run("notes", "garden").stdout == "Order the seeds\n"
    assert laptop.run("remember", "The fuse box is in the cellar", "--tags", "house").returncode == 0
    assert [hit["description"] for hit in upgraded.search(tags="house")] == ["The fuse box is in the cellar"]
    assert "The fuse box is in the cellar" in laptop.run("search", "fuse box").stdout
    assert laptop.run("mood", "happy").returncode == 0
    assert upgraded.get("/api/body")["mood"] == "happy"


def test_hooks_capture_a_conversation_and_get_context(upgraded, window):
    upgraded.post("/api/notes", {"project": "global", "replace": "Answer in British English"})
    assert "Answer in British English" in window.hook("SessionStart", source="startup")
    window.prompt("Which queue should the shop use?")
    window.tool("Edit", file_path=str(window.cwd / "queue.py"))
    window.reply("Redis streams, because they are already deployed.")
    window.delivered()
    assert said(upgraded, window) == [
        "Which queue should the shop use?",
        "Redis streams, because they are already deployed.",
    ]
    until(lambda: upgraded.search("queue.py", session=window.session), what="the edit to be found")
    assert window.notices == []


def test_import_stores_a_transcript_once(upgraded, window):
    window.hooked = False
    window.prompt("Why is the invoice total off by a cent?")
    window.reply("Each line is rounded before the sum.")
    for _ in range(2):
        window.json("import", window.transcript, "--again")
    assert said(upgraded, window) == ["Why is the invoice total off by a cent?", "Each line is rounded before the sum."]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_bridge_carries_tools_and_uploads_a_file(upgraded, laptop, tmp_path, mode):
    (file := tmp_path / f"{mode}.txt").write_text(f"Descale the kettle monthly ({mode}).")
    async with laptop.client("stdio", mode) as client:
        assert "stopcock" in await call(client, "search", query="stopcock")
        memory_id = re.search(r"document_\w+", await call(client, "ingest", path=str(file)))[0]
    assert upgraded.http.get(f"/api/memories/{memory_id}/asset").content == file.read_bytes()


def test_it_merges_a_released_backup_and_verifies_a_new_one(upgraded, window, tmp_path):
    release = Path(__file__).with_name("0.1.0")
    records = json.loads((release / "records.json").read_text())
    (old_backup := tmp_path / "old.tar").write_bytes(gzip.decompress((release / "backup.tar.gz").read_bytes()))
    assert window.json("restore", old_backup, "--merge")["added"] == len(records)
    for record in records:
        if record["type"] not in ("summary", "observation"):  # The daemon makes these anew.
            assert upgraded.get(f"/api/memories/{record['id']}")["description"] == record["description"]

    saved = window.json("backup", tmp_path / "new.tar")
    assert (saved["memories"] > len(records), saved["harmed"]) == (True, [])
    merged = window.run("restore", tmp_path / "new.tar", "--merge")
    assert merged.stdout.startswith(b"Merged. Memories added: 0;"), merged.stderr
