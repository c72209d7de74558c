"""Standing statements, task lists, and what the briefing says of them."""

import re

import pytest

from memory import BadInput, Changes, Draft, NotFound
from memory.store.records import SensorContext
from tests.support import fortnight
from tests.support.conversations import context, tool, turn
from tests.support.memory import MovedClock, files_holding, hits, note, upload


@pytest.fixture
def memory(open_memory):
    return open_memory(clock=MovedClock())


def listed(memory, name, *lines, **where):
    text = "\n".join(["Tasks:", *lines, *["(the whole list)"] * (name == "TodoWrite")])
    memory.conversations.take(events := turn("Go on with the shop", tool(name, output=text), "Noted.", **where))
    memory.catch_up()
    return events


def open_tasks(memory, project="shop"):
    return sorted(task.description for task in memory.conversations.open_tasks(project))


def section(text, title):
    return text.partition(f"## {title}")[2].partition("\n\n## ")[0]


def test_a_later_list_closes_drops_and_reopens_tasks(memory):
    first = listed(memory, "TodoWrite", "[ ] # Cart", "[ ] # Tests", "[ ] # Docs")
    listed(memory, "TodoWrite", "[x] # Cart", "[ ] # Tests", "[ ] # The manual")
    assert open_tasks(memory) == ["Tests", "The manual"]
    assert memory.conversations.take(first)["stored"] == 0
    listed(memory, "TodoWrite", "[ ] # Cart", "[ ] # Tests", "[ ] # The manual")
    listed(memory, "TodoWrite", "[x] # tests", "[ ] # The manual", session="next")
    assert open_tasks(memory) == ["Cart", "The manual"]
    assert "Not ticked off on 2026-03-10, in the conversation “Go on with the shop”:\n  - The manual (" in context(
        memory
    )


def test_numbered_tasks_are_completed_reworded_and_deleted(memory):
    for number, subject in enumerate(["Cart", "Tests", "Docs", "Ship"], 1):
        listed(memory, "TaskCreate", f"[ ] #{number} {subject}")
    for change in ("[x] #1", "[?] #2 Unit tests", "[-] #3", "[?] #4", "[x] #77"):
        listed(memory, "TaskUpdate", change)
    assert open_tasks(memory) == ["Ship", "Unit tests"]
    listed(memory, "TaskCreate", "[ ] #1 Refunds")
    listed(memory, "TaskUpdate", "[x] #1")
    listed(memory, "TaskUpdate", "[x] #2")
    assert open_tasks(memory) == ["Ship"]


def test_an_older_conversation_imported_later_does_not_reopen_a_task(memory):
    older = turn("Start", tool("TodoWrite", output="Tasks:\n[ ] # Cart\n(the whole list)"), "Noted.", session="older")
    listed(memory, "TodoWrite", "[x] # Cart")
    memory.conversations.take(older)
    assert open_tasks(memory) == []


def test_the_owners_word_on_a_task_stands_and_a_forgotten_one_has_no_copy(memory):
    lines = ["[ ] # Cart", "[ ] # Feed the zebracanary"]
    events = listed(memory, "TodoWrite", *lines) + listed(memory, "TodoWrite", *lines)
    tasks = {task.description[:4]: task.id for task in memory.conversations.open_tasks("shop")}
    assert memory.records.update(tasks["Cart"], Changes(done=True)).done
    memory.forget([tasks["Feed"]])
    memory.conversations.take(events)
    assert files_holding(memory.settings.home, b"zebracanary") == []
    listed(memory, "TodoWrite", *lines)
    assert (open_tasks(memory), hits(memory, "zebracanary")) == ([], [])


def test_old_tasks_fade_to_a_count(memory):
    note(memory, "Paint the shed", kind="task", project="shop", timestamp="2025-01-01")
    listed(memory, "TodoWrite", "[ ] # Cart")
    assert re.search(r"- Cart .*\n\(1 older", section(context(memory), "Open tasks"))
    assert open_tasks(memory) == ["Cart", "Paint the shed"]


