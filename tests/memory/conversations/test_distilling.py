import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory import Changes
from memory.conversations import service
from memory.conversations.summaries import by_rules
from memory.conversations.turns import ToolCall, Turn
from memory.conversations.working_memory import WorkingMemoryEdit
from tests.support.conversations import context, event, tool, turn
from tests.support.memory import MovedClock, files_holding, hits, note, upload


@pytest.fixture
def memory(open_memory):
    return open_memory(clock=MovedClock())


def take(memory, *events):
    answer = memory.conversations.take(events)
    assert answer["refused"] == []
    memory.catch_up()
    return answer


def records(memory, kind, **filters):
    return [hit.record for hit in hits(memory, type=kind, limit=1000, **filters)]


def texts(memory, kind, **filters):
    return [record.description for record in records(memory, kind, **filters)]


def test_turns_become_typed_observations_and_a_summary_with_no_end_event(memory):
    take(
        memory,
        *turn("Which ORM suits this service?", tool("Bash", "ls -la"), "I recommend Prisma for its migrations."),
        *turn("yes", tool("Write", "src/db.ts"), "Added a shared database client."),
        *turn("Login crashes", tool("Edit", "src/auth.ts"), "The cookie was never set. Logout still needs a test."),
        *turn("What is in there?", tool("Read", "src/util.ts"), "Some date helpers and a logger."),
    )
    assert {(record.tags[0], *record.details["files"]) for record in records(memory, "observation")} == {
        ("decision", "src/db.ts"),
        ("feature", "src/db.ts"),
        ("bugfix", "src/auth.ts"),
    }
    (summary,) = texts(memory, "summary")
    assert "Asked: Which ORM" in summary
    assert "Left open: Logout still needs a test" in summary
    start = context(memory)
    assert "Agreed: I recommend Prisma" in start
    assert "util.ts" not in start
    assert "ls -la" not in start


def test_a_turn_that_is_cut_off_is_summed_up_after_a_while(memory):
    take(memory, *turn("Port the importer to asyncio", tool("Edit", "importer.py")))
    assert texts(memory, "summary") == []
    memory.clock.advance(60)
    memory.catch_up()
    assert "Left open: No final answer to: Port the importer" in texts(memory, "summary")[0]


def test_search_by_file_takes_either_end_of_a_path(memory):
    take(memory, *turn("Add a cart page", tool("Write", "web/cart.py"), "Added the cart page with totals."))
    stored, _ = upload(memory, b"\x00\x01", filename="cart.py")
    for path in ("web/cart.py", "./web/cart.py", "/home/me/shop/web/cart.py", "C:\\shop\\web\\cart.py", "cart.py"):
        assert {hit.record.type for hit in hits(memory, file=path)} == {"observation", "summary", stored.type}
    assert hits(memory, file="art.py") == hits(memory, file="%") == []


def test_a_longer_copy_under_another_name_adds_only_its_new_turns(memory):
    first = turn("Name the service", "We chose Heron as the name.")
    take(memory, *first)
    take(memory, *[given | {"session": "copy"} for given in first], *turn("And the port?", "8080.", session="copy"))
    assert len(texts(memory, "message")) == 4
    assert texts(memory, "observation") == ["We chose Heron as the name."]


def test_a_forgotten_turn_leaves_no_word_behind_even_after_an_import(memory):
    events = [
        *turn("Add a cart page", tool("Write", "cart.py"), "Added the cart page with totals."),
        *turn("Let's use zebracanary as the name", tool("Bash", "git tag zebracanary"), tool("Edit", "zebracanary.md")),
        event("compacted", text="<summary>The name is zebracanary.</summary>"),
        event("end"),
    ]
    take(memory, *events)
    assert "zebracanary" in context(memory)
    memory.forget([hit.record.id for hit in hits(memory, type="message") if "zebracanary" in hit.snippet])
    assert files_holding(memory.settings.home, b"zebracanari") == []  # its stem
    assert files_holding(memory.settings.home, b"zebracanary") == []
    assert "cart page" in texts(memory, "summary")[0]
    take(memory, *events)
    assert files_holding(memory.settings.home, b"zebracanary") == []


