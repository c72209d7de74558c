from contextlib import closing
from types import SimpleNamespace

import pytest

from workers import Worker, WorkerTimeout, speed
from workers.speed import Deadline


@pytest.fixture
def machine(monkeypatch):
    """A clock that the test moves, and a slowness that it sets."""
    machine = SimpleNamespace(now=0.0, slowness=1.0, measured=0)

    def slowness():
        machine.measured += 1
        return machine.slowness

    monkeypatch.setattr(speed, "slowness", slowness)
    return machine


def test_slowness_is_the_time_of_a_round_against_the_references(monkeypatch):
    rounds = []
    monkeypatch.setattr(speed.zlib, "compress", lambda _: rounds.append(1))
    monkeypatch.setattr(speed, "time", SimpleNamespace(monotonic=lambda: len(rounds) * 20 * speed.ROUND_SECONDS))
    assert speed.slowness() == pytest.approx(20)


@pytest.mark.parametrize(("slowness", "allowed"), [(0.5, 10), (5, 10), (20, 40), (10_000, 200)])
def test_a_deadline_grows_with_the_slowness_within_bounds(machine, slowness, allowed):
    machine.slowness, deadline = slowness, Deadline(10, lambda: machine.now)
    machine.now = 9
    assert (deadline.left(), machine.measured) == (1, 0)
    machine.now = allowed - 0.5
    assert deadline.left() == 0.5
    machine.now = allowed
    assert deadline.left() == 0
    assert str(deadline).startswith(f"{allowed} s")


def test_it_follows_a_machine_that_slows_further_but_once_passed_it_stays_passed(machine):
    deadline = Deadline(10, lambda: machine.now)
    for machine.now, machine.slowness, left in ((10, 10, 10), (20, 20, 20), (40, 1, 0), (41, 100, 0)):
        assert deadline.left() == left


def test_a_worker_on_a_slow_machine_gets_longer_unless_its_deadline_is_exact(machine, monkeypatch):
    machine.slowness = 1e9
    monkeypatch.setattr(speed, "MAX_STRETCH", 60_000)
    with closing(Worker("test", "tests.workers.subject:Subject")) as worker:
        assert worker.call("pid", deadline=0.001) == worker.pid
        with pytest.raises(WorkerTimeout, match=r"within 0\.001 s$"):
            worker.call("hang_holding_the_gil", deadline=0.001, exact=True)


def test_a_hang_is_still_ended_on_a_slow_machine(machine):
    machine.slowness = 50
    worker = Worker("test", "tests.workers.subject:Subject")
    with closing(worker), pytest.raises(WorkerTimeout, match="allowing for this machine's speed"):
        worker.call("hang_holding_the_gil", deadline=0.01)
