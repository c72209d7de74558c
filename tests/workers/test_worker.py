import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.processes import is_gone
from tests.support.waiting import until
from workers import Worker, WorkerDied, WorkerFailed, WorkerTimeout

SUBJECT = "tests.workers.subject:Subject"


@pytest.fixture
def worker():
    with closing(Worker("test", SUBJECT)) as worker:
        yield worker


def test_what_a_child_prints_goes_to_standard_error(worker, capfd):
    assert worker.call("pid", deadline=30) == worker.pid
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "noise in a call" in printed.err


def test_an_exception_keeps_its_message_and_the_child(worker):
    pid = worker.call("pid", deadline=30)
    with pytest.raises(WorkerFailed, match="no such thing") as caught:
        worker.call("fail", deadline=30)
    assert caught.value.kind == "ValueError"
    assert worker.pid == pid


def test_a_hung_child_is_killed_and_the_next_call_starts_afresh(worker):
    first = worker.call("pid", deadline=30)
    with pytest.raises(WorkerTimeout):
        worker.call("hang_holding_the_gil", deadline=0.1)
    assert is_gone(first)
    assert worker.call("pid", deadline=30) != first


def test_half_an_answer_is_a_death_like_any_other(worker):
    with pytest.raises(WorkerDied, match="SIGABRT"):
        worker.call("crash_while_answering", deadline=30)
    assert worker.call("pid", deadline=30) == worker.pid


def test_repeated_crashes_back_off():
    now = [0.0]
    with closing(Worker("test", SUBJECT, monotonic=lambda: now[0])) as worker:
        for _ in range(2):
            with pytest.raises(WorkerDied, match="SIGABRT"):
                worker.call("crash", deadline=30)
        with pytest.raises(WorkerDied, match="tried again in 1 s"):
            worker.call("pid", deadline=30)
        now[0] = 1.5
        assert worker.call("pid", deadline=30)


def test_an_idle_child_is_closed_in_order(tmp_path):
    with closing(Worker("test", SUBJECT, tmp_path / "closed", idle_seconds=0.05)) as worker:
        pid = worker.call("pid", deadline=30)
        until(lambda: is_gone(pid))
    assert (tmp_path / "closed").exists()


def test_stop_cuts_a_call_short(worker, tmp_path):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(worker.call, "hang_holding_the_gil", tmp_path / "busy", deadline=60)
        until((tmp_path / "busy").exists)
        worker.stop()
        assert str(call.exception()) == "the test worker was stopped"


def test_a_watcher_that_raises_ends_the_child(worker):
    def too_big():
        raise MemoryError

    with pytest.raises(MemoryError):
        worker.call("hang_holding_the_gil", deadline=60, watch=too_big)
    assert worker.pid is None


def test_a_wedged_child_and_its_own_child_die_with_a_killed_parent(tmp_path):
    program = f"""
from workers import Worker
worker = Worker("test", {SUBJECT!r})
print(worker.call("pid", deadline=30), worker.call("spawn", deadline=30), flush=True)
worker.call("hang_holding_the_gil", {str(tmp_path / "busy")!r}, deadline=600)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        pids = [int(word) for word in parent.stdout.readline().split()]
        until((tmp_path / "busy").exists)
        assert len(pids) == 2
        assert not any(map(is_gone, pids))
        parent.kill()
    until(lambda: all(map(is_gone, pids)))


def test_a_pause_does_not_count_towards_a_deadline(worker):
    pid = worker.call("pid", deadline=30)
    with ThreadPoolExecutor() as pool:
        with worker.paused():
            answer = pool.submit(worker.call, "pid", deadline=0.5)
            with pytest.raises(TimeoutError):
                answer.result(1)
        assert answer.result() == pid
