"""claude-mem, MemPalace and Claude Code's auto-memory. The fixtures were written by those programs' own packages."""

import json
import os
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from engram.client.capture.privacy import PrivacyRules
from engram.client.importing import suggestions
from tests.support.conversations import turn

FIXTURES = Path(__file__).with_name("fixtures")
TIDES = "11111111-1111-4111-8111-111111111111"
QUESTION = "Why are the high tides an hour off in summer?"


def database(path, fixture, **replaced):
    """Left open, with all its rows still in the write-ahead log, as while its program runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    script = (FIXTURES / f"{fixture}.sql").read_text(encoding="utf-8")
    for old, new in replaced.items():
        script = script.replace(old, new)
    db = sqlite3.connect(path)
    db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; BEGIN; {script} COMMIT;")
    return closing(db)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def texts(daemon, **filters):
    return [hit["description"] for hit in daemon.search(limit=100, **filters)[::-1]]


@pytest.fixture
def claude_mem(tmp_path):
    """A closed database whose first conversation and project are the test's own."""
    session, path = str(uuid.uuid4()), tmp_path / "renamed.sqlite"
    with database(path, "claude-mem", **{TIDES: session, "tide-table": session[:8]}) as db:
        for table in ("observations", "session_summaries", "user_prompts"):
            db.execute(f"DELETE FROM {table} WHERE id > 2")
        db.commit()
    return path, {"session": session, "project": {"key": f"example.org/{session}", "name": session[:8]}}


def test_a_running_claude_mem_is_read_whole_and_left_untouched(daemon, run_import, tmp_path):
    (excluded := tmp_path / "payroll").mkdir()
    PrivacyRules().exclude(excluded)
    with database(path := tmp_path / "theirs/claude-mem.db", "claude-mem"):
        before = contents(path.parent)
        dry, result = run_import(path, "--dry-run"), run_import(path.parent)
        assert contents(path.parent) == before
        assert run_import(path)["unchanged"] == 1
    assert (dry["stored"], result["stored"], result["withheld"]) == (9, 9, 5)
    assert texts(daemon, project="tide-table", type="message") == [
        "go on",
        "go on",
        QUESTION,
        "From now on always cache the feed. DB_PASSWORD=[redacted]",
    ]
    (fix,) = daemon.search(file="src/feed.py", project="tide-table")
    assert (fix["timestamp"], fix["session"]) == ("2026-03-02T09:15:00+00:00", TIDES)
    assert (fix["tags"], "- The feed has no offset" in fix["description"]) == (["claude-mem", "bugfix", "gotcha"], True)
    briefing = str(daemon.get("/api/briefing", project="tide-table"))
    assert [
        words for words in ("Cache the harbour feed", "Added the cache", "SQLite. Redis") if words not in briefing
    ] == []
    assert [words for words in ("Rules", "Open tasks", "the owner", "summer offset") if words in briefing] == []

    daemon.post("/api/forget", {"ids": [fix["id"]]})
    again = run_import(path, "--again")
    assert (again["stored"], again["known"], again["forgotten"]) == (0, 8, 1)


def test_an_old_claude_mem_with_other_columns_is_read_and_a_damaged_one_is_named(daemon, run_import, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "claude-mem.db")) as db:
        db.executescript(
            """CREATE TABLE sdk_sessions (id, claude_session_id, sdk_session_id, project);
            INSERT INTO sdk_sessions VALUES (1, 'early', 's', 'kiln');
            CREATE TABLE observations (sdk_session_id, project, text, type, facts, created_at);
            INSERT INTO observations VALUES ('s', NULL, 'Fire slowly', NULL, 'Glaze runs', '2025-10-01T08:00:00Z');"""
        )
    run_import(path)
    assert texts(daemon, project="kiln", session="early") == ["Fire slowly\n- Glaze runs"]
    path.write_bytes(path.read_bytes()[:200])
    assert "the database cannot be read" in run_import(tmp_path, status=1)["error"]


@pytest.mark.parametrize("captured_first", [True, False])
def test_a_prompt_that_both_programs_have_is_kept_once(daemon, run_import, claude_mem, captured_first):
    path, where = claude_mem
    steps = [lambda: daemon.post("/api/conversations/events", {"events": turn(QUESTION, "It is UTC.", **where)})]
    steps.insert(captured_first, lambda: run_import(path))
    for step in steps:
        step()
    again = run_import(path, "--again")
    assert (again["stored"], again["captured"]) == (0, 1)
    assert texts(daemon, session=where["session"]).count(QUESTION) == 1


def test_a_forgotten_conversation_does_not_return_by_way_of_claude_mem(daemon, run_import, claude_mem):
    path, where = claude_mem
    daemon.post("/api/conversations/events", {"events": turn(QUESTION, "It is UTC.", **where)})
    whole = {"project": where["project"]["name"]}
    daemon.get("/api/briefing", **whole)
    daemon.post("/api/forget", whole | {"confirm": daemon.post("/api/forget", whole)["count"]})
    assert (run_import(path)["forgotten"], texts(daemon, **whole)) == (6, [])


def test_a_prompt_forgotten_after_the_import_does_not_return_by_way_of_its_transcript(daemon, run_import, claude_mem):
    path, where = claude_mem
    run_import(path)
    daemon.post("/api/forget", {"ids": [daemon.search(session=where["session"], type="message")[-1]["id"]]})
    daemon.post("/api/conversations/events", {"events": turn(QUESTION, "It is UTC.", **where)})
    assert QUESTION not in texts(daemon, session=where["session"])


