"""Real Chroma, with made-up vectors in place of the text model's so that thousands are cheap."""

import os
import shutil
import signal
from contextlib import closing

import pytest

from memory import Changes, Draft, Memory, MemorySettings
from memory.models.text import MeanPooledEncoder
from tests.support.chroma import WIDTH, files_with_vector, made_up, use_made_up_vectors
from tests.support.memory import MovedClock, files_holding, found
from tests.support.processes import is_gone
from tests.support.waiting import until

pytestmark = pytest.mark.chroma_worker
COUNT = 2500


def fill(memory):
    for start in range(0, COUNT, 500):
        numbers = range(start, start + 500)
        memory.records.add([Draft(description=f"canary {number}", ref=str(number)) for number in numbers])
    memory.catch_up()
    return memory


@pytest.fixture(scope="module")
def filled_folder(tmp_path_factory, models_folder):
    settings = MemorySettings(home=tmp_path_factory.mktemp("filled"), models_folder=models_folder)
    with pytest.MonkeyPatch.context() as patch, closing(Memory(settings)) as memory:
        use_made_up_vectors(patch)
        fill(memory)
    return settings.home


@pytest.fixture(autouse=True)
def made_up_vectors(monkeypatch):
    use_made_up_vectors(monkeypatch)


@pytest.fixture
def home(filled_folder, tmp_path):
    """A copy of the filled folder, where `open_memory` looks."""
    return shutil.copytree(filled_folder, tmp_path / "home")


@pytest.fixture
def memory(home, open_memory, models_folder):
    memory = open_memory(models_folder)
    memory.catch_up()
    return memory


def nearest_ref(memory, text):
    return memory.records.get(found(memory, text, mode="semantic")[0]).ref


def test_chroma_answers_and_holds_no_text_and_a_scan_covers_what_it_lacks(open_memory, models_folder, scanned):
    memory = fill(open_memory(models_folder))
    assert nearest_ref(memory, "canary 1234") == "1234"
    assert max(scanned) < COUNT
    assert files_holding(memory.settings.home / "chroma", b"canary") == []

    memory.records.add([Draft(description="a latecomer", ref="late")])
    memory._embedder.step()
    assert nearest_ref(memory, "a latecomer") == "late"
    assert max(scanned) < COUNT


def test_a_search_does_not_queue_behind_a_whole_batch(memory, scanned, monkeypatch):
    worker = memory._chroma._backend._worker
    call, scans = worker.call, []

    def searching_meanwhile(method, *arguments, **options):
        if method == "add":
            assert nearest_ref(memory, "canary 7") == "7"
            scans.append(scanned[-1])
        return call(method, *arguments, **options)

    monkeypatch.setattr(worker, "call", searching_meanwhile)
    assert memory.reindex()["vectors"] == COUNT
    assert scans == [COUNT, COUNT, 500]


def test_a_killed_chroma_is_restarted_and_a_scan_answers_meanwhile(memory, scanned):
    pid = memory._chroma._backend._worker.pid
    os.kill(pid, signal.SIGKILL)
    until(lambda: is_gone(pid))
    assert nearest_ref(memory, "canary 7") == "7"
    memory.catch_up()
    scanned.clear()
    assert nearest_ref(memory, "canary 8") == "8"
    assert max(scanned) < COUNT
    assert memory.status()["problems"] == []


@pytest.mark.parametrize("pattern", ["*", "*.bin", "data_level0.bin"])
def test_files_cut_in_half_are_rebuilt_without_the_model(
    home, open_memory, models_folder, scanned, monkeypatch, pattern
):
    memory = open_memory(models_folder)
    cut = [path for path in (home / "chroma").rglob(pattern) if path.is_file()]
    assert cut
    for path in cut:
        os.truncate(path, path.stat().st_size // 2)
    monkeypatch.delattr(MeanPooledEncoder, "passage")
    assert nearest_ref(memory, "canary 99") == "99"

    memory.catch_up()
    assert "was damaged and has been rebuilt" in memory.status()["problems"][0]
    scanned.clear()
    assert nearest_ref(memory, "canary 99") == "99"
    assert max(scanned) < COUNT


def test_a_forgotten_vector_leaves_the_files_by_itself_and_without_a_rebuild(home, open_memory, models_folder, scanned):
    memory = open_memory(models_folder, clock := MovedClock())
    folder = home / "chroma"
    graphs = list(folder.glob("*/data_level0.bin"))

    def where(*numbers):
        return [files_with_vector(folder, made_up(None, f"canary {number}")) for number in numbers]

    def in_the_background():
        while memory._chroma.step():
            pass

    in_graph, in_log, corrected = (found(memory, f"canary {number}", mode="semantic")[0] for number in (2499, 7, 2490))
    assert where(2499, 7) == [["data_level0.bin"], ["chroma.sqlite3"]]
    memory.forget([in_graph, in_log])
    in_the_background()
    assert where(2499, 7, 2490) == [[], [], ["data_level0.bin"]]

    memory.records.update(corrected, Changes(description="a budgerigar"))
    in_the_background()
    assert where(2490) != [[]]
    clock.advance(3601)
    in_the_background()
    assert where(2490) == [[]]

    memory = open_memory(models_folder)
    memory.catch_up()
    scanned.clear()
    assert [nearest_ref(memory, f"canary {number}") for number in (9, 2498)] == ["9", "2498"]
    assert max(scanned) < COUNT - 2
    assert (list(folder.glob("*/data_level0.bin")), memory.status()["problems"]) == (graphs, [])


def test_updates_and_restarts_do_not_bloat_the_index(memory, open_memory, models_folder):
    ids = found(memory, limit=1000)
    for restart in range(5):
        for memory_id in ids:
            memory.records.update(memory_id, Changes(description=f"{memory_id} version {restart}"))
        memory.catch_up()
        memory = open_memory(models_folder)
    size = sum(path.stat().st_size for path in (memory.settings.home / "chroma").rglob("*"))
    assert size < 3 * COUNT * WIDTH * 4
    memory.catch_up()
    assert found(memory, f"{ids[5]} version 4", mode="semantic")[0] == ids[5]
