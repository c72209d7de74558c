import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory import Changes
from memory.conversations import service
from memory.conversations.summaries import commands, observations, owner_rules
from memory.conversations.turns import Message, ToolCall, Turn
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.maintenance import repairs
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


def commit(subject, digits="3fa91c2"):
    return tool("Bash", f"git commit -am '{subject}'", f"[main {digits}] {subject}\n 1 file changed")


def test_what_is_certain_becomes_an_observation_that_names_its_source(memory):
    pull = tool("Bash", 'gh pr create --title "Add a cart" --body x', "https://example.org/acme/shop/pull/7")
    take(
        memory,
        *turn("Which ORM suits this service?", tool("Bash", "ls -la"), "I recommend Prisma instead of TypeORM."),
        *turn("Implement the following plan:\n\n# Plan: A cart that survives logout\n\nSteps", "Started."),
        *turn("Which host?\nChosen: Avocet", tool("Bash", "pytest", "Exit code 1\nKeyError: 'sku'", failed=True),
              tool("Edit", "src/cart.py"), tool("Bash", "pytest"), commit("Add the cart"), pull, "Done."),
    )  # fmt: skip
    found = records(memory, "observation")[::-1]
    assert [(record.kind, record.description) for record in found] == [
        ("decision", "The owner approved the plan “A cart that survives logout”."),
        ("decision", "Asked “Which host?”, the owner chose “Avocet”."),
        (None, "`pytest` failed with “KeyError: 'sku'”, and passed after edits to cart.py."),
        (None, "Committed “Add the cart” as 3fa91c2 on main."),
        (None, "Opened pull request #7, “Add a cart”: https://example.org/acme/shop/pull/7"),
    ]
    assert found[3].details["files"] == ["src/cart.py"]
    assert memory.records.get(found[3].details["source"]).description.startswith("Which host?")
    assert texts(memory, "summary")[0].startswith("A cart that survives logout — opened pull request #7; committed")


HEREDOC = "git add a.py && git -C /srv/shop commit -q -m \"$(cat <<'EOF'\nAdd the cart\n\nBecause.\nEOF\n)\""


@pytest.mark.parametrize(
    ("command", "output", "failed", "subjects"),
    [
        (HEREDOC, "", False, ["Add the cart"]),
        ("git commit -m x && git push", "Exit code 1\n[dev/a (root-commit) 0123abc] x\nrejected", True, ["x"]),
        ("git commit", "[losgelöster HEAD 0123abc] Wagen hinzufügen", False, ["Wagen hinzufügen"]),
        ("git commit -m x", "Exit code 1\nruff....Failed", True, []),
        ("git commit -m x | tail", "nothing to commit, working tree clean", False, []),
        ("git commit -m x", "The user doesn't want to proceed with this tool use.", True, []),
        ("cd /tmp/try && git init && git commit -m x", "[main 0123abc] x", False, []),
        ('git commit -m "x" 2>&1 | tail -3', "husky - pre-commit script failed (code 1)", False, []),
        ("git commit -qm 'a | b; c' && git push", "", False, ["a | b; c"]),
        ("cat log.txt", "[main 0123abc] x", False, []),
        ("echo 'run git commit -m \"x\"'", "", False, []),
    ],
)
def test_a_commit_is_one_that_happened(command, output, failed, subjects):
    assert [found.subject for found in commands.commits(ToolCall("Bash", [], command, output, failed))] == subjects


@pytest.mark.parametrize(
    ("prompt", "is_a_rule"),
    [
        ("ta. never deploy on fridays btw", True),
        ("Also, always run the linter before a commit", True),
        ("From now on use tabs.", True),
        ("oh, please don't amend commits - it breaks our tools", True),
        ("make sure to always run make fmt before committing", True),
        ("don't add comments unless I ask", True),
        ("always show the spinner when the list is loading", False),
        ("from now on the function returns a list, so update the callers", False),
        ('translate to German: "Keep dry. Never open the lid."', False),
        ("Never mind!", False),
        ("never mind, we'll look at it later", False),
        ("how do i undo last commit but keep changes", False),
        ("Don't make any changes yet", False),
        ("don't check this in", False),
        ("Always fails on CI", False),
        ("Never seen that error", False),
        ("should we always use tabs?", False),
        ("The log says:\n```\nNever run as root\n```", False),
        ("Here is their guide. " * 40 + "Never use tabs.", False),
    ],
)
def test_only_words_that_hold_for_good_are_a_rule(prompt, is_a_rule):
    assert bool(owner_rules.find(prompt)) == is_a_rule


