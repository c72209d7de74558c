import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from tests.support.daemon import call, text_of
from tests.support.processes import is_gone
from tests.support.waiting import until


@pytest.mark.anyio
async def test_photographs_are_found_by_what_they_show_after_a_kill(make_daemon, data, tmp_path):
    photos = [json.loads(line) for line in (data / "photos" / "captions.jsonl").read_text().splitlines()[1:7]]
    (tmp_path / "camera").mkdir()
    for photo in photos:
        shutil.copy(data / "photos" / photo["file"], tmp_path / "camera")
    daemon = make_daemon("--body", "sim", "--camera-source", tmp_path / "camera").start()
    async with daemon.client() as client:
        looks = [await call(client, "look") for _ in photos]
        await call(client, "speak", text="Done")
    children = until(lambda: [child for child in daemon.children() if child.cmdline()[-1:] == ["index"]])
    children += daemon.children()

    daemon.kill()
    until(lambda: all(is_gone(child.pid) for child in children))
    daemon.start().settle()
    for photo, look in zip(photos, looks, strict=True):
        assert daemon.search(photo["captions"][0])[0]["id"] in look


@pytest.mark.anyio
async def test_three_clients_store_at_once_and_each_finds_all_after_a_restart(make_daemon):
    daemon = make_daemon("--body", "none").start()

    async def store(transport):
        async with daemon.client(transport) as client:
            for number in range(50):
                await call(client, "remember", text=f"parcel {number} by {transport}")

    def store_by_command():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda number: daemon.json("remember", f"parcel {number} by command"), range(50)))

    async with anyio.create_task_group() as group:
        group.start_soon(store, "http")
        group.start_soon(store, "stdio")
        group.start_soon(anyio.to_thread.run_sync, store_by_command)
    daemon.stop()
    daemon.start()
    assert len({hit["description"] for hit in daemon.json("search", "parcel", "-n", "200")["results"]}) == 150
    for transport in ("http", "stdio"):
        async with daemon.client(transport) as client:
            assert (await call(client, "search", query="parcel", limit=200)).count("note_") == 150


@pytest.mark.anyio
async def test_with_no_models_and_no_network_the_body_and_keywords_work(make_daemon, tmp_path, models_folder):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed_port.getsockname()[1]}"
        daemon = make_daemon("--body", "sim", models=tmp_path / "models", HF_ENDPOINT=hub).start()
        async with daemon.client() as client:
            await call(client, "wag")
            await call(client, "remember", text="The kitten sleeps on the couch")
            assert "couch" in await call(client, "search", query="kitten")
            assert "MiniLM text model is missing" in await call(client, "status")
        (tmp_path / "models").mkdir(exist_ok=True)
        (tmp_path / "models" / "minilm").symlink_to(models_folder / "minilm")
        daemon.settle()
        assert daemon.search("cat napping")


@pytest.mark.anyio
async def test_a_broken_real_body_is_reported_and_never_simulated(make_daemon):
    daemon = make_daemon("--body", "pi", ENGRAM_CLIMATE__DRIVER="kernel", ENGRAM_VOICE__ENABLED="false").start()
    async with daemon.client() as client:
        result = await client.call_tool("look", {})
        assert result.is_error
        assert "camera" in text_of(result).lower() or "out of reach" in text_of(result)
        await call(client, "remember", text="The memory goes on")
    assert daemon.get("/api/body")["simulated"] is False
    assert daemon.http.post("/sim/touch").status_code == 409


def test_serve_says_how_to_connect_keeps_the_token_private_and_ends_cleanly(make_daemon):
    daemon = make_daemon("--body", "sim").start()
    assert (daemon.home / "token").stat().st_mode & 0o007 == 0
    second = daemon.run("serve", "--port", "0")
    assert (second.returncode, "already owns" in second.stderr) == (1, True)
    taken = daemon.run("serve", "--port", daemon.url.rpartition(":")[2], ENGRAM_HOME=str(daemon.home) + "2")
    assert (taken.returncode, "--port" in taken.stderr) == (1, True)
    assert "Ctrl-C" in daemon.run("stop").stderr
    daemon.stop()
    log = daemon.log.read_text()
    assert log.index(f"engram connect {daemon.url} --token TOKEN\n") < log.index("claude mcp add")
    assert f"claude mcp add --transport http --scope user engram {daemon.url}/mcp" in log
    assert daemon.token not in log
    assert "Traceback" not in log
    assert daemon.process.returncode == 0
    assert not (daemon.home / "address.json").exists()