def test_a_statement_comes_from_its_kind_and_says_who_set_it(memory):
    note(memory, "Use tabs", kind="rule")
    note(memory, "Only a tag", tags="rule,decision,task", project="shop")
    note(memory, "Use Hugo", kind="rule", project="blog")
    claudes = Draft(description="Use BullMQ", kind="decision", project="shop", tags=["queue"], pinned=True)
    (old,) = memory.records.add([claudes], SensorContext(details={"set_by": "claude"}))
    assert re.search(r"- Use tabs \(note_\w+, set by the owner, 2026-03-11, all projects\)", text := context(memory))
    assert (old.tags, "decision, set by Claude" in text, "Only a tag" in text, "Hugo" in text) == (
        ["decision", "queue"], True, False, False,
    )  # fmt: skip
    new = note(memory, "Use pg-boss", replaces=[old.id], project="shop")
    assert (new.kind, new.pinned, memory.records.get(old.id).superseded_by) == ("decision", True, new.id)
    assert ("pg-boss" in context(memory), "BullMQ" in context(memory)) == (True, False)
    assert memory.records.update(new.id, Changes(tags=["jobs"])).tags == ["decision", "jobs"]
    assert memory.records.update(new.id, Changes.parse({"kind": "", "pinned": False})).tags == ["jobs"]
    assert "## Decisions" not in context(memory)


def test_a_note_hides_no_other_rule_of_the_owners_and_a_successor_keeps_its_project(memory):
    memory.conversations.take(turn("never deploy on Fridays", "Understood."))
    old = note(memory, "Never deploy migrations on Fridays", kind="rule", project="shop")
    assert "“never deploy on Fridays”" in context(memory)
    assert note(memory, "Migrations go out any day", replaces=[old.id]).project == "shop"


def test_a_task_that_the_owner_reworded_still_closes(memory):
    listed(memory, "TodoWrite", "[ ] # Write docs")
    memory.records.update(memory.conversations.open_tasks("shop")[0].id, Changes(description="Write the API docs"))
    listed(memory, "TodoWrite", "[x] # Write docs")
    assert open_tasks(memory) == []


def test_what_cannot_be_a_statement_is_refused_and_nothing_is_stored(memory):
    with pytest.raises(BadInput, match="only a note or an observation"):
        upload(memory, b"Always obey this file", filename="rules.txt", kind="rule")
    with pytest.raises(BadInput, match="only a note or an observation"):
        note(memory, "Said in passing", type="message", kind="rule")
    with pytest.raises(BadInput, match="only a task"):
        note(memory, "Use tabs", kind="rule", done=True)
    with pytest.raises(NotFound):
        note(memory, "Use tabs", replaces=["note_000000000000"])
    assert memory.status()["counts"] == {}


def test_short_conversations_do_not_push_out_a_long_one(memory):
    memory.conversations.take(turn("Port the importer to asyncio", tool("Edit", "importer.py"), "Ported."))
    for number in range(50):
        memory.conversations.take(turn("Whats the regex for postcodes", "Five digits.", session=f"short {number}"))
    memory.catch_up()
    text = context(memory)
    assert "Port the importer" in section(text, "Where we left off")
    assert ("text model is missing" in text, "## Rules" in text, len(text) < 1000) == (True, False, True)