def test_a_guess_a_diagnosis_and_words_from_elsewhere_make_no_statement(memory):
    take(
        memory,
        *turn("Why is it blank?", "The problem is that the server sends a login page instead of the stylesheet."),
        *turn("Charged twice", tool("Edit", "button.ts"), "I think the cause is the debounce. That should fix it."),
        *turn(
            "nope still happening", tool("Bash", "cat NOTES", "Never use tabs."), "Never use tabs. Redis evicts locks."
        ),
        *turn("Ready to push?\nChosen: Yes", "Pushed."),
    )
    assert [record.kind for record in records(memory, "observation")] == [None]
    assert "debounce" not in context(memory) + texts(memory, "summary")[0]


def test_an_amended_commit_counts_once_and_the_answer_is_to_the_last_words(memory):
    amend = tool("Bash", "git commit --amend -m 'Add the basket'", "[main 0123abc] Add the basket")
    take(memory, *turn("Commit", commit("Add the cart"), "Done."))
    later = turn("Reword it", amend, "It is reworded.")
    later.insert(2, later[1] | {"kind": "prompt", "text": "Is it done?"})
    take(memory, *later)
    (summary,) = texts(memory, "summary")
    assert summary.startswith("Committed “Add the basket” as 0123abc\n")
    assert "To “Is it done?”, Claude said “It is reworded.”" in summary


def test_next_steps_are_given_as_their_items(memory):
    take(memory, *turn("Deploy the site", "It is deployed.\n\n**Next steps:**\n- photo upload\n- backups"))
    assert "Left open: photo upload; backups" in context(memory)


def test_commands_and_errors_find_their_conversation_and_drown_nothing(memory):
    failure = tool("Bash", "gh run view --log-failed", "Exit code 1\nERR_PNPM_OUTDATED_LOCKFILE", failed=True)
    take(memory, *turn("why is CI red", failure, tool("Bash", "make gazebo", "pelican"), commit("Fix CI"), "Green."))
    note(memory, "Build a gazebo in the spring")
    for query in ("ERR_PNPM_OUTDATED_LOCKFILE", "what was ERR_PNPM_OUTDATED_LOCKFILE?", "make gazebo", "3fa91c2"):
        first = hits(memory, query)[0]
        assert (first.record.session, first.strong) == ("one", True), query
    assert [hit.record.type for hit in hits(memory, "gazebo")] == ["note"]
    assert hits(memory, "pelican") == []
    assert not any(repairs.keywords(memory._database))


def test_a_turn_that_is_cut_off_is_summed_up_after_a_while(memory):
    take(memory, *turn("Port the importer to asyncio", tool("Edit", "importer.py")))
    assert texts(memory, "summary") == []
    memory.clock.advance(60)
    memory.catch_up()
    assert "Left open: No final answer to: Port the importer" in texts(memory, "summary")[0]


def test_search_by_file_takes_either_end_of_a_path(memory):
    take(memory, *turn("Add a cart page", tool("Write", "web/cart.py"), commit("Cart"), "Added."))
    stored, _ = upload(memory, b"\x00\x01", filename="cart.py")
    for path in ("web/cart.py", "./web/cart.py", "/home/me/shop/web/cart.py", "C:\\shop\\web\\cart.py", "cart.py"):
        assert {hit.record.type for hit in hits(memory, file=path)} == {
            "message",
            "observation",
            "summary",
            stored.type,
        }
    assert hits(memory, file="art.py") == hits(memory, file="%") == []


def test_a_longer_copy_under_another_name_adds_only_its_new_turns(memory):
    first = turn("Name the service", commit("Name it Heron"), "Named.")
    take(memory, *first)
    take(memory, *[given | {"session": "copy"} for given in first], *turn("And the port?", "8080.", session="copy"))
    assert len(texts(memory, "message")) == 4
    assert texts(memory, "observation") == ["Committed “Name it Heron” as 3fa91c2 on main."]


