"""A laptop's first `connect`: an old Python, and the ways of Windows and macOS, with stand-ins for the system calls."""

import ast
import json
import os
import socket
import threading
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from engram.client import http
from engram.client.errors import Unreachable
from engram.client.http import DaemonClient
from engram.client.setup import plugin
from engram.doctor.connection import check_connection
from tests.support.claude_code import CLONE

START = json.dumps({"hook_event_name": "SessionStart", "session_id": "first-day"})
PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "first-day", "prompt": "Hello"})
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
NO_LOCAL_NETWORK = """
import socket
def refuse(*_):
    raise OSError(65, "No route to host")
socket.socket.connect = refuse
"""


def at_every_start(laptop, code, *, only_under_claude=False):
    """Has the laptop's Python run the code first. Only what Claude starts has the option -E."""
    guard = "sys.flags.ignore_environment" if only_under_claude else "True"
    (packages,) = laptop.python.parents[1].glob("lib/*/site-packages")
    (packages / "platform.pth").write_text(f"import sys; {guard} and exec({code!r}, {{'sys': sys}})\n")


def written(laptop):
    """The hook's command and the MCP server's."""
    folder = laptop.data / "claude-code/plugin"
    hook = json.loads((folder / "hooks/hooks.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    server = json.loads((folder / ".mcp.json").read_text())["mcpServers"]["engram"]
    return [[entry["command"], *entry["args"]] for entry in (hook, server)]


def test_an_old_python_is_told_the_version_in_one_line_and_blocks_no_prompt(bare_laptop, daemon):
    at_every_start(bare_laptop, "sys.version_info = (3, 10, 13)")
    done = bare_laptop.engram("connect", daemon.url, "--token", daemon.token)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "needs Python 3.11 or later" in done.stderr
    assert list(bare_laptop.home.iterdir()) == []

    at_every_start(bare_laptop, "pass")
    bare_laptop.connect(daemon)
    at_every_start(bare_laptop, "sys.version_info = (3, 9, 6)")
    hook, server = written(bare_laptop)
    assert "needs Python 3.11" in json.loads(bare_laptop.output(*hook, stdin=START))["systemMessage"]
    for command, payload, status in [(hook, PROMPT, 0), ([*hook, "--wait"], START, 0), (server, LIST_TOOLS, 1)]:
        done = bare_laptop.run(*command, stdin=payload)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
        assert "is 3.9" in done.stderr


def test_an_old_python_can_get_as_far_as_saying_so():
    sources = [(CLONE / name).read_text() for name in ("engram/__init__.py", "engram/__main__.py")]
    for source in [*sources, (CLONE / "plugin" / plugin.LAUNCHER).read_text(), plugin.RUN_IF_THERE]:
        ast.parse(source, feature_version=(3, 7))
    assert "-P" not in plugin.PYTHON_OPTIONS


def test_connect_runs_a_hook_and_the_server_and_leaves_no_trace_in_the_memory(bare_laptop, daemon):
    before = daemon.get("/api/status")["counts"], daemon.json("projects")
    facts = bare_laptop.connect(daemon)
    assert (facts["hook_works"], facts["mcp_works"]) == (True, True)
    assert (daemon.get("/api/status")["counts"], daemon.json("projects")) == before
    assert not (bare_laptop.data / "capture/spool").exists()

    hook, _ = written(bare_laptop)
    (bare_laptop.home / "json.py").write_text("raise SystemExit('shadowed')")
    from_cursor = json.dumps({"hook_event_name": "sessionStart", "session_id": "a", "cursor_version": "2"})
    assert bare_laptop.output(*hook, stdin=from_cursor) == ""


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("print('Welcome!')", "prints 'Welcome!'"),
        ("import os; os.write(2, b'blocked by policy'); os._exit(2)", "exits with status 2"),
        (NO_LOCAL_NETWORK, "Privacy & Security > Local Network"),
    ],
)
def test_connect_says_what_fails_only_under_claude(bare_laptop, daemon, fault, reason):
    bare_laptop.connect(daemon)  # So the bridge has cached answers, which must hide nothing.
    at_every_start(bare_laptop, fault, only_under_claude=True)
    done = bare_laptop.engram("connect", "--json")
    facts = json.loads(done.stdout)
    assert (done.returncode, facts["hook_works"], facts["mcp_works"]) == (1, False, False)
    hook, server = done.stderr.splitlines()
    assert ("A hook" in hook, "The MCP command" in server, reason in hook, reason in server) == (True,) * 4


def test_connect_warns_of_a_daemon_too_slow_for_a_hook_and_of_hooks_switched_off(bare_laptop, daemon):
    slow = "import socket, time; real = socket.getaddrinfo\n"
    slow += "socket.getaddrinfo = lambda *a, **k: time.sleep(1.6 * ('hook' in sys.argv)) or real(*a, **k)"
    at_every_start(bare_laptop, slow, only_under_claude=True)
    bare_laptop.settings.parent.mkdir()
    bare_laptop.settings.write_text('{"disableAllHooks": true}')
    notes = " ".join(bare_laptop.connect(daemon)["notes"])
    assert ("longer to answer than a hook waits" in notes, "disableAllHooks" in notes) == (True, True)


