import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from tests.support.conversations import SHOP, event, tool, turn
from tests.support.daemon import call
from tests.support.waiting import until

EVENTS, CONTEXT = "/api/conversations/events", "/api/conversations/context"


def test_events_are_stored_once_and_a_bad_one_is_refused_alone(daemon):
    events = turn("Which ORM should we use?", tool("Read", "package.json"), "We chose Prisma.")
    answer = daemon.post(EVENTS, {"events": [events[0], event("prompt"), 7, *events[1:]]})
    assert (answer["stored"], [refusal["index"] for refusal in answer["refused"]]) == (3, [1, 2])
    assert daemon.post(EVENTS, {"events": events}) == {"stored": 0, "known": 3, "refused": []}
    said = daemon.search(type="message", session="one")
    assert [(hit["speaker"], hit["project"]) for hit in said] == [("assistant", "shop"), ("user", "shop")]


def test_the_start_context_tells_of_the_body_and_of_touches_meanwhile(daemon):
    daemon.post("/sim/touch", {"seconds": 0.1})
    (touch,) = until(lambda: daemon.search(type="touch"))
    text = daemon.post(CONTEXT, {"session": "two", "project": SHOP, "source": "startup"})["context"]
    assert "Body: simulated" in text
    assert f"1 touch (the last is {touch['id']}, simulated)" in text


def test_two_repositories_of_one_name_are_two_projects(daemon):
    keys = ["example.org/a/api", "example.org/b/api", "example.org/a/api"]
    names = [daemon.post("/api/projects/resolve", {"key": key, "name": "api"})["name"] for key in keys]
    assert names == ["api", "b/api", "api"]
    assert daemon.post("/api/projects/resolve", {"key": "/srv/global", "name": "global"}) == {"name": "srv/global"}


def test_windows_that_append_at_once_lose_nothing(daemon):
    lines = [f"- line {number}" for number in range(40)]
    with ThreadPoolExecutor(4) as windows:
        list(windows.map(lambda line: daemon.post("/api/notes", {"project": "busy", "append": line}), lines))
    assert sorted(daemon.get("/api/notes", project="busy")["text"].splitlines()) == sorted(lines)


@pytest.mark.anyio
async def test_tools_default_to_the_project_of_the_clients_folder(daemon, monkeypatch):
    monkeypatch.setitem(daemon.headers, "Engram-Project", quote(json.dumps({"key": "/srv/café", "name": "café"})))
    async with daemon.client() as client:
        await call(client, "working_memory", append="Next: the menu", status="paused")
        await call(client, "working_memory", project="global", append="Prefers tabs")
        await call(client, "remember", text="Beans come on Fridays")
        await call(client, "remember", text="Beans give me hiccups", project="global")
        assert "café (status: paused):\n<recalled>\nNext: the menu" in await call(client, "working_memory")
    assert {hit["project"] for hit in daemon.search("beans", type="note")} == {"café", None}
    assert daemon.get("/api/notes")["text"] == "Prefers tabs"


