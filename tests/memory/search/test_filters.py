import pytest

from memory import BadInput, Changes
from tests.support.memory import MovedClock, found, note


@pytest.fixture
def memory(open_memory, models_folder):
    memory = open_memory(models_folder, MovedClock(), timezone="Asia/Tokyo")
    note(memory, "Tea with milk", ref="late", timestamp="2026-03-09T23:50", tags="Drink,hot", project="a")
    note(memory, "Tea with lemon", ref="early", timestamp="2026-03-10T00:10", tags="drink", project="b", session="s")
    note(memory, "Tea was spilt", ref="old", timestamp="2020-01-01", type="message", source="session")
    memory.catch_up()
    return memory


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, {"late", "early", "old"}),
        ({"type": "message"}, {"old"}),
        ({"type": "message,note"}, {"late", "early", "old"}),
        ({"source": "user_uploaded"}, {"late", "early"}),
        ({"tags": "DRINK"}, {"late", "early"}),
        ({"tags": ["drink", "hot"]}, {"late"}),
        ({"project": "b"}, {"early"}),
        ({"project": "b' OR 1 --"}, set()),
        ({"session": "s"}, {"early"}),
        ({"since": "2026-03-10"}, {"early"}),
        ({"since": "2026-03-09", "until": "2026-03-09"}, {"late"}),
        ({"until": "2026-03-09T14:50Z"}, {"late", "old"}),
        ({"since": "2026-03-11", "by": "stored"}, {"late", "early", "old"}),
    ],
)
def test_a_filter_holds_in_every_mode(memory, filters, expected):
    for query, mode in [("", "hybrid"), ("tea", "hybrid"), ("tea", "semantic"), ("tea", "metadata")]:
        assert {memory.records.get(key).ref for key in found(memory, query, mode=mode, **filters)} == expected


def test_with_no_query_the_newest_come_first(memory):
    assert [memory.records.get(key).ref for key in found(memory)] == ["early", "late", "old"]
    assert [memory.records.get(key).ref for key in found(memory, recent=True, limit=1)] == ["old"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"since": "2026-13-45"}, "2026-13-45"),
        ({"since": "2026-03-10", "until": "2026-03-01"}, "after it ends"),
        ({"limit": 0}, "limit"),
        ({"type": "dream"}, "type"),
    ],
)
def test_a_bad_filter_is_named(open_memory, options, named):
    with pytest.raises(BadInput, match=named):
        found(open_memory(), **options)


def test_a_project_searched_again_shows_what_was_added_changed_and_forgotten(memory):
    (first,) = found(memory, "a hot drink", project="a", mode="semantic")
    second = note(memory, "A puppy", project="a").id
    memory.catch_up()
    assert found(memory, "dog", project="a", mode="semantic") == [second, first]
    memory.records.update(first, Changes(description="The dog"))
    memory.catch_up()
    assert found(memory, "dog", project="a", mode="semantic") == [first, second]
    memory.forget([first])
    assert found(memory, "dog", project="a", mode="semantic") == [second]