def test_print_gives_other_clients_an_entry_that_works_and_leaves_claude_alone(bare_laptop, daemon):
    (desktop := bare_laptop.home / ".config/Claude").mkdir(parents=True)
    done = bare_laptop.engram("connect", "--print", daemon.url, "--token", daemon.token)
    assert done.returncode == 0, done.stderr
    entry = json.loads(done.stdout)["mcpServers"]["engram"]
    (for_codex,) = [block for block in done.stderr.split("\n\n") if block.startswith("[")]
    assert tomllib.loads(for_codex) == {"mcp_servers": {"engram": entry}}
    assert daemon.token not in done.stdout + done.stderr
    assert (list(desktop.iterdir()), bare_laptop.settings.exists()) == ([], False)
    answer = bare_laptop.output("env", "-i", entry["command"], *entry["args"], stdin=LIST_TOOLS)
    assert json.loads(answer)["result"]["tools"]
    assert json.loads(bare_laptop.engram("connect", "--print", "--json").stdout)["mcpServers"] == {"engram": entry}
    assert bare_laptop.engram("connect", "--print", "--allow").returncode == 2


def test_a_mac_that_refuses_the_local_network_names_the_setting_and_a_way_round(bare_laptop, daemon):
    bare_laptop.connect(daemon)
    at_every_start(bare_laptop, NO_LOCAL_NETWORK)
    hook, server = written(bare_laptop)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "status", "arguments": {}}}
    for told in (bare_laptop.output(*hook, stdin=START), bare_laptop.output(*server, stdin=json.dumps(call))):
        assert "Local Network" in told
        assert f"ssh -N -L 37781:127.0.0.1:{urlsplit(daemon.url).port} " in told
        assert "Check that it runs" not in told


@pytest.mark.parametrize(("platform", "is_blamed"), [("darwin", True), ("linux", False)])
def test_a_local_name_that_a_mac_will_not_look_up_is_explained_by_the_doctor_too(monkeypatch, platform, is_blamed):
    def unknown(*_, **__):
        raise socket.gaierror(8, "nodename nor servname provided, or not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setattr(http, "sys", type("sys", (), {"platform": platform}))
    (finding,) = check_connection(DaemonClient("http://pi.local:37780", ""))
    assert ("Local Network" in finding.remedy) == is_blamed


def test_a_name_with_ipv6_first_does_not_wait_for_a_refusal(daemon, monkeypatch):
    port, look_up, connect, tried = urlsplit(daemon.url).port, socket.getaddrinfo, socket.socket.connect, []

    def as_on_windows(host, *arguments, **options):
        hosts = ["::1", "127.0.0.1"] if host == "raspberrypi.local" else [host]
        return [entry for each in hosts for entry in look_up(each, *arguments, **options)]

    def noting(self, address):
        if threading.current_thread() is threading.main_thread():
            tried.append(address[0])
        connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", as_on_windows)
    monkeypatch.setattr(socket.socket, "connect", noting)
    assert DaemonClient(f"http://raspberrypi.local:{port}", daemon.token).get("/api/status")
    assert tried == ["127.0.0.1"]
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="refused"):
            DaemonClient(f"http://raspberrypi.local:{unused.getsockname()[1]}", "").get("/health")
    assert tried[1:] == ["127.0.0.1", "::1"]


def test_claude_gets_real_paths_from_the_stores_python(tmp_path, monkeypatch):
    local, private = tmp_path / "AppData/Local", tmp_path / "AppData/Local/Packages/Python/LocalCache/Local"
    (local / "pipx/Scripts").mkdir(parents=True)
    real_path = os.path.realpath

    def redirected(path, **options):
        """As on Windows, only what exists has another real path."""
        path = Path(real_path(path, **options))
        return str(private / path.relative_to(local) if path.is_relative_to(local) and path.exists() else path)

    monkeypatch.setenv("ENGRAM_HOME", str(local / "engram"))
    monkeypatch.setattr(os.path, "realpath", redirected)
    windows = {"platform": "win32", "executable": str(local / "pipx/Scripts/python.exe")}
    monkeypatch.setattr(plugin, "sys", type("sys", (), windows))
    plugin.write()
    assert plugin.folder() == private / "engram/claude-code"
    on_disk = json.loads((plugin.folder() / "plugin/.mcp.json").read_text())["mcpServers"]["engram"]
    for entry in (on_disk, plugin.start_hook()):
        assert entry["command"] == str(private / "pipx/Scripts/python.exe")
        assert str(plugin.folder() / plugin.LAUNCHER) in entry["args"]