def test_the_owner_edits_notes_while_claude_appends(daemon, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text(f'#!/bin/sh\n{" ".join(daemon.command)} notes desk --append Later >&2\necho "# Plan" > "$1"\n')
    editor.chmod(0o755)
    assert daemon.json("notes", "desk", "--replace", "Old")["text"] == "Old"
    assert daemon.json("notes", "desk", "--edit", VISUAL=str(editor))["text"] == "# Plan\nLater"
    rewritten = daemon.http.post("/api/notes", json={"project": "desk", "replace": "Mine", "base": "Old"})
    assert "rewritten meanwhile" in rewritten.json()["error"]
    assert daemon.http.post("/api/notes", json={"project": "desk", "append": "x" * 30_000}).status_code == 413


def test_projects_have_a_status_and_their_conversations(daemon):
    where = {"session": "reading", "project": {"key": "/srv/library", "name": "library"}}
    daemon.post(EVENTS, {"events": turn("Add a loans page", tool("Write", "web/loans.py"), "Done.", **where)})
    until(lambda: daemon.search(type="summary", file="loans.py"))
    shown = daemon.run("projects", "library", "--status", "paused").stdout
    assert "library · paused · last active 2026-03-10" in shown
    assert "Asked: Add a loans page" in shown
    assert "library" in [project["name"] for project in daemon.json("projects")["projects"]]
    assert "no project 'nowhere'" in daemon.run("projects", "nowhere").stderr


@pytest.mark.anyio
async def test_claude_and_the_owner_keep_one_record(daemon, monkeypatch):
    monkeypatch.setitem(daemon.headers, "Engram-Project", quote(json.dumps({"key": "/", "name": "root"})))
    old = daemon.json("remember", "Deploy by hand", "--kind", "rule", "--project", "mill")["id"]
    async with daemon.client() as client:
        assert f"It replaces {old}" in await call(
            client, "remember", text="Deploy by CI", replaces=[old], project="mill"
        )
        task = (await call(client, "remember", text="Oil the wheel", kind="task", project="mill")).split()[2][:-1]
        text = await call(client, "briefing")
        assert ("all projects" in text, "by hand" in text) == (True, False)
        assert re.search(r"Deploy by CI \(note_\w+, set by Claude, [\d-]+, in mill\)", text)
        assert daemon.run("tasks", "mill").stdout.startswith(task)
        assert "[task, done" in await call(client, "update", id=task, done=True)
        assert daemon.json("tasks", "mill") == {"results": []}
    assert not daemon.json("update", task, "--not-done")["done"]
    assert "Oil the wheel" in daemon.run("briefing", "mill").stdout


def test_a_briefing_for_a_period_has_its_work_or_what_is_due(daemon):
    where = {"session": "period", "project": {"key": "/srv/barn", "name": "barn"}}
    daemon.post(EVENTS, {"events": turn("Mend the barn door", tool("Edit", "door.py"), "Mended.", **where)})
    month = datetime.now(UTC).replace(day=15) + timedelta(days=31)
    daemon.post("/api/reminders", {"text": "Order hay", "at": f"{month:%Y-%m-%d} 09:00", "project": "barn"})
    daemon.post("/api/reminders", {"text": "Feed the goat", "every": "day at 8:00", "project": "barn"})
    past = daemon.run("briefing", "barn", "--since", "2026-03-09", "--until", "2026-03-11").stdout
    coming = daemon.get("/api/briefing", project="barn", since=f"{month:%B}")["context"]
    assert ["barn door" in past, "Order hay" in past, "barn door" in coming, "Order hay" in coming] == [
        True,
        False,
        False,
        True,
    ]
    assert f"{month:%Y-%m}-01 08:00 UTC: Feed the goat" in coming
    assert "Nothing is recorded" in daemon.get("/api/briefing", since="2001", until="2002")["context"]
    assert "since: " in daemon.http.get("/api/briefing", params={"since": "whenever"}).json()["error"]


@pytest.mark.anyio
async def test_remember_names_what_it_may_replace_and_the_call_settles_it(daemon):
    async with daemon.client() as client:
        first = (await call(client, "remember", text="The bike lock code is 4471")).split()[2][:-1]
        told = await call(client, "remember", text="The bike lock code is now 9032")
        assert "4471" in told
        ends = dict(re.findall(r'(\w+)="(\w+)"', told))
        assert "[later: see " in await call(client, "search", query="bike lock 4471", limit=2)
        assert f"\n  later: {ends['from_id']}" in await call(client, "search", query="4471", limit=1)
        await call(client, "link", **ends)
    assert daemon.get(f"/api/memories/{first}")["superseded_by"] == ends["from_id"]
    assert daemon.json("remember", "My bike lock code changed to 1188")["may_replace"] == [ends["from_id"]]