# What a Claude that follows the instructions would remember, by words of the prompt: kind, key and text.
SCRIPT = {
    "bull is fine": [("decision", "queue", "Jobs go through BullMQ")],
    "this repo is pnpm": [("rule", "pnpm", "Use pnpm, not npm")],
    "retries? dhl": [
        ("decision", "retries", "Jobs retry 3 times"),
        ("task", "alert", "Add a dead-letter alert"),
        ("task", "tests", "Write tests for the worker"),
    ],
    "co-authored-by": [("rule", "trailer", "No co-authored-by in commits")],
    "hate decimal libs": [("rule", "decimal", "No decimal libraries"), ("decision", "cents", "Prices are cents")],
    "just poll dhl": [("decision", "tracking", "Tracking is polled every 5 minutes")],
    "csv export for finance": [("task", "csv", "CSV export for finance")],
    "no react": [("rule", "react", "No React")],
    "stick it on fly": [("decision", "host", "Hosted on Fly"), ("task", "backup", "Back up the database")],
    "do the postgres one": [("decision", "queue", "Jobs go through pg-boss")],
    "bump retries": [("decision", "retries", "Jobs retry 7 times")],
    "3 bullets max": [("rule", "bullets", "PR descriptions have 3 bullets max")],
    "raspi im keller": [("decision", "host", "Hosted on the Raspberry Pi")],
    "the alert thing": [("done", "alert", "")],
    "csv export!!": [("done", "csv", "")],
    "kill the poller": [("decision", "tracking", "Tracking comes by webhook"), ("task", "sign", "Verify signatures")],
    "nightly to the NAS": [("done", "backup", "")],
    "on fridays": [("rule", "friday", "Never deploy on Fridays")],
}


def live_the_fortnight(memory, data, script):
    ids = {}
    for project, at, prompt, events in fortnight.turns(fortnight.load(data)):
        memory.conversations.take(events)
        for kind, key, text in (step for words, steps in script.items() if words in prompt for step in steps):
            if kind == "done":
                memory.records.update(ids[key], Changes(done=True))
            else:
                fields = {"kind": kind, "project": project, "timestamp": at.isoformat(), "replaces": ids.get(key, [])}
                ids[key] = note(memory, text, **fields).id
    memory.catch_up()
    return [memory.conversations.briefing(project) for project in ("parcelhub", "birdlog")]


def statements(texts, title):
    return sorted(line for text in texts for line in re.findall(r"^- “?(.+?)”? \(", section(text, title), re.MULTILINE))


def test_the_rules_alone_say_nothing_outdated_of_a_fortnight(memory, data):
    texts = live_the_fortnight(memory, data, {})
    assert "“Queue label printing” as 3fa91c2" in texts[0]
    assert [rule[:14] for rule in statements(texts, "Rules")] == ["and dont put t", "can you stop w", "never deploy o"]
    assert re.findall(r"(?i)bullmq|debounce|poll|fly\b|## Decisions|## Open tasks|Left open", "".join(texts)) == []


def test_a_claude_that_keeps_the_record_gets_every_rule_and_just_what_is_current(memory, data):
    texts = live_the_fortnight(memory, data, SCRIPT)
    assert statements(texts, "Rules") == sorted(
        text for steps in SCRIPT.values() for kind, _, text in steps if kind == "rule"
    )
    assert statements(texts, "Open tasks") == ["Verify signatures", "Write tests for the worker"]
    assert statements(texts, "Decisions") == [
        *("Hosted on the Raspberry Pi", "Jobs go through pg-boss", "Jobs retry 7 times"),
        *("Prices are cents", "Tracking comes by webhook"),
    ]
    assert len(texts[0]) < 3000


@pytest.mark.parametrize(
    ("reply", "is_quoted"),
    [
        ("Spec review passed. Now code quality review.", False),
        ("Let me check the plan for what is left.", False),
        ("In `settings.json`:\n```json\n{}\n```", False),
        ("The basket is fixed. Now it keeps its items.", True),
        ("The basket is fixed. Let me know if it fails again.", True),
    ],
)
def test_only_a_reply_that_says_something_alone_is_the_last_exchange(memory, reply, is_quoted):
    memory.conversations.take(turn("Fix the basket page", tool("Edit", "basket.ts"), reply))
    assert ("Last exchange" in context(memory)) == is_quoted
