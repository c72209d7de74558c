import subprocess
import sys

import pytest

from memory import Changes
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.maintenance.checks import check_memory
from tests.support.backups import contents, furnish, packed
from tests.support.conversations import tool, turn
from tests.support.memory import MovedClock, capture, drawing, files_holding, found, hits, note, upload


def merge(into, other):
    tally = into.backups.merge([packed(other)])
    into.catch_up()
    assert [check.text for check in check_memory(into.settings, into.clock, deep=True) if check.level == "fault"] == []
    return tally


def texts(memory, **filters):
    return sorted(hit.record.description for hit in hits(memory, limit=1000, **filters))


@pytest.fixture
def twins(furnished):
    return furnished("one"), furnished("other")


def test_everything_arrives_with_its_ids_and_vectors_and_only_once(make_memory, models_folder):
    laptop, pi = furnish(make_memory("laptop", models_folder)), make_memory("pi", models_folder)
    own = upload(pi, drawing("circle", "green", "PNG"), filename="pea.png", extracted_text="pea")[0]
    pi.catch_up()
    before, theirs = contents(pi), contents(laptop)
    tally = pi.backups.merge([packed(laptop)])
    assert (tally["added"], tally["known"], pi.status()["pending"]) == (len(theirs["records"]), 0, 0)
    joined = theirs | {"records": theirs["records"] | before["records"]}
    assert contents(pi) == joined
    assert pi.gallery.thumbnail(pi.records.get(own.id))
    for query in ("where is the key hidden?", "a blue square", "zurich"):
        assert found(pi, query)[0] == found(laptop, query)[0]
    again = merge(pi, laptop)
    assert (again["added"], again["updated"], again["readings"]) == (0, 0, 0)
    assert contents(pi) == joined
    assert merge(laptop, pi)["added"] == 1
    assert contents(laptop) == joined


def test_a_file_a_ref_and_a_conversation_that_both_hold_stay_one(make_memory):
    laptop, pi = make_memory("laptop"), make_memory("pi")
    pi.conversations.take(turn("Is the build green?", "It is.", session="earlier"))
    first = turn("Which ORM should we use?", tool("Edit", "db.ts"), "We decided to use Prisma.")
    second = turn("And for tests?", "We decided to use Vitest.")
    for memory, word, events in ((laptop, "warranty", first + second), (pi, "receipt", first)):
        upload(memory, b"the same bytes", filename=f"{word}.txt", description=word, tags=[word])
        note(memory, "once", ref="shared")
        memory.conversations.take(events)
        memory.catch_up()
    merge(pi, laptop)
    (file,) = hits(pi, type="document")
    assert (file.record.description, file.record.tags) == ("receipt\nwarranty", ["receipt", "warranty"])
    assert texts(pi, type="note") == ["once"]
    for kind in ("message", "observation", "summary"):
        assert texts(pi, type=kind, session="one") == texts(laptop, type=kind, session="one")
    assert pi.conversations.take(first + second)["stored"] == 0


def test_a_merged_conversation_goes_on_and_can_be_forgotten(make_memory, tmp_path):
    laptop, pi = make_memory("laptop"), make_memory("pi")
    pi.conversations.take(turn("Hello", "Hello.", session="earlier"))
    laptop.conversations.take(turn("Do we use Zebracanary as the ORM?", "We do."))
    laptop.catch_up()
    merge(pi, laptop)
    pi.conversations.take(turn("And for tests?", "We decided to use Vitest."))
    pi.catch_up()
    (summary,) = texts(pi, type="summary", session="one")
    assert "Zebracanary" in summary
    assert "Vitest" in summary
    pi.forget(found(pi, "Zebracanary", type="message", mode="metadata")[:1])
    assert files_holding(tmp_path / "pi", b"Zebracanary") == []


def test_projects_are_joined_by_their_repository_and_not_by_their_name(make_memory):
    laptop, pi = make_memory("laptop"), make_memory("pi")
    for memory, owners in ((laptop, "ab"), (pi, "b")):
        for owner in owners:
            project = {"key": f"example.org/{owner}/api", "name": "api"}
            session = f"{memory.settings.home.name}-{owner}"
            memory.conversations.take(turn(f"about {owner}", "Yes.", project=project, session=session))
    laptop.conversations.scratchpads.apply(WorkingMemoryEdit(project="b/api", append="both\nfrom the laptop"))
    pi.conversations.scratchpads.apply(WorkingMemoryEdit(project="api", append="both\nfrom the Pi"))
    merge(pi, laptop)
    merge(pi, laptop)
    assert texts(pi, type="message", project="api") == ["Yes.", "Yes.", "about b", "about b"]
    assert texts(pi, type="message", project="a/api") == ["Yes.", "about a"]
    assert (
        pi.conversations.scratchpads.apply(WorkingMemoryEdit(project="api")).text
        == "both\nfrom the Pi\nfrom the laptop"
    )


