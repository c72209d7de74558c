import re

import pytest

from memory import Changes
from tests.support import fortnight
from tests.support.conversations import context, recall, turn
from tests.support.memory import MovedClock, found, hits, note


@pytest.fixture
def memory(open_memory, models_folder):
    memory = open_memory(models_folder, MovedClock())
    memory.conversations.recaller.models.text.warm()
    return memory


def noted(memory, *texts, **fields):
    ids = [note(memory, text, timestamp=f"2026-03-{day:02}", **fields).id for day, text in enumerate(texts, 1)]
    memory.catch_up()
    return ids


def later(memory, question, memory_id):
    (hit,) = [hit for hit in hits(memory, question) if hit.record.id == memory_id]
    return hit.to_json()["later"]


def test_a_moved_appointment_leads_and_is_offered_with_the_old_one(memory):
    old, new, _ = noted(
        memory,
        "Dentist appointment with Dr. Okafor on 7 January at 10:30",
        "Okafor's office rang, moved to the 14th, 3pm",
        "The boiler needs a service",
    )
    assert found(memory, "when is my dentist appointment")[:2] == [new, old]
    assert (later(memory, "dentist appointment", old), later(memory, "dentist appointment", new)) == ([new], [])
    assert f"Later, and perhaps the current word: {new}" in recall(memory, "when is my dentist appointment again")
    assert found(memory, "when was my dentist appointment originally")[0] == old
    assert memory.records.get(old).superseded_by is None


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ("My gym locker is 114", "My pool locker is now 37", "what is my gym locker"),
        ("Staging listens on port 8443", "Grafana listens on port 3000", "which port is staging on"),
        ("Dad's cardiology appointment is 12 January", "Dad's hearing appointment is 26 January", "Dad's heart doctor"),
        ("Mia is allergic to hazelnuts", "Gave Mia her present", "what is Mia allergic to"),
    ],
)
def test_what_the_question_tells_apart_keeps_its_place(memory, first, second, question):
    wanted, _ = noted(memory, first, second)
    assert found(memory, question)[0] == wanted


def test_later_ones_follow_corrections_erasures_and_projects(memory):
    old, second, third = noted(memory, *(f"The bike lock code is {code}" for code in ("4471", "now 9032", "now 1188")))
    assert later(memory, "bike lock", old) == [third, second]
    memory.forget([third])
    assert later(memory, "bike lock", old) == [second]
    memory.records.update(second, Changes(description="Buy oat milk"))
    memory.catch_up()
    assert later(memory, "bike lock", old) == []
    (here,) = noted(memory, "The cache lives for ten minutes", project="shop")
    note(memory, "The cache lives for an hour now", project="blog")
    memory.catch_up()
    assert later(memory, "cache", here) == []


def test_a_successor_inherits_the_pin_and_the_kind(memory):
    pinned, rule = note(memory, "Bike lock: 4471", pinned=True), note(memory, "Use npm", kind="rule")
    for old, text in ((pinned, "Bike lock: 9032"), (rule, "Use pnpm")):
        memory.links.set(note(memory, text).id, "supersedes", old.id)
    assert re.findall(r"## \w+|4471|9032|Use \w+", context(memory)) == ["## Rules", "Use pnpm", "## Pinned", "9032"]


def test_asking_again_and_again_does_not_bury_the_answer(memory):
    (answer,) = noted(memory, "The backup drive is labelled tidewater.")
    question = "what is the backup drive labelled?"
    for session in "abcde":
        memory.conversations.take(turn(question, "The backup drive is labelled tidewater, you said.", session=session))
        memory.catch_up()
        assert found(memory, question)[0] == answer
        assert answer in recall(memory, question, session=f"after {session}")


def test_a_message_and_what_was_made_of_it_are_one_hit(memory):
    memory.conversations.take(turn("Never deploy the storefront on Fridays.", "Understood."))
    memory.catch_up()
    assert {hit.record.type for hit in hits(memory)} == {"message", "observation", "summary"}
    assert len([hit for hit in hits(memory, "deploy on Fridays") if "Fridays" in hit.snippet]) == 1


def test_a_question_that_matches_brings_its_reply(memory):
    noted(memory, "The invoice printer is out of toner", "Invoices are sent monthly")
    memory.conversations.take(turn("Which library do we use to render the invoices?", "WeasyPrint, since June."))
    memory.catch_up()
    assert "WeasyPrint, since June." in [hit.snippet for hit in hits(memory, "library to render invoices")[:2]]


def test_in_a_fortnight_what_changed_is_found_and_the_old_is_never_offered_alone(open_memory, models_folder, data):
    memory = open_memory(models_folder, MovedClock(fortnight.LAST_AFTERNOON), timezone=fortnight.ZONE.key)
    fortnight.store(memory, fortnight.load(data))
    memory.conversations.recaller.models.text.warm()
    missed = []
    for question, (current, old) in fortnight.CHANGED.items():
        first = hits(memory, question)[0]
        if not any(re.search(current, hit.snippet) for hit in (first, *first.later)):
            missed.append(question)
        project = dict.fromkeys(("key", "name"), "birdlog" if "birdlog" in question else "parcelhub")
        offered = recall(memory, question, session=question, project=project)
        assert re.search(current, offered) or not re.search(old, offered), offered
    assert len(missed) <= 2, missed
    assert "Dogs need written consent" in hits(memory, "can I get a dog in this flat?")[0].snippet


def test_talk_that_only_shares_the_words_of_the_trade_is_not_later(memory):
    said = ["launch a draft PR for this branch", "accidentally switched branches, raise the draft PR again"]
    said += ["The staging server listens on 8443", "the staging server moved to 9443"]
    for session, prompt in enumerate(said):
        memory.conversations.take(turn(prompt, "Right.", session=str(session)))
    memory.catch_up()
    followed = {
        hit.snippet: [one.snippet for one in hit.later]
        for question in ("draft PR branch", "staging server")
        for hit in hits(memory, question, type="message")
        if hit.later
    }
    assert followed == {said[2]: [said[3]]}


@pytest.mark.parametrize(
    ("old", "new", "prompt"),
    [
        ("The ladder lives in the garage", "Ladder's hanging on the new hooks in the shed", "where's the ladder"),
        (
            "Rent is 1,250 a month, due on the 1st.",
            "Signed the lease renewal, 1,340 a month.",
            "how much do I pay the landlord?",
        ),
    ],
)
def test_a_short_or_reworded_question_is_offered_both_notes(memory, old, new, prompt):
    both = noted(memory, old, new)
    offered = recall(memory, prompt)
    assert all(memory_id in offered for memory_id in both)
