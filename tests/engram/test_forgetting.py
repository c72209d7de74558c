"""A marker goes in by each way and out by each way. It must then be in no file and in no route's answer."""

import random
import re
import uuid

import pytest

from tests.support.conversations import event, tool, turn
from tests.support.daemon import call
from tests.support.memory import files_holding
from tests.support.waiting import until

pytestmark = pytest.mark.anyio


def note(daemon, marker, project):
    fields = {"description": f"The gate code is {marker}", "project": project, "pinned": True}
    return daemon.post("/api/memories", fields)["ids"]


def document(daemon, marker, project):
    fields = {"filename": "gate.txt", "project": project}
    record = daemon.http.post("/api/files", params=fields, content=f"The gate code is {marker}").json()
    until(lambda: daemon.get(f"/api/memories/{record['id']}")["extracted_text"])
    return [record["id"]]


def look(daemon, marker, project):
    return in_project(daemon, daemon.post("/api/look", {"note": f"A slip that says {marker}"})["id"], project)


def speech(daemon, marker, project):
    said = daemon.post("/api/speak", {"text": f"Say {marker}", "interrupt": True})
    assert marker in daemon.get("/api/body")["last_spoken"]
    return in_project(daemon, said["id"], project)


def fired_reminder(daemon, marker, project):
    reminder = daemon.post("/api/reminders", {"text": f"Ring {marker}", "at": "in 1 second", "project": project})
    until(lambda: marker in (daemon.get("/api/body")["last_spoken"] or ""))
    return [reminder["set"]["id"]]


def command(daemon, marker, project, words):
    answer = daemon.post("/api/command", {"text": words.format(marker)})
    until(lambda: marker in (daemon.get("/api/body")["last_spoken"] or ""))
    return in_project(daemon, answer["id"], project)


def heard_note(daemon, marker, project):
    return command(daemon, marker, project, "Remember that it's {}")


def told_to_claude(daemon, marker, project):
    return command(daemon, marker, project, "Tell Claude {}")


def prompt(daemon, marker, project):
    """Quoted by a rule, a command, a commit, a task, the branch, the title and a compaction."""
    where = {"session": str(uuid.uuid4()), "project": {"key": f"example.org/{project}", "name": project}}
    commit = tool("Bash", f"git commit -m 'Use {marker}'", f"[main 1a2b3c4] Use {marker}\n 1 file changed")
    steps = [tool("Edit", f"/src/{marker}.py"), commit, tool("TodoWrite", output=f"Tasks:\n[ ] #1 Rotate {marker}")]
    events = turn(f"From now on, always sign in with {marker}.", *steps, "Done.", **where)
    events[0] |= {"title": f"Signing in with {marker}", "branch": marker}
    events.append(event("compacted", text=f"The owner signs in with {marker}.", **where))
    daemon.post("/api/conversations/events", {"events": events})
    return messages_with(daemon, marker, project, quoted_by={"observation", "summary"})


def reply(daemon, marker, project):
    where = {"session": str(uuid.uuid4()), "project": {"key": f"example.org/{project}", "name": project}}
    events = turn("What is the code of the gate?", tool("Bash", "cat gate", marker), f"It is {marker}.", **where)
    daemon.post("/api/conversations/events", {"events": events})
    return messages_with(daemon, marker, project, quoted_by={"summary"})


def imported(daemon, marker, project):
    """Quoted by the title of its conversation."""
    said = {"type": "message", "description": f"The gate code is {marker}", "ref": project, "project": project}
    title = said | {
        "type": "summary",
        "description": f"Code {marker}",
        "ref": f"{project} title",
        "made_from": [project],
    }
    daemon.post("/api/import", {"records": [said, title]})
    return messages_with(daemon, marker, project, quoted_by={"summary"})


def in_project(daemon, memory_id, project):
    if project == forget_project.__name__:  # Each correction counts towards a burst, during which scrubbing waits.
        daemon.http.patch(f"/api/memories/{memory_id}", json={"project": project}).raise_for_status()
    return [memory_id]


def messages_with(daemon, marker, project, quoted_by):
    daemon.get("/api/briefing", project=project)
    holders = [hit for hit in daemon.search(project=project, limit=50) if marker in hit["description"]]
    assert {hit["type"] for hit in holders} == {"message", *quoted_by}
    return [hit["id"] for hit in holders if hit["type"] == "message"]


