import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory import BadInput, Draft
from tests.support.memory import MovedClock, found, hits, note

CHATTER = [
    "Bought milk and eggs", "The boiler broke again and the plumber cancelled", "I felt sick after lunch",
    "The cat knocked over the vase", "I like the blue mug", "Spent all night on a flaky test and got nowhere",
    "Grandma's funeral was this morning", "Vitamin C helps, so they say", "An agent called about the multi storey flat",
    "Working from home on src and app code, py 12", "It is not done, Don said",
]  # fmt: skip
LITERALS = ["don't", "src/app.py:12", "multi-agent", "C++", "@home", '"', "NOT", "*", "ECONNRESET: socket hang up"]


@pytest.fixture(params=["with models", "without models"])
def either_memory(request, open_memory, models_folder):
    memory = open_memory(models_folder) if request.param == "with models" else open_memory()
    memory.records.add([Draft(description=text) for text in CHATTER])
    return memory


@pytest.fixture
def memory(open_memory, models_folder):
    memory = open_memory(models_folder, MovedClock(), timezone="Asia/Tokyo")
    memory.records.add([Draft(description=text, timestamp="2026-01-05") for text in CHATTER])
    return memory


def index(memory):
    while memory._embedder.step() == 0:
        pass


def talk(memory, session, *turns, day="2026-02-01"):
    drafts = [
        Draft(type="message", session=session, speaker=speaker, description=text, timestamp=f"{day}T10:{minute:02}")
        for minute, (speaker, text) in enumerate(turns)
    ]
    return [record.id for record in memory.records.add(drafts)]


def test_a_stored_literal_is_found_first(either_memory):
    ids = {literal: note(either_memory, f"Remember that {literal} came up").id for literal in LITERALS}
    index(either_memory)
    for literal, memory_id in ids.items():
        first = hits(either_memory, literal)[0]
        assert (literal, first.record.id, first.strong) == (literal, memory_id, True)


def test_an_identifier_within_a_question_wins(memory):
    wanted = note(memory, "Traceback in billing/tax_rules.py")
    note(memory, "What went wrong in the billing tax rules was never clear")
    index(memory)
    assert found(memory, "what went wrong in billing/tax_rules.py?")[0] == wanted.id


def test_accents_case_and_unspaced_scripts_are_keyword_hits(open_memory):
    memory = open_memory()
    texts = ["部署之后用户登录恢复正常", "Café in Zürich", "昨日は東京でラーメンを食べた", "Große STRAẞE"]
    chinese, cafe, japanese, street = (note(memory, text).id for text in texts)
    asked = {
        "用户": chinese,
        "用户登录": chinese,
        "cafe zurich": cafe,
        "ラーメン": japanese,
        "京": japanese,
        "strasse": street,
    }
    assert {query: found(memory, query) for query in asked} == {query: [key] for query, key in asked.items()}


def test_a_question_finds_its_answer_in_other_word_forms(either_memory):
    wanted = note(either_memory, "Chose Prisma as ORM")
    index(either_memory)
    assert found(either_memory, "Which ORM did we end up choosing?")[0] == wanted.id


def test_a_long_note_is_one_hit_whose_snippet_is_the_matching_passage(memory):
    filler = "".join(
        f"On day {day} the quarterly figures were reviewed and the budget discussed. " for day in range(280)
    )
    long = note(memory, filler + "The spare key is under the blue flowerpot by the back door.")
    index(memory)
    answer = hits(memory, "how can I get into the house if I am locked out?")
    assert [hit.record.id for hit in answer].count(long.id) == 1
    assert answer[0].record.id == long.id
    assert "under the blue flowerpot" in answer[0].snippet


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("what felt like an accomplishment?", "Version 2.0 shipped to customers after three months of work"),
        ("what felt like an accomplishment?", "The release went out today and the team is done at last"),
        ("what made me sad?", "Grandma's funeral was this morning"),
    ],
)
def test_a_feeling_finds_what_caused_it(memory, question, answer):
    note(memory, answer)
    index(memory)
    assert hits(memory, question)[0].record.description == answer


