import getpass
import json
import socket

import pytest

from engram.doctor import benchmark
from memory.api import ModelDamaged, Trial


def test_it_times_the_models_that_are_here_and_tells_nothing_personal(make_daemon, models_folder, tmp_path):
    (models := tmp_path / "zebra-models").mkdir()
    (models / "minilm").symlink_to(models_folder / "minilm")
    (home := tmp_path / "zebra-home").mkdir()
    done = make_daemon(home=home, models=models).run("doctor", "--benchmark", "--deep", "--json")
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)["results"]
    assert [one["work"] for one in results[:-1] if one["each_seconds"]] == [
        "Plain code (zlib)",
        "Store a note (one synced write)",
        "Index or ask a sentence (MiniLM)",
    ]
    assert results[3]["missing"] == "needs `engram models`"
    assert results[-1]["each_seconds"] or results[-1]["missing"] == "needs the media extra"
    table = [line for line in done.stderr.splitlines() if line.startswith("|")]
    assert [line.count("|") for line in table] == [6] * (2 + len(results))
    words = set((done.stdout + done.stderr).replace('"', " ").split())
    assert not words & {socket.gethostname(), getpass.getuser()}
    assert "zebra" not in done.stdout + done.stderr
    assert (list(home.iterdir()), len(list(models.iterdir()))) == ([], 1)


@pytest.mark.parametrize(("slowness", "measured"), [(1, "abcd"), (20, "abd"), (200, "")])
def test_a_slow_machine_leaves_out_what_would_not_fit(monkeypatch, slowness, measured):
    monkeypatch.setattr(benchmark.speed, "slowness", lambda _: slowness)
    spent = []
    costs = {"a": 0.5, "b": 1, "c": 2, "d": 0.5}
    trials = [
        Trial(name, lambda cost=cost: lambda: spent.append(cost * slowness), cost, cost) for name, cost in costs.items()
    ]
    _, *results = benchmark.measure(trials, 100, lambda: sum(spent))
    assert {one.work: one.each_seconds for one in results if not one.missing} == {
        name: costs[name] * slowness for name in measured
    }
    assert sum(spent) <= 100


def test_a_failure_is_named_without_its_path(monkeypatch):
    def load():
        raise ModelDamaged("The model in /home/zebra is damaged")

    monkeypatch.setattr(benchmark.speed, "slowness", lambda _: 1)
    _, result = benchmark.measure([Trial("a", load, 1, 1)], 100)
    assert result.missing == "failed: ModelDamaged"