@pytest.mark.parametrize("backend", ["chroma", "sqlite_exact"])
def test_a_palaces_drawers_are_put_together_again(daemon, run_import, tmp_path, backend):
    own = {"bee_log": f"{backend}_log", "bee-log": f"{backend}-log", "55555555-": f"{len(backend):08}-"}
    with database(tmp_path / f"palace/{backend}.sqlite3", f"mempalace-{backend}", **own):
        assert run_import(tmp_path / "palace")["stored"] == 8
    found = [hit for hit in daemon.search(tags="mempalace", limit=100)[::-1] if backend in (hit["project"] or "")]
    guide, *talk = found[:5]
    assert (guide["project"], guide["timestamp"][:10]) == (f"{backend}-log", "2025-04-12")
    assert {hit["project"] for hit in found} == {guide["project"]}
    steps = [f"Step {number}: check frame {number} of the hive for brood and for stores." for number in range(1, 31)]
    assert daemon.get(f"/api/memories/{guide['id']}")["extracted_text"].splitlines() == steps
    assert [(hit["speaker"], hit["description"], hit["timestamp"][:10]) for hit in talk[:2]] == [
        ("user", "Why did the bees swarm in May?", "2025-06-01"),
        ("assistant", " ".join(f"Reason {n} is that the colony was crowded." for n in range(1, 25)), "2025-06-01"),
    ]
    assert [(hit["description"], hit["kind"]) for hit in found[5:7]] == [
        (" ".join(f"Jar {number} of heather honey is sold." for number in range(1, 31)), None),
        ("Always wear the veil. API_KEY=[redacted]", None),
    ]
    assert run_import(tmp_path / "palace", "--again")["stored"] == 0


def test_a_palace_is_not_believed_about_a_date_in_a_files_body_or_a_prompt_that_goes_on(daemon, run_import, tmp_path):
    own = {"bee_log": "doubt", "bee-log": "doubt", "55555555-": "66666666-", "'filename'": "'body'", "May?": "May:"}
    with database(path := tmp_path / "chroma.sqlite3", "mempalace-chroma", **own):
        run_import(path)
    assert daemon.search(project="doubt", type="document")[0]["timestamp"][:7] == "2025-09"
    assert [hit["speaker"] for hit in daemon.search(project="doubt", type="message")[::-1]][:2] == ["user", None]


def test_a_fact_of_the_knowledge_graph_that_ended_says_so_and_is_superseded(daemon, run_import, tmp_path, make_zip):
    with database(path := tmp_path / "knowledge_graph.sqlite3", "mempalace-graph"):
        run_import(make_zip("copy.zip", {one.name: content for one, content in contents(path.parent).items()}))
    new, old = daemon.search(tags="fact")
    assert new["description"] == "Hive Two stands in the meadow (since 2025-05-01)"
    assert ("no longer" in old["description"], old["superseded_by"]) == (True, new["id"])


def test_auto_memory_goes_to_its_project_and_an_edit_replaces_it(daemon, run_import, tmp_path):
    (folder := suggestions.claude_projects() / "-srv-loom-works/memory").mkdir(parents=True)
    (folder.parent / "a.jsonl").write_text(json.dumps({"type": "system", "cwd": "/srv/loom-works"}))
    (folder / "MEMORY.md").write_text("# Memory\n- [Warp](warp.md) — how to wind it\n")
    front = "---\nname: Warp\ndescription: How to wind the warp\nmetadata:\n  type: feedback\n---\n"
    (note := folder / "warp.md").write_text(f"{front}Always wind by hand.")
    os.utime(note, (1.7e9, 1.7e9))
    assert [one["command"] for one in suggestions.found()] == [f"engram import {folder.parents[1]}"]

    assert run_import(folder)["stored"] == 1
    (old,) = daemon.search(project="loom-works")
    assert (old["description"], old["kind"]) == ("How to wind the warp\nAlways wind by hand.", None)
    assert (old["tags"], old["timestamp"][:10]) == (["auto-memory", "feedback"], "2023-11-14")
    note.write_text(f"{front}Use the mill.")
    run_import(folder.parents[1])
    new = daemon.get(f"/api/memories/{old['id']}")["superseded_by"]
    daemon.post("/api/forget", {"ids": [new]})
    note.write_text(f"{front}Use the new mill.")
    assert run_import(folder)["forgotten"] == 1
    PrivacyRules().exclude("/srv")
    assert run_import(folder)["withheld"] == 2


def test_auto_memory_has_its_own_date_and_its_wikilinks_follow_an_edit(daemon, run_import):
    (folder := suggestions.claude_projects() / "-opt-dyes/memory").mkdir(parents=True)
    nested = "metadata: \n  node_type: memory\n  type: project\n  modified: 2025-09-04T19:30:00.000Z\n"
    (folder / "vat.md").write_text(f'---\nname: vat\ndescription: "The \\"blue\\""\n{nested}---\nSee [[woad-leaves]].')
    for text in ("Pick in July.", "Pick in June."):
        (folder / "reference_woad.md").write_text(f"---\nname: woad-leaves\ntype: reference\n---\n{text}")
        assert run_import(folder)["links"] == 1
    (vat,) = daemon.search(project="opt-dyes", tags="project")
    assert (vat["description"], vat["timestamp"][:16]) == ('The "blue"\nSee [[woad-leaves]].', "2025-09-04T19:30")
    again = run_import(folder)
    assert (again["unchanged"], again["links"]) == (2, 0)