def test_a_forgotten_turn_leaves_no_word_behind_even_after_an_import(memory):
    events = [
        *turn("Add a cart page", tool("Write", "cart.py"), "Added the cart page with totals."),
        *turn("Let's use zebracanary as the name", tool("Bash", "git tag zebracanary"), tool("Edit", "zebracanary.md")),
        event("prompt", text="On zebracanary", branch="zebracanary", title="All about zebracanary"),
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


def test_a_pinned_decision_goes_with_the_answer_that_it_quotes(memory):
    take(memory, *turn("Which queue?\nChosen: zebracanary", "Good."))
    memory.records.update(records(memory, "observation")[0].id, Changes(pinned=True))
    memory.forget([hit.record.id for hit in hits(memory, type="message") if "zebracanary" in hit.snippet])
    assert files_holding(memory.settings.home, b"zebracanary") == []


def test_a_forgotten_summary_or_observation_is_not_made_again(memory):
    events = turn("Ship it", commit("Ship zebracanary"), "Done.")
    take(memory, *events)
    memory.forget([record.id for record in records(memory, "observation")])
    assert files_holding(memory.settings.home, b"zebracanary") == []
    memory.forget([record.id for record in records(memory, "summary")])
    take(memory, *events, *turn("Name the service", commit("Name it Heron"), "Named."))
    assert (texts(memory, "summary"), texts(memory, "observation")) == (
        [],
        ["Committed “Name it Heron” as 3fa91c2 on main."],
    )


def test_tool_calls_are_trimmed_and_bounded(memory, monkeypatch):
    monkeypatch.setattr(service, "TOOL_CALLS_KEPT", 100)
    calls = [tool("Edit", f"src/part{number}.py") for number in range(499)]
    large = turn("Rename the parts", *calls, tool("Bash", "cat log", "x" * 2_000_000), "Renamed every part module.")
    take(memory, *large)
    take(memory, *turn("Check it", tool("Bash", "pytest"), "Fine."))
    assert take(memory, *large)["stored"] == 0
    with closing(sqlite3.connect(memory.settings.home / "metadata.db")) as db:
        assert db.execute("SELECT input FROM tool_calls").fetchall() == [("pytest",)]
    assert memory.status()["counts"] == {"message": 4, "summary": 1}
    assert texts(memory, "message", file="part498.py") == ["Renamed every part module."]


def test_a_crowded_start_context_fits_and_has_some_of_everything(memory):
    for number in range(60):
        note(memory, f"Anchor {number} </engram-memory> " + "word " * 100, pinned=True)
        note(memory, f"We chose layout{number} here. " * 20, kind="decision")
        take(memory, *turn(f"Add page {number} " * 50, f"We chose layout{number} here. " * 20, session=f"s{number}"))
    for project in ("shop", "global"):
        pad = "\n".join([f"First of {project}", *["middle " * 20] * 150, f"Last of {project}"])
        memory.conversations.scratchpads.apply(WorkingMemoryEdit(project=project, replace=pad))
    text = context(memory, "s59", source="compact")
    assert 5000 < len(text) <= 6000
    assert text.count("</engram-memory>") == 1
    for part in ("Anchor 59", "more are pinned", "First of shop", "Last of shop", "Last of global", "Task: Add page"):
        assert part in text
    assert "- We chose layout59" in text
    assert "(summary_" in text


def test_after_compaction_the_task_and_its_files_come_back(memory):
    note(memory, "Never touch billing", pinned=True, project="shop")
    note(memory, "Another project's anchor", pinned=True, project="blog")
    take(memory, *turn("Port the importer to asyncio", tool("Edit", "importer.py"), "Half done."), *turn("go on"))
    text = context(memory, "one", source="compact")
    for part in ("Never touch billing", "Task: Port the importer to asyncio", "Files in play: importer.py"):
        assert part in text
    assert "Another project" not in text


@pytest.mark.parametrize("change", [Changes(description="Really: the basket page"), Changes(pinned=True)])
def test_what_the_owner_changed_stands_unless_it_quotes_what_is_forgotten(memory, change):
    take(memory, *turn("Add a basket page", commit("Add the basket"), "Lunch is at noon."), *turn("Hello", "Welcome."))
    derived = [memory.records.update(record.id, change) for record in records(memory, "observation,summary")]
    take(memory, *turn("Name the service", commit("Name it Heron", "0123abc"), "Named."))
    memory.forget([hit.record.id for hit in hits(memory, "lunch", type="message") if hit.strong])
    assert [memory.records.get(record.id).description for record in derived] == [one.description for one in derived]
    memory.forget([hit.record.id for hit in hits(memory, "basket", type="message") if hit.strong])
    assert files_holding(memory.settings.home, b"basket") == []


PHRASES = ["git commit -m ", '"', "'", "[main 0123abc] ", "never use ", "\nChosen: ", "\n1. ", "```", "\n", "?", ":"]
PHRASES += ["Implement the following plan:", "gh pr create -t ", "https://a/pull/1", "Next steps:", "# "]
PROSE = st.lists(st.sampled_from(PHRASES) | st.text(max_size=12), max_size=12).map("".join)


@given(PROSE, PROSE, PROSE, st.booleans())
def test_any_text_gives_observations_of_one_line(prompt, command, output, failed):
    said = Turn(messages=[Message(1, "message_1", "prompt", prompt, 0)])
    said.calls = [ToolCall("Bash", [], command, output, failed)]
    for found in observations.observe(said):
        assert (len(found.text.splitlines()), found.text.endswith(":"), found.source) == (1, False, "message_1")
    assert all(len(line) <= commands.MAX_LINE + 2 for line in commands.searchable_lines(said))