async def forget_tool(daemon, ids, project):
    async with daemon.client() as client:
        await call(client, "forget", ids=ids)


async def delete_route(daemon, ids, project):
    for memory_id in ids:
        daemon.http.delete(f"/api/memories/{memory_id}").raise_for_status()


async def forget_project(daemon, ids, project):
    count = daemon.post("/api/forget", {"project": project})["count"]
    daemon.post("/api/forget", {"project": project, "confirm": count})


async def correct(daemon, ids, project):
    for memory_id in ids:
        record = daemon.get(f"/api/memories/{memory_id}")
        texts = {name: record[name] for name in ("description", "extracted_text") if record[name]}
        changes = {name: re.sub(r"\b[b-z]{15}q\b", "that", text) for name, text in texts.items()}
        daemon.http.patch(f"/api/memories/{memory_id}", json=changes).raise_for_status()


def answers(daemon, project):
    """What each route that reads says, by its path."""
    plain = (
        "alerts audit body briefing choices live projects reminders search sense statements status stream tasks "
        "things/seen timeline"
    )
    asked = [(f"/api/{name}", {}) for name in plain.split()] + [("/api/export", {})]
    asked += [(f"/api/{name}", {"project": project}) for name in ("briefing", "notes", "search", "tasks", "timeline")]
    found = {f"{path} {given}": daemon.get(path, **given) for path, given in asked if path != "/api/live"}
    found["/api/live"] = daemon.http.get("/api/live").text
    where = {"session": "later", "project": {"key": f"example.org/{project}", "name": project}}
    found["context"] = daemon.post("/api/conversations/context", where)
    found["recall"] = daemon.post(
        "/api/conversations/recall", where | {"prompt": "What was the gate code, or the sign-in?"}
    )
    found["events"] = daemon.post("/api/events", {"timeout_seconds": 0})
    return {path: str(answer) for path, answer in found.items()}


@pytest.mark.parametrize("way_out", [forget_tool, delete_route, forget_project, correct])
async def test_a_marker_is_in_no_file_and_no_answer_however_it_came_and_went(daemon, way_out):
    traces, project = {}, way_out.__name__
    for way_in in (note, document, look, fired_reminder, speech, heard_note, told_to_claude, prompt, reply, imported):
        marker = "".join(random.Random(f"{way_in.__name__} {project}").choices("bcdfghjklmnpqrtvwxz", k=15)) + "q"
        trace = marker[4:]  # The full-text index leaves out the letters that a term shares with the one before.
        ids = way_in(daemon, marker, project)
        (cached := daemon.home / "capture/contexts/project").parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(marker)
        assert {"metadata.db", "metadata.db-wal"} & set(files_holding(daemon.home, trace.encode()))

        await way_out(daemon, ids, project)
        left = files_holding(daemon.home, trace.encode())
        if (way_in, way_out) == (document, correct):  # A correction never changes the file itself.
            assert [name.rpartition(".")[2] for name in left] == ["txt"]
            await delete_route(daemon, ids, project)
        else:
            assert left == [], way_in.__name__
        assert trace not in str(daemon.get("/api/body")), way_in.__name__
        assert not [hit for hit in daemon.search(marker) if trace in str(hit)]
        traces[trace] = way_in.__name__

    daemon.settle()
    said = answers(daemon, project) | {"log": daemon.log.read_text()}
    assert [(way, path) for trace, way in traces.items() for path, text in said.items() if trace in text] == []
    assert [way for trace, way in traces.items() if files_holding(daemon.home, trace.encode())] == []


def test_the_command_names_and_erases_a_project_that_has_only_working_memory_and_tool_calls(daemon):
    where = {"session": "quiet", "project": {"key": "example.org/zebracorp", "name": "zebracorp"}}
    called = event("tool", tool_use_id="only", prompt_id="quiet", **tool("Bash", "deploy okapi"), **where)
    daemon.post("/api/conversations/events", {"events": [called]})
    daemon.post("/api/notes", {"project": "zebracorp", "append": "Ask about the okapi", "status": "okapi is late"})

    refused = daemon.run("forget", "--project", "zebracorp", stdin="n\n")
    assert "the tool calls of 1 turn with no message and the project's working memory for good?" in refused.stderr
    assert files_holding(daemon.home, b"okapi")
    assert "working memory" in daemon.run("forget", "--project", "zebracorp", "--yes").stdout
    assert files_holding(daemon.home, b"okapi") == files_holding(daemon.home, b"zebracorp") == []
