import pytest

from memory import BadInput
from memory.views.timeline import TimelineQuery
from tests.support.memory import MovedClock, capture, drawing, note


@pytest.fixture
def morning(open_memory):
    clock = MovedClock()
    memory = open_memory(clock=clock)
    steps = [
        lambda: note(memory, "first", project="a"),
        *[lambda: note(memory, "Touched", type="touch")] * 40,
        lambda: capture(memory, drawing()),
        lambda: note(memory, "middle", type="message", project="a"),
        lambda: note(memory, "elsewhere", project="b"),
        lambda: note(memory, "last"),
    ]
    for number, step in enumerate(steps):
        step()
        memory.readings.add(20 + number / 10, 40, simulated=False)
        clock.advance(60)
    return memory


def shown(timeline):
    return [entry.fold.count if entry.fold else entry.record.description for entry in timeline.entries]


def test_a_period_shows_all_types_in_order_with_the_climate(morning):
    day = morning.timeline(TimelineQuery(at="today"))
    assert shown(day) == ["first", 40, "", "middle", "elsewhere", "last"]
    assert day.climate["temperature_c"] == (20, 24.4)
    assert morning.timeline(TimelineQuery(at="yesterday")).to_json()["climate"] is None


def test_a_long_period_says_where_to_go_on(morning):
    start = morning.timeline(TimelineQuery(limit=4))
    rest = morning.timeline(TimelineQuery(since=start.more_since))
    assert shown(start) + shown(rest) == shown(morning.timeline(TimelineQuery()))
    assert rest.more_since is None


def test_around_a_memory_other_projects_can_be_left_out(morning):
    middle = morning.timeline(TimelineQuery()).entries[3].record.id
    around = morning.timeline(TimelineQuery(id=middle, project="a", limit=7))
    assert (shown(around), around.focus) == (["first", 40, "", "middle", "last"], middle)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"id": "mug"}, "not an id"), ({"at": "03/04/2026"}, "ambiguous"), ({"at": "May", "since": "May"}, "one of")],
)
def test_a_bad_request_is_named(morning, options, named):
    with pytest.raises(BadInput, match=named):
        morning.timeline(TimelineQuery(**options))
