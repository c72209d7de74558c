import pytest

from creature import questions
from creature.start_context import prompt_context
from memory import Query
from memory.api import RecallRequest
from tests.support.conversations import SHOP, tool, turn
from tests.support.memory import note


@pytest.fixture
def life(live):
    life = live()  # on Wednesday 11 March 2026
    life.memory.conversations.take(turn("Add a basket page", tool("Edit", "basket.ts"), "The basket page is there."))
    note(life.memory, "Write the checkout tests", kind="task", project="shop")
    note(life.memory, "Repaint the header", kind="task", project="blog")
    note(life.memory, "Always use pnpm", kind="rule")
    note(life.memory, "Prices are cents", kind="decision", timestamp="2026-03-10T10:00")
    note(life.memory, "Dentist on 7 April at 10:30", timestamp="2026-03-01")
    note(life.memory, "We went to Lyon in April", timestamp="2026-03-01")
    note(
        life.memory, "The shop is still open, and a sale is coming up, whatever my preferences", timestamp="2026-01-05"
    )
    life.remind("Renew the domain", at="2026-04-20 09:00")
    life.memory.catch_up()
    return life


def search(life, question, **options):
    return questions.search(life.creature, Query(query=question, **options))


@pytest.mark.parametrize(
    ("question", "named", "left_out"),
    [
        ("what did I work on yesterday?", ["basket"], ["checkout"]),
        ("What have we been working on since Monday", ["basket", "cents"], ["Dentist"]),
        ("where did we leave off?", ["basket", "checkout"], ["pnpm"]),
        ("what is still open?", ["checkout", "header"], ["sale"]),
        ("what's left to do on blog?", ["header"], ["checkout"]),
        ("what is coming up in April?", ["Dentist", "domain"], ["Lyon", "sale"]),
        ("anything coming up?", ["Dentist"], ["domain"]),
        ("what is coming up in September?", ["Nothing is recorded"], ["Dentist"]),
        ("what are my preferences?", ["pnpm"], ["cents"]),
        ("what did we decide yesterday?", ["cents"], ["basket"]),
    ],
)
def test_a_question_for_an_overview_gets_that_part_of_the_briefing(life, question, named, left_out):
    text = search(life, question)["briefing"]
    assert [word for word in named + left_out if word in text] == named


def test_the_hits_are_what_the_briefing_names(life):
    assert search(life, "open tasks", project="blog")["results"][0]["description"] == "Repaint the header"


@pytest.mark.parametrize(
    "question", ["what did we decide about prices?", "what is open in the editor", "open the shop"]
)
def test_a_question_about_a_subject_is_a_search(life, question):
    assert "briefing" not in search(life, question)


def test_the_prompt_hook_answers_for_the_present_project(life):
    told = prompt_context(life.creature, RecallRequest(session="two", project=SHOP, prompt="what's still open?"))
    assert ("checkout" in told["context"], "header" in told["context"]) == (True, False)


def test_pats_are_counted(life):
    life.touch(0.2), life.wait(60), life.touch(0.2), life.wait(60)
    answer = search(life, "how many times were you patted today?")
    assert answer["notes"][0].startswith("Touches: 2,")
    assert [(hit["type"], hit["match"]) for hit in answer["results"]] == [("touch", "strong")] * 2
