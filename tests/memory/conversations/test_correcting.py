"""What follows a corrected message or a forgotten project, and what is left alone."""

from memory import Changes
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.search.query import Filters
from tests.support.backups import packed
from tests.support.conversations import event, tool, turn
from tests.support.memory import MovedClock, files_holding, hits, note

COMMIT = tool("Bash", "git commit -m 'Add the basket'", "[main 1a2b3c4] Add the basket\n 1 file changed")
BLOG = {"key": "example.org/acme/blog", "name": "blog"}


def texts(memory, kind):
    return sorted(hit.record.description for hit in hits(memory, type=kind, limit=50))


def talk(memory, events):
    memory.conversations.take(events)
    memory.catch_up()
    return [hit.record for hit in hits(memory, type="message", limit=50)][-1]


def test_a_secret_edited_out_of_a_message_leaves_its_observation_and_summary_and_the_rest_stays(open_memory):
    memory = open_memory()
    events = turn("From now on, always sign in with zebra7731.", COMMIT, "Done.")
    prompt = talk(memory, events)
    assert all("zebra7731" in " ".join(texts(memory, kind)) for kind in ("observation", "summary"))

    memory.records.update(prompt.id, Changes(description="From now on, always sign in with the vault."))
    assert files_holding(memory.settings.home, b"zebra") == []
    commit, rule = texts(memory, "observation")
    assert "Add the basket" in commit
    assert "the vault" in rule
    assert "the vault" in texts(memory, "summary")[0]
    assert hits(memory, '"git commit"')

    events[0]["title"] = "Signing in with zebra7731"
    talk(memory, [*events, event("compacted", text="The owner signs in with zebra7731")])
    assert files_holding(memory.settings.home, b"zebra") == []


def test_a_merge_does_not_bring_back_the_observation_of_a_corrected_message(make_memory):
    memory = make_memory("home")
    prompt = talk(memory, turn("From now on, always sign in with zebra7731.", "Done."))
    before = packed(memory)
    memory.records.update(prompt.id, Changes(description="Sign in, please."))
    memory.backups.merge([before])
    memory.catch_up()
    assert files_holding(memory.settings.home, b"zebra") == []


def test_a_corrected_summary_stays_unless_it_quotes_the_removed_word(open_memory):
    memory = open_memory()
    prompt = talk(memory, turn("Please open the gate with zebra7731 on Mondya", "Done."))
    (summary,) = hits(memory, type="summary")
    memory.records.update(summary.record.id, Changes(description="We used zebra7731"))
    memory.records.update(prompt.id, Changes(description="Please open the gate with zebra7731 on Monday"))
    memory.catch_up()
    assert texts(memory, "summary") == ["We used zebra7731"]
    memory.records.update(prompt.id, Changes(description="Please open the gate on Monday"))
    assert files_holding(memory.settings.home, b"zebra") == []


def test_a_secret_edited_out_of_a_commit_leaves_its_subject_the_tool_call_and_the_summary(open_memory):
    memory = open_memory()
    talk(
        memory, turn("Commit it", tool("Bash", "git commit", "[main 1a2b3c4] Use zebra7731\n 1 file changed"), "Done.")
    )
    (commit,) = hits(memory, type="observation")
    memory.records.update(commit.record.id, Changes(description="Committed the new code."))
    memory.catch_up()
    assert files_holding(memory.settings.home, b"zebra") == []
    assert texts(memory, "observation") == ["Committed the new code."]


def test_a_digest_follows_a_correction(open_memory):
    memory = open_memory(clock=(clock := MovedClock()))
    memory.days.step()
    record = note(memory, "The gate opens with zebra7731")
    clock.advance(86_400)
    memory.days.step()
    memory.records.update(record.id, Changes(description="The gate opens with a key"))
    assert "opens with a key" in texts(memory, "summary")[0]
    assert files_holding(memory.settings.home, b"zebra") == []


def test_a_forgotten_project_takes_its_tool_calls_and_working_memory_and_neither_comes_back(make_memory):
    memory = make_memory("home")
    pages = memory.conversations.scratchpads
    events = [*turn("Mend the basket", "Done."), *turn("", tool("Bash", "deploy zebra"))[1:]]
    talk(memory, [*events, *turn("", tool("Bash", "deploy okapi"), session="other", project=BLOG)[1:]])
    for project, text in {"shop": "zebra", "blog": "okapi", "global": "tapir"}.items():
        pages.apply(WorkingMemoryEdit(project=project, append=text, status=None if project == "global" else text))
    before, shop = packed(memory), Filters(project="shop")

    assert memory.leftovers(Filters(project="shop", type=["note"])) == []
    assert memory.leftovers(Filters(session="one")) == ["the tool calls of 1 turn with no message"]
    assert memory.leftovers(shop) == ["the tool calls of 1 turn with no message", "the project's working memory"]
    memory.forget_matching(shop, memory.count(shop))
    assert files_holding(memory.settings.home, b"zebra") == files_holding(memory.settings.home, b"shop") == []
    assert len(memory.leftovers(Filters(project="blog"))) == 2
    assert pages.apply(WorkingMemoryEdit()).text == "tapir"

    memory.conversations.take(events)
    assert files_holding(memory.settings.home, b"zebra") == []
    memory.forget_matching(shop, 0)
    memory.backups.merge([before])
    memory.catch_up()
    assert files_holding(memory.settings.home, b"zebra") == []


def test_forgetting_a_period_takes_only_the_tool_calls_of_that_period(open_memory):
    memory = open_memory()
    early, late = (turn("", tool("Bash", f"deploy {name}"))[1] for name in ("zebra", "okapi"))
    memory.conversations.take([early | {"at": "2026-03-01T12:00:00Z"}, late])
    memory.forget_matching(Filters(at="2026-03-01"), 0)
    assert files_holding(memory.settings.home, b"zebra") == []
    assert files_holding(memory.settings.home, b"okapi")
