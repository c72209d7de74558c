import contextlib
import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from memory.base.heavy_worker import heavy_worker
from memory.models import ModelCache, ModelUnavailable
from memory.models.install.prepare import prepare
from tests.memory.models.hub import TOY, WEIGHTS, Hub
from tests.support.waiting import until

HALF = len(WEIGHTS) // 2
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def worker_for(hub):
    environment = {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "HF_HUB_DOWNLOAD_TIMEOUT": "120", "no_proxy": "*"}
    return contextlib.closing(heavy_worker(environment))


@pytest.fixture(scope="module")
def hub():
    with contextlib.closing(Hub()) as hub:
        yield hub


@pytest.fixture(scope="module")
def heavy(hub):
    with worker_for(hub) as heavy:
        yield heavy


@pytest.fixture(autouse=True)
def well_behaved_hub(hub):
    hub.behave()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def cache(folder, heavy):
    return ModelCache(folder, heavy)


def converted_by(function):
    return replace(TOY, converter=f"tests.memory.models.hub:{function}")


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return sorted(str(path.relative_to(folder)) for path in found)


def is_whole(path):
    return (path / "toy.bin").read_bytes() == WEIGHTS


def test_a_model_is_downloaded_once(cache, hub, folder):
    assert cache.path(TOY) is None
    assert cache.fetch(TOY) == cache.fetch(TOY) == cache.path(TOY) == folder / "toy"
    assert is_whole(folder / "toy")
    assert hub.offsets == [0]


def test_only_the_converted_files_are_kept(cache, folder):
    path = cache.fetch(converted_by("reverse"))
    assert (path / "reversed.bin").read_bytes() == WEIGHTS[::-1]
    assert files_in(folder) == ["toy/checksums.json", "toy/reversed.bin"]


def test_a_discarded_model_is_fetched_afresh(cache, folder):
    (cache.fetch(TOY) / "toy.bin").write_bytes(b"rot")
    cache.discard(TOY)
    cache.discard(TOY)
    assert cache.path(TOY) is None
    assert files_in(folder) == []
    assert is_whole(cache.fetch(TOY))


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cut_download_carries_on_where_it_stopped(cache, hub, honours_ranges):
    hub.cut_at, hub.honours_ranges = HALF, honours_ranges
    with pytest.raises(ModelUnavailable, match="check the network"):
        cache.fetch(TOY)
    assert cache.path(TOY) is None
    hub.cut_at = len(WEIGHTS)
    assert is_whole(cache.fetch(TOY))
    assert hub.offsets[-1] == HALF


def test_a_link_that_keeps_dropping_gets_there_in_one_fetch(cache, hub):
    hub.most_per_request = len(WEIGHTS) // 8
    assert is_whole(cache.fetch(TOY))
    assert len(hub.offsets) == 8


def test_what_a_power_cut_left_behind_is_replaced(cache, folder):
    for leftover in (".toy.downloads/toy.bin", ".toy.draft/half.bin", "toy/half.bin"):
        (folder / leftover).parent.mkdir(parents=True)
        (folder / leftover).write_bytes(bytes(HALF))
    assert cache.path(TOY) is None
    assert is_whole(cache.fetch(TOY))
    assert files_in(folder) == ["toy/checksums.json", "toy/toy.bin"]


@pytest.mark.parametrize("content", [WEIGHTS[::-1], b"<h1>Log in</h1>", WEIGHTS + b"!"], ids=["other", "short", "long"])
def test_a_wrong_file_is_refused_and_not_kept(cache, hub, folder, content):
    hub.content = content
    with pytest.raises(ModelUnavailable, match="wrong SHA-256"):
        cache.fetch(TOY)
    assert files_in(folder) == []


def test_no_network_is_explained(folder):
    gone = Hub()
    gone.close()
    with worker_for(gone) as heavy:
        cache = ModelCache(folder, heavy)
        with pytest.raises(ModelUnavailable, match=f"could not be downloaded from {gone.url}.*check the network"):
            cache.fetch(TOY)
    assert cache.path(TOY) is None
    assert cache.progress(TOY) is None


def test_a_refusal_is_explained(cache, hub):
    hub.status = 403
    with pytest.raises(ModelUnavailable, match=r"status 403.*HF_ENDPOINT"):
        cache.fetch(TOY)


def test_a_stalled_download_is_given_up(folder, heavy, hub):
    hub.cut_at = HALF
    hub.hang_up.clear()
    hours = itertools.count(step=3600)
    cache = ModelCache(folder, heavy, monotonic=lambda: next(hours) if hub.offsets else 0)
    with pytest.raises(ModelUnavailable, match="stalled"):
        cache.fetch(TOY)


def test_two_daemons_share_one_download_and_both_see_its_progress(folder, heavy, hub):
    hub.cut_at = HALF
    hub.hang_up.clear()
    with worker_for(hub) as other, ThreadPoolExecutor() as pool:
        shelves = [ModelCache(folder, heavy), ModelCache(folder, other)]
        fetches = [pool.submit(cache.fetch, TOY) for cache in shelves]
        try:
            until(lambda: all(0.4 < (cache.progress(TOY) or 0) <= 0.5 for cache in shelves))
        finally:
            hub.cut_at = len(WEIGHTS)
            hub.hang_up.set()
    assert all(is_whole(fetch.result()) for fetch in fetches)
    assert hub.offsets == [0, HALF]
    assert [cache.progress(TOY) for cache in shelves] == [None, None]


def test_a_kill_while_preparing_costs_neither_a_half_model_nor_the_download(cache, hub, folder):
    with pytest.raises(ModelUnavailable, match=r"SIGKILL.*memory"):
        cache.fetch(converted_by("die_halfway"))
    assert files_in(folder) == [".toy.downloads/toy.bin"]
    assert cache.fetch(converted_by("reverse")) == folder / "toy"
    assert hub.offsets == [0]


def test_nothing_is_downloaded_that_would_not_fit(cache, hub, tmp_path):
    with pytest.raises(ModelUnavailable, match=r"disk is too full.*needs \d+ MB"):
        cache.fetch(replace(TOY, converted_bytes=shutil.disk_usage(tmp_path).total))
    assert hub.offsets == []


@needs_dev_full
def test_a_disk_that_fills_while_preparing_gets_its_room_back(cache, folder):
    with pytest.raises(ModelUnavailable, match="disk is too full"):
        cache.fetch(converted_by("fill_the_disk"))
    assert files_in(folder) == []


@needs_dev_full
def test_a_disk_that_fills_while_downloading_is_not_blamed_on_the_network(cache, folder):
    (folder / ".toy.downloads").mkdir(parents=True)
    (folder / ".toy.downloads/toy.bin").symlink_to("/dev/full")
    with pytest.raises(ModelUnavailable, match="disk is too full"):
        cache.fetch(TOY)


def test_a_folder_that_cannot_be_made_is_explained(cache, folder):
    folder.write_text("a file is in the way")
    with pytest.raises(ModelUnavailable, match="make that folder writable"):
        cache.fetch(TOY)


def test_everything_is_synced_before_the_model_appears(tmp_path, monkeypatch):
    downloads = tmp_path / "downloads"
    downloads.mkdir()
    (downloads / "toy.bin").write_bytes(WEIGHTS)
    model = tmp_path / "toy"
    synced = {}
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.update({os.fstat(descriptor).st_ino: model.exists()}))
    prepare(TOY, downloads, tmp_path / "draft", model)
    before = {path.stat().st_ino: False for path in (model, *model.iterdir())}
    assert synced == before | {tmp_path.stat().st_ino: True}