def test_what_was_forgotten_here_stays_forgotten_with_all_that_quotes_it(twins, tmp_path):
    one, other = twins
    one.forget([*found(one, "spare key", type="note")[:1], *found(one, type="image")])
    one.forget(found(one, "Prisma", type="message", mode="metadata")[:1])
    assert merge(one, other)["added"] == 0
    for needle in (b"spare key", b"Prisma", drawing("circle", "red")):
        assert files_holding(tmp_path / "one", needle) == []


def test_a_merge_erases_nothing_that_only_the_other_side_forgot(twins):
    one, other = twins
    before = contents(one)
    other.forget(found(other, type="note"))
    merge(one, other)
    assert contents(one) == before
    assert note(one, "again", ref="plan-1").description == "Repot the fig in spring"


def test_corrections_travel_and_an_older_backup_does_not_undo_them(twins):
    one, other = twins
    key, old = found(one, "spare key", type="note")[0], packed(one)
    other.records.update(key, Changes(description="The spare key is in the shed", pinned=False))
    assert merge(one, other)["updated"] == 1
    one.backups.merge([old])
    assert (one.records.get(key).description, one.records.get(key).pinned) == ("The spare key is in the shed", False)
    assert found(one, "shed") == [key]


def test_where_both_sides_corrected_a_memory_neither_text_is_lost(twins):
    one, other = twins
    key = found(one, "spare key", type="note")[0]
    one.records.update(key, Changes(description="In the shed"))
    other.records.update(key, Changes(description="With the neighbour"))
    merge(one, other)
    merge(one, other)
    assert one.records.get(key).description == "In the shed\nWith the neighbour"


def test_corrections_to_different_fields_both_hold(twins):
    one, other = twins
    key = found(one, "spare key", type="note")[0]
    one.records.update(key, Changes(description="The key is safe"))
    other.records.update(key, Changes(pinned=False, project="house", timestamp="2020-01-02T03:04Z"))
    merge(one, other)
    record = one.records.get(key)
    assert (record.description, record.pinned, record.project) == ("The key is safe", False, "house")
    assert record.timestamp.year == 2020


def test_a_link_and_a_line_that_were_removed_here_do_not_come_back(twins):
    one, other = twins
    key, plan = (found(one, words, type="note")[0] for words in ("spare key", "repot"))
    one.links.set(plan, "led_to", key, present=False)
    one.conversations.scratchpads.apply(WorkingMemoryEdit(project="shop", replace="Next: deploy"))
    before = contents(one)
    merge(one, other)
    assert contents(one) == before


def test_a_day_that_both_lived_through_gets_one_digest_of_both(make_memory):
    laptop, pi = make_memory("laptop", clock=MovedClock()), make_memory("pi", clock=MovedClock())
    for memory, text in ((laptop, "Paid the rent"), (pi, "Fed the cat")):
        memory.days.step()
        note(memory, text)
        memory.clock.advance(86_400 + len(text))
        memory.days.step()
    merge(pi, laptop)
    (digest,) = texts(pi, type="summary")
    assert "Paid the rent" in digest
    assert "Fed the cat" in digest


def test_setting_our_clock_does_not_move_their_times(make_memory):
    laptop, pi = make_memory("laptop"), make_memory("pi", clock=MovedClock(trusted=False))
    theirs = note(laptop, "on time")
    note(pi, "early")
    merge(pi, laptop)
    pi.clock.jump(5 * 86_400)
    pi.clock.trusted = True
    pi.catch_up()
    assert pi.records.get(theirs.id).timestamp == theirs.timestamp


KILLED_WHILE_MERGING = """
import os, sys
from memory import Memory, MemorySettings
from memory.backup.merge.files import FileMerger
FileMerger.sync = lambda _: os._exit(9)
Memory(MemorySettings(home=sys.argv[1], models_folder="none")).backups.merge([sys.stdin.buffer.read()])
"""


def test_a_merge_that_is_killed_leaves_no_stray_file_and_can_be_run_again(make_memory, furnished, tmp_path):
    laptop = furnished("laptop")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_MERGING, tmp_path / "pi"], input=packed(laptop))
    assert killed.returncode == 9
    assert list((tmp_path / "pi").glob("derived/*/*/*.jpg"))
    pi = make_memory("pi")
    assert list((tmp_path / "pi").rglob("*.jpg")) == []
    merge(pi, laptop)
    assert contents(pi) == contents(laptop)


def test_a_capture_whose_bytes_are_here_already_shares_the_file(make_memory):
    laptop, pi = make_memory("laptop", clock=MovedClock()), make_memory("pi")
    theirs, ours = capture(laptop, drawing()), capture(pi, drawing())
    merge(pi, laptop)
    assert len(list(pi.settings.home.glob("assets/*/*/*"))) == 1
    pi.forget([ours.id])
    assert pi.file_of(pi.records.get(theirs.id)).read_bytes() == drawing()
