import pytest

from memory import BadInput, NotFound
from tests.support.memory import found, hits, note


@pytest.fixture
def memory(open_memory):
    return open_memory()


def test_trace_gives_neighbours_or_the_shortest_path_through_a_cycle(memory):
    a, b, c, d, e, alone = (note(memory, name).id for name in "abcdef")
    for origin, target in [(a, b), (b, c), (c, d), (d, e), (e, a), (a, b)]:
        memory.links.set(origin, "Led to", target)
    assert set(memory.links.trace(a).links) == {(a, "led_to", b), (e, "led_to", a)}
    assert memory.links.trace(a, d).links == [(e, "led_to", a), (d, "led_to", e)]
    assert memory.links.trace(a, alone).links == []
    memory.forget([e])
    memory.links.set(c, "led_to", d, present=False)
    assert memory.links.trace(d).links == []


def test_a_superseded_memory_ranks_below_its_successor_and_names_it(memory):
    old, newer, newest = (
        note(memory, text).id for text in ("The wifi password is swordfish", "Now marlin", "Now tuna")
    )
    memory.links.set(newer, "supersedes", old)
    memory.links.set(newest, "supersedes", newer)
    answer = hits(memory, "wifi password")
    assert [(hit.record.id, hit.record.superseded_by) for hit in answer] == [
        (newest, None),
        (newer, newest),
        (old, newer),
    ]
    assert answer[0].score > answer[1].score > answer[2].score
    memory.links.set(old, "supersedes", newest)
    assert len(found(memory, "wifi password")) == 3


def test_a_bad_link_is_named(memory):
    a, b = note(memory, "a").id, note(memory, "b").id
    for link, named in [
        ((a, "-->", b), "-->"),
        ((a, "", b), "relation"),
        ((a, "proves", a), "itself"),
        ((a, "x", "b"), "'b'"),
    ]:
        with pytest.raises(BadInput, match=named):
            memory.links.set(*link)
    with pytest.raises(NotFound, match="no such link"):
        memory.links.set(a, "proves", b, present=False)
