"""`connect` and `disconnect`, from a clone and a Python with no packages."""

import json
import re
import shlex
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram import __version__
from engram.client.errors import Failure
from engram.client.setup import claude_code, claude_desktop
from engram.client.setup.settings_file import SettingsFile
from tests.support.claude_code import CLONE, engram_tool
from tests.support.waiting import until

LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def read(path):
    return json.loads(path.read_text())


def desktop_config(laptop):
    folder = "Library/Application Support" if sys.platform == "darwin" else ".config"
    return laptop.home / folder / "Claude" / "claude_desktop_config.json"


def hook_command(laptop):
    hook = read(laptop.data / "claude-code/plugin/hooks/hooks.json")["hooks"]["SessionStart"][0]["hooks"][0]
    return [hook["command"], *hook["args"]]


@pytest.fixture
def other_server():
    """Answers every GET with its `answer`, and keeps the tokens that it is shown."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.tokens.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(server.answer).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.token, server.tokens = f"http://127.0.0.1:{server.server_port}", "-fake-token", []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_with_no_claude_the_connection_is_saved_and_the_owner_is_told_what_to_do(bare_laptop, daemon):
    done = bare_laptop.engram("connect", f"{daemon.url}/mcp", "--token", daemon.token)
    assert done.returncode == 0, done.stderr
    assert "`claude` is not on the PATH" in done.stdout
    assert f"/plugin marketplace add {bare_laptop.data / 'claude-code'}" in done.stdout
    holders = [path for path in bare_laptop.home.rglob("*") if path.is_file() and daemon.token in path.read_text()]
    assert holders == [bare_laptop.data / "connection.json"]
    assert holders[0].stat().st_mode & 0o077 == 0
    assert json.loads(bare_laptop.engram("connect", "--json").stdout)["url"] == daemon.url

    hook = hook_command(bare_laptop)
    assert json.loads(bare_laptop.engram("disconnect", "--json").stdout)["connection"]
    assert [path for path in bare_laptop.home.rglob("*") if path.is_file()] == []
    assert bare_laptop.engram("disconnect").stdout == "Nothing was connected.\n"
    assert bare_laptop.output(*hook, stdin="{}") == "", "a window that is still open must not be blocked"


def test_what_there_is_to_import_is_mentioned(bare_laptop, daemon):
    for name in (".claude-mem/claude-mem.db", ".config/mempalace/palace/chroma.sqlite3"):
        write(bare_laptop.home / name, "")
    said = bare_laptop.engram("connect", daemon.url, "--token", daemon.token).stdout
    assert [shlex.split(command) for command in re.findall("engram import (.+)", said)] == [
        [str(bare_laptop.home / name)] for name in (".claude-mem/claude-mem.db", ".config/mempalace/palace")
    ]


def test_what_was_captured_while_the_daemon_was_away_outlasts_disconnecting(bare_laptop, daemon, other_server):
    other_server.answer = {"version": __version__, "instance": "takes no events"}
    done = bare_laptop.engram("connect", other_server.url, "--token", other_server.token)
    assert (done.returncode, "A hook does not work" in done.stderr) == (1, True)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "away", "prompt": "Oil the garden gate"}
    bare_laptop.output(*hook_command(bare_laptop), stdin=json.dumps(prompt))
    assert json.loads(bare_laptop.engram("disconnect", "--json").stdout)["undelivered"] == 1
    bare_laptop.connect(daemon)
    assert until(lambda: daemon.search(session="away", type="message"))[0]["description"] == prompt["prompt"]


def test_a_wrong_address_or_token_changes_nothing(bare_laptop, daemon, other_server):
    other_server.answer = {"status": "ok"}
    for arguments, reason in [
        ([daemon.url, "--token", "wrong"], "refuses that token"),
        ([daemon.url], "needs --token"),
        ([other_server.url, "--token", daemon.token], "is not Engram"),
        (["ftp://127.0.0.1"], "not a daemon's address"),
        ([f"{daemon.url}/?token=x"], "Give the token with --token"),
        ([daemon.url, "--fingerprint", "abc"], "64 hex digits"),
        ([daemon.url, "--token", daemon.token, "--claude", "/no/claude"], "is not a program"),
        (["--token", daemon.token], "Give the daemon's address"),
        ([], "cannot run one"),
    ]:
        done = bare_laptop.engram("connect", *arguments, "--json")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        assert reason in json.loads(done.stdout)["error"]
    assert list(bare_laptop.home.iterdir()) == []
    assert other_server.tokens == [None]


def test_another_version_is_named_and_a_saved_token_goes_to_no_other_daemon(bare_laptop, daemon, other_server):
    other_server.answer = {"version": "0.0.7", "instance": "old"}
    bare_laptop.connect(daemon)
    bare_laptop.engram("connect", other_server.url)
    assert set(other_server.tokens) == {None}
    told = bare_laptop.engram("connect", other_server.url, "--token", other_server.token).stdout
    assert f"version {__version__} and the daemon is 0.0.7" in told


def test_this_machines_daemon_needs_no_address_and_no_token(bare_laptop, make_daemon):
    daemon = make_daemon("--body", "none", home=bare_laptop.home / "engram").start()
    here = {"ENGRAM_HOME": str(daemon.home)}
    assert json.loads(bare_laptop.engram("connect", "--json", **here).stdout)["url"] == daemon.url
    assert not (daemon.home / "connection.json").exists()
    assert bare_laptop.engram("connect", daemon.url, **here).returncode == 0
    assert read(daemon.home / "connection.json")["token"] == daemon.token
    assert bare_laptop.engram("disconnect", **here).returncode == 0
    assert daemon.json("remember", "Still here")["id"]


def test_desktop_gets_a_command_that_works_from_anywhere_and_keeps_its_other_servers(bare_laptop, daemon):
    original = json.dumps({"mcpServers": {"files": {"command": "npx"}}, "title": "Zoë"}, indent=4, ensure_ascii=False)
    linked = write(bare_laptop.home / "dotfiles" / "desktop.json", original + "\n")
    linked.chmod(0o640)
    desktop_config(bare_laptop).parent.mkdir(parents=True)
    desktop_config(bare_laptop).symlink_to(linked)
    assert bare_laptop.connect(daemon)["claude_desktop"]

    server = read(linked)["mcpServers"]["engram"]
    project = write(bare_laptop.home / "project" / "json.py", "raise SystemExit('shadowed')").parent
    command = ["env", "-u", "ENGRAM_HOME", "-u", "XDG_DATA_HOME", server["command"], *server["args"]]
    answer = bare_laptop.output(*command, cwd=project, stdin=LIST_TOOLS, PYTHONPATH=str(project))
    assert "wag" in [tool["name"] for tool in json.loads(answer)["result"]["tools"]]

    assert bare_laptop.engram("disconnect").returncode == 0
    assert (linked.read_text(), linked.stat().st_mode & 0o777) == (original + "\n", 0o640)
    assert desktop_config(bare_laptop).is_symlink()


def test_a_desktop_server_of_the_same_name_is_not_taken_over(bare_laptop, daemon):
    original = '{"mcpServers": {"engram": {"command": "another-engram"}}}'
    config = write(desktop_config(bare_laptop), original)
    assert "already has a server" in bare_laptop.connect(daemon)["notes"][-1]
    bare_laptop.engram("disconnect")
    assert config.read_text() == original


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("darwin", "Library/Application Support/Claude"),
        ("win32", "AppData/Roaming/Claude"),
        ("win32", "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"),
    ],
)
def test_desktop_is_found_on_each_platform(tmp_path, monkeypatch, platform, folder):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(claude_desktop, "sys", type("sys", (), {"platform": platform}))
    assert claude_desktop.settings_files() == []
    (tmp_path / folder).mkdir(parents=True)
    assert [file.path.parent for file in claude_desktop.settings_files()] == [tmp_path / folder]


def test_settings_that_are_not_understood_are_left_alone(laptop, daemon):
    for damaged in ['{"hooks": {},}', "[]", '{"permissions": {"allow": "Bash"}}']:
        files = [write(laptop.settings, damaged), write(desktop_config(laptop), "// mine\n{}")]
        for command in (["connect", daemon.url, "--token", daemon.token, "--allow"], ["disconnect"]):
            done = laptop.engram(*command)
            assert done.returncode == 1
            assert [file for file in files if f"engram: {file} " not in done.stderr] == []
            assert [file.read_text() for file in files] == [damaged, "// mine\n{}"]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(categories=["L", "Cs", "Cc"]), max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["permissions", "allow", "hooks"]), inner),
)


@given(content=st.binary(max_size=20) | json_values.map(lambda value: json.dumps(value).encode()))
def test_any_file_is_refused_untouched_or_comes_back_as_it_was(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any-settings.json"
    path.write_bytes(content)
    file = SettingsFile(path, {"permissions": dict, "permissions.allow": list})
    try:
        before, absent = file.read(), file.absent()
    except Failure:
        assert path.read_bytes() == content
        return
    with file.editing() as settings:
        settings.setdefault("permissions", {}).setdefault("allow", []).append("ours")
    with file.editing() as settings:
        settings["permissions"]["allow"].remove("ours")
    file.prune(absent)
    assert file.read() == before


def test_a_terminal_is_asked_for_the_token_and_offered_the_harmless_tools(laptop, daemon):
    write(laptop.settings, json.dumps({"permissions": {"allow": [engram_tool("wag")]}}))
    with laptop.terminal(laptop.python, "-m", "engram", "connect", daemon.url, cwd=CLONE) as terminal:
        terminal.expect("Token")
        terminal.enter(daemon.token, echoed=False)
        terminal.expect("[Y/n]")
        terminal.enter("")
        assert terminal.process.wait(60) == 0
        assert daemon.token not in terminal.text
    assert read(laptop.settings)["permissions"]["allow"] == claude_code.RULES
    assert laptop.connect(daemon, "--no-allow")["allowed"] == []
    assert read(laptop.settings)["permissions"]["allow"] == [engram_tool("wag")]


def test_a_moved_clone_blocks_no_prompt_and_connecting_again_mends_it(laptop, daemon, tmp_path):
    for name in ("engram", "plugin"):
        shutil.copytree(CLONE / name, tmp_path / "old" / name)
    laptop.connect(daemon, cwd=tmp_path / "old")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    told = laptop.output(*hook_command(laptop), stdin='{"hook_event_name": "SessionStart"}')
    assert "Run `engram connect`" in json.loads(told)["systemMessage"]

    write(moved / "plugin/commands/recall.md", "---\ndescription: Newer\n---\nA newer release's words.")
    laptop.connect(daemon, cwd=moved)
    (request,) = laptop.conversation(laptop.home).send("/engram:recall")
    assert "A newer release's words." in json.dumps(request["messages"])
    assert engram_tool("search") in [tool["name"] for tool in request["tools"]]

    laptop.engram("disconnect")
    assert not laptop.settings.exists()


def test_a_failing_claude_is_reported_in_its_own_words(bare_laptop, daemon):
    write(bare_laptop.bin / "claude", "#!/bin/sh\necho 'error: unknown command plugin' >&2; exit 1").chmod(0o755)
    done = bare_laptop.engram("connect", daemon.url, "--token", daemon.token)
    assert (done.returncode, "unknown command plugin" in done.stderr) == (1, True)
