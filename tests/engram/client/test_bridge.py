import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import call, text_of
from tests.support.waiting import until
from tests.support.window import Window

CLONE = Path(__file__).parents[3]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


def processes_of(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("ENGRAM_HOME") == str(home):
                found.append(process.cmdline())
    return found


def test_every_line_is_a_protocol_message_and_only_the_standard_library_is_needed(daemon):
    lines = [
        request(1, "initialize", **HELLO),
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n',
        "not JSON\n",
        request(2, "tools/call", name="speak", arguments={"text": "The voice prints as it works"}),
        request("three", "tools/call", name="wäg\n"),
        request(4, "no/such"),
    ]
    bare_python = [sys.executable, "-S", "-m", "engram", "mcp"]
    done = subprocess.run(
        bare_python, cwd=CLONE, env=daemon.environment, input="".join(lines), capture_output=True, text=True
    )
    answers = {message["id"]: message for message in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, set(answers)) == (0, {1, None, 2, "three", 4})
    assert not answers[2]["result"]["isError"]
    assert answers["three"]["result"]["isError"]
    assert answers[4]["error"]["code"] == -32601


def test_twenty_clients_start_one_daemon_and_leave_nothing_behind(make_daemon):
    laptop = make_daemon()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    clients = [subprocess.Popen([*laptop.command, "mcp"], env=laptop.environment, **pipes) for _ in range(20)]
    try:
        for client in clients:
            client.stdin.write(request(1, "initialize", **HELLO))
            client.stdin.flush()
        assert all("result" in json.loads(client.stdout.readline()) for client in clients)
        for client in clients:
            client.kill()
        assert sum("started a daemon with no body" in client.communicate()[1] for client in clients) == 1
        assert ["serve" in command for command in processes_of(laptop.home)] == [True]
        assert "no body" in laptop.run("look").stderr
    finally:
        stopped = laptop.json("stop")
    assert stopped == {"stopped": True}
    until(lambda: not processes_of(laptop.home))


def test_a_daemon_that_cannot_start_says_why(make_daemon):
    done = make_daemon(ENGRAM_RING__PIXELS="many").run("status")
    assert (done.returncode, "ring.pixels" in done.stderr) == (1, True)


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_is_told_of_an_outage_and_carries_on_after_it(make_daemon, mode):
    daemon = make_daemon("--body", "none").start()
    daemon.environment["ENGRAM_URL"] = daemon.url
    daemon.arguments += ("--port", daemon.url.rpartition(":")[2])
    async with daemon.client("stdio", mode) as client:
        await call(client, "remember", text="Before the outage")
        daemon.kill()
        assert "No daemon answers" in text_of(await client.call_tool("status", {}))
        daemon.start()
        assert "Before the outage" in await call(client, "search", query="outage")
        tools = (await client.list_tools()).tools
    daemon.kill()
    async with daemon.client("stdio", mode) as client:
        assert (await client.list_tools()).tools == tools
        assert "No daemon answers" in text_of(await client.call_tool("status", {}))


def test_tools_default_to_the_project_of_the_folder_unless_it_is_excluded(daemon, tmp_path):
    window = Window(tmp_path, daemon.url, daemon.token)
    for word, project in (("quince", window.cwd.name), ("medlar", None)):
        lines = request(1, "initialize", **HELLO) + request(2, "tools/call", name="remember", arguments={"text": word})
        window.run("mcp", stdin=lines.encode())
        assert daemon.search(word, mode="metadata")[0]["project"] == project
        window.json("capture", "exclude")