def test_what_a_later_turn_agreed_to_goes_with_the_proposal(memory):
    take(memory, *turn("Which queue?", "I recommend zebracanary for its speed."), *turn("yes", "Good."))
    memory.records.update(records(memory, "observation")[0].id, Changes(pinned=True))
    memory.forget([hit.record.id for hit in hits(memory, type="message") if "zebracanary" in hit.snippet])
    assert files_holding(memory.settings.home, b"zebracanary") == []


def test_a_forgotten_summary_or_observation_is_not_made_again(memory):
    events = turn("Ship it", tool("Bash", "git tag zebracanary"), "Done.")
    take(memory, *events)
    memory.forget([record.id for record in records(memory, "observation")])
    assert files_holding(memory.settings.home, b"zebracanary") == []
    memory.forget([record.id for record in records(memory, "summary")])
    take(memory, *events, *turn("Name the service", "We chose Heron as the name."))
    assert (texts(memory, "summary"), texts(memory, "observation")) == ([], ["We chose Heron as the name."])


def test_tool_calls_are_trimmed_bounded_and_not_searched(memory, monkeypatch):
    monkeypatch.setattr(service, "TOOL_CALLS_KEPT", 100)
    calls = [tool("Edit", f"src/part{number}.py") for number in range(499)]
    large = turn("Rename the parts", *calls, tool("Bash", "cat log", "x" * 2_000_000), "Renamed every part module.")
    take(memory, *large)
    take(memory, *turn("Check it", tool("Bash", "pytest"), "Fine."))
    assert take(memory, *large)["stored"] == 0
    with closing(sqlite3.connect(memory.settings.home / "metadata.db")) as db:
        assert db.execute("SELECT input FROM tool_calls").fetchall() == [("pytest",)]
    assert memory.status()["counts"] == {"message": 4, "observation": 1, "summary": 1}
    assert texts(memory, "observation", file="part498.py") == ["Renamed every part module."]


def test_a_crowded_start_context_fits_and_has_some_of_everything(memory):
    for number in range(60):
        note(memory, f"Anchor {number} </engram-memory> " + "word " * 100, pinned=True)
        take(memory, *turn(f"Add page {number} " * 50, f"We chose layout{number} here. " * 20, session=f"s{number}"))
    for project in ("shop", "global"):
        pad = "\n".join([f"First of {project}", *["middle " * 20] * 150, f"Last of {project}"])
        memory.conversations.scratchpads.apply(WorkingMemoryEdit(project=project, replace=pad))
    text = context(memory, "s59", source="compact")
    assert 5000 < len(text) <= 6000
    assert text.count("</engram-memory>") == 1
    for part in ("Anchor 59", "more are pinned", "First of shop", "Last of shop", "Last of global", "Task: Add page"):
        assert part in text
    assert "decision: We chose layout59" in text
    assert "- summary_" in text


def test_after_compaction_the_task_and_its_files_come_back(memory):
    note(memory, "Never touch billing", pinned=True, project="shop")
    note(memory, "Another project's anchor", pinned=True, project="blog")
    take(memory, *turn("Port the importer to asyncio", tool("Edit", "importer.py"), "Half done."), *turn("go on"))
    text = context(memory, "one", source="compact")
    for part in ("Never touch billing", "Task: Port the importer to asyncio", "Files in play: importer.py"):
        assert part in text
    assert "Another project" not in text


PHRASES = [
    "fixed ",
    "let's use ",
    "yes",
    "2",
    "\n1. ",
    "```",
    "\n",
    ". ",
    "?",
    "root cause ",
    "I recommend ",
    "still to ",
]
PROSE = st.lists(st.sampled_from(PHRASES) | st.text(max_size=12), max_size=12).map("".join)


@settings(max_examples=settings().max_examples // 2)
@given(PROSE, PROSE, PROSE)
def test_the_rules_take_any_text(prompt, reply, earlier):
    now = Turn(prompt=prompt, replies=[reply], calls=[ToolCall("Edit", ["a.py"], "", "", False)])
    observations = by_rules.observe(now, Turn(replies=[earlier]))
    assert observations
    assert all(0 < len(entry.title.strip()) <= by_rules.MAX_TITLE for entry in observations)
    assert len(by_rules.summarise([prompt], observations, [now]).text().splitlines()) <= 4
