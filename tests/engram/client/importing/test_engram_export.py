import json
import shutil

import pytest

from engram.client.files.export import export
from engram.client.http import DaemonClient
from tests.support.conversations import tool, turn
from tests.support.waiting import until

KEPT = ("id", "type", "source", "timestamp", "stored_at", "project", "session", "speaker", "ref", "pinned", "kind")
KEPT += ("done", "simulated", "superseded_by", "filename", "sha256", "lat", "date_from", "links", "sources")
KEY = "gh" + "p_" + "numbat56" * 5


def exported(daemon, folder):
    export(DaemonClient(daemon.url, daemon.token), folder, lambda _: None)
    return {record["id"]: record for record in map(json.loads, (folder / "index.jsonl").read_text().splitlines())}


def rewrite(folder, lines):
    (folder / "index.jsonl").write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture(scope="module")
def first(daemon, tmp_path_factory):
    """The export of a memory with something of every sort, and its records."""
    (old,) = daemon.post("/api/memories", {"description": "Use tabs", "kind": "rule", "pinned": True})["ids"]
    daemon.post("/api/memories", {"description": f"Use spaces, and {KEY}", "replaces": [old], "tags": ["style"]})
    daemon.post("/api/memories", {"description": "Buy seed", "kind": "task", "done": True, "ref": "seed"})
    daemon.post("/api/look", {"note": "The desk"})
    daemon.http.post("/api/files", params={"filename": "log 2019-03-04.jsonl"}, content=b'{"sessionId": "quince"}')
    commit = tool("Bash", "git commit -m 'Add the queue'", "[main 1a2b3c4] Add the queue\n 1 file changed")
    where = {"session": "one", "project": {"key": "example.org/shop", "name": "shop"}}
    daemon.post("/api/conversations/events", {"events": turn("Add a marmalade queue", commit, "Done.", **where)})
    until(lambda: daemon.search(type="summary") and daemon.search(type="observation"))
    daemon.settle()
    folder = tmp_path_factory.mktemp("export")
    return folder, exported(daemon, folder)


def test_an_export_adds_nothing_to_its_own_memory_and_moves_whole_to_another(
    daemon, first, run_import, make_daemon, monkeypatch, tmp_path
):
    folder, before = first
    done = run_import(folder)
    assert [done[name] for name in ("sources", "stored", "files", "known")] == [["engram"], 0, 0, len(before)]

    other = make_daemon("--body", "none").start()
    monkeypatch.setenv("ENGRAM_URL", other.url)
    monkeypatch.setenv("ENGRAM_TOKEN", other.token)
    dry = run_import(folder, "--dry-run")
    assert (dry["stored"], dry["files"], other.search()) == (len(before) - 2, 2, [])
    # Backwards, so that a summary comes before what it was made from.
    rewrite(shutil.copytree(folder, tmp_path / "copy"), map(json.dumps, reversed(before.values())))
    done = run_import(shutil.make_archive(tmp_path / "export", "zip", tmp_path, "copy"))
    assert (done["stored"], done["files"], done["problems"]) == (len(before) - 2, 2, [])
    until(lambda: other.search("quince", mode="metadata"), what="the file to be read")
    after = exported(other, tmp_path / "again")
    for memory_id, record in before.items():
        assert {name: after[memory_id].get(name) for name in KEPT} == {name: record.get(name) for name in KEPT}
        assert record["generated"] or after[memory_id]["description"] == record["description"]

    named = [one["id"] for one in before.values() if one["speaker"] == "user" or one["asset_path"] or one["kind"]]
    other.post("/api/forget", {"ids": named})
    assert other.search("marmalade", mode="metadata") == []
    for records in (before.values(), [{k: v for k, v in one.items() if k != "sources"} for one in before.values()]):
        rewrite(tmp_path / "copy", map(json.dumps, records))  # the second as 0.1.0 wrote it
        done = run_import(tmp_path / "copy")
        assert (done["files"], done["forgotten"]) == (0, len(named))
        assert other.search("marmalade", mode="metadata") == []


def test_a_released_digest_does_not_bring_back_the_note_that_it_quotes(daemon, first, run_import, tmp_path):
    (forgotten,) = daemon.post("/api/memories", {"description": "The safe opens with 4711"})["ids"]
    daemon.post("/api/forget", {"ids": [forgotten]})
    note = next(one for one in first[1].values() if one["type"] == "note")
    digest = {name: value for name, value in note.items() if name != "sources"} | {
        "id": "summary_000000000009",
        "type": "summary",
        "kind": None,
        "description": "Notes: The safe opens with 4711",
        "details": {"day": "2026-03-11"},
        "links": [{"relation": "summarises", "to_id": forgotten}],
    }
    rewrite(tmp_path, [json.dumps(digest)])
    done = run_import(tmp_path / "index.jsonl")
    assert (done["stored"], done["orphaned"]) == (0, 1)


def test_damage_is_named_and_the_rest_comes(daemon, first, run_import, tmp_path):
    folder, before = first
    copy = shutil.copytree(folder, tmp_path / "copy")
    note = next(one for one in before.values() if one["type"] == "note")
    look = next(one for one in before.values() if one["type"] == "image")
    records = [
        note | {"id": "note_000000000001", "links": []},
        note | {"id": "note_000000000002", "details": {"work": 3}},
        look | {"id": "image_000000000003", "sha256": "0" * 64},
        look | {"id": "image_000000000004", "asset_path": "../../outside.jpg"},
    ]
    rewrite(copy, [*(json.dumps(record, sort_keys=True) for record in records), '{"id": "cut'])
    done = run_import(copy)
    assert [done[name] for name in ("stored", "files", "absent", "damaged")] == [1, 0, 1, 1]
    assert [len(done["problems"]), "has changed" in done["problems"][-1]] == [3, True]