def test_a_reply_is_found_by_the_question_before_it_and_a_named_speaker_goes_first(memory):
    _, reply = talk(
        memory, "1", ("user", "Which database should the shop use?"), ("assistant", "Go with the second one.")
    )
    first, second = (
        talk(memory, name, (name, f"I adore {food}"))[0] for name, food in [("A1", "figs"), ("B2", "plums")]
    )
    index(memory)
    assert reply in found(memory, "database for the shop", limit=2)
    assert found(memory, "What fruit does A1 adore?")[0] == first
    assert found(memory, "What fruit does B2 adore?")[0] == second


def test_a_named_date_lifts_what_was_told_around_it_however_old(memory):
    (old,) = talk(memory, "1", ("user", "We went hiking"), day="2011-05-09")
    (new,) = talk(memory, "2", ("user", "We went hiking"), day="2026-03-01")
    index(memory)
    assert found(memory, "hiking on 8 May 2011")[:2] == [old, new]


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "metadata"])
def test_yesterday_is_the_owners_day(memory, mode):
    times = ["2026-03-09T23:50", "2026-03-10T00:10", "2026-03-10T23:50", "2026-03-11T00:10"]
    ids = [note(memory, f"We decided on option {number}", timestamp=time).id for number, time in enumerate(times)]
    index(memory)
    assert found(memory, "yesterday", mode=mode) == found(memory, at="yesterday", mode=mode) == [ids[2], ids[1]]
    assert set(found(memory, "what did we decide yesterday?", mode=mode)) == {ids[1], ids[2]}


def test_a_time_word_that_a_memory_itself_uses_does_not_hide_it(memory):
    note(memory, "Watered the plants", timestamp="last Tuesday")
    wanted = note(memory, "Dentist on Tuesday at nine")
    index(memory)
    assert found(memory, "dentist on Tuesday")[0] == wanted.id


def test_what_was_never_stored_has_no_strong_hit(memory):
    index(memory)
    assert not any(hit.strong for hit in hits(memory, "the password of the router in the attic"))
    assert hits(memory, "who broke the vase?")[0].strong


def test_newest_lists_only_strong_hits_from_the_latest_back(memory):
    texts = ["The ladder is in the shed", "Lent the ladder to a neighbour for the gutters", "ladder"]
    ids = [note(memory, text, timestamp=f"2026-02-0{day}").id for day, text in zip((2, 3, 1), texts, strict=True)]
    index(memory)
    assert found(memory, "ladder", order="newest") == [ids[1], ids[0], ids[2]]


def test_like_finds_similar_texts_but_not_the_example(memory):
    example = note(memory, "The heating stopped working and nobody came to repair it")
    index(memory)
    similar = hits(memory, like=example.id)
    assert similar[0].record.description == CHATTER[1]
    assert example.id not in [hit.record.id for hit in similar]


def test_thousands_of_taps_fold_into_one_line_below_the_note(memory):
    wanted = note(memory, "The touchpad driver needs a kernel patch")
    for start in range(0, 5000, 1000):
        memory.records.add(
            [
                Draft(type="touch", description=f"Touched: a tap of {n} ms", timestamp=f"2026-02-{1 + n // 200:02}")
                for n in range(start, start + 1000)
            ]
        )
    index(memory)
    answer = hits(memory, "touchpad")
    (taps,) = (hit for hit in answer if hit.record.type == "touch")
    assert answer[0].record.id == wanted.id
    assert (taps.fold.count, taps.fold.first.day, taps.fold.last.day) == (5000, 1, 25)


def test_an_empty_memory_gives_an_empty_list(open_memory, models_folder):
    assert found(open_memory(models_folder), "anything yesterday in C++", order="newest") == []


PIECES = [*LITERALS, " ", "OR", "(", "^", "\0", "yesterday", "in May", "用", "sad", "photo of", "`", "%", "\\", "'"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map(" ".join))
def test_no_query_is_an_error(either_memory, query):
    assert len(found(either_memory, query, limit=3)) <= 3


def test_like_and_a_query_do_not_go_together(memory):
    with pytest.raises(BadInput, match="not both"):
        found(memory, "mug", like=found(memory)[0])
