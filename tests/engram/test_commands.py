import json
import socket
import subprocess
import sys

import pytest
from PIL import Image


def test_the_body_obeys_the_command_line(daemon, tmp_path):
    assert daemon.json("look", "--out", tmp_path / "seen.jpg")["simulated"]
    assert Image.open(tmp_path / "seen.jpg").format == "JPEG"
    assert daemon.json("wag", "excited")["style"] == "excited"
    assert "Mood: calm" in daemon.run("mood", "calm").stdout
    assert daemon.json("say", "--help; $(reboot)")["text"] == "--help; $(reboot)"
    daemon.json("say", "hello", "there", "--interrupt")
    state = daemon.json("sense")
    assert (state["mood"], state["last_spoken"]) == ("calm", "hello there")


def test_a_note_is_stored_found_and_shown_without_its_control_codes(daemon):
    note = daemon.json("remember", "The \x1b[31mspare key", "--tags", "a,b", "--at", "2026-01-05", "--pin")
    options = ["--tag", "a", "--tag", "B", "--from", "2026-01-05", "--to", "2026-01-05", "--type", "note", "-n", "3"]
    assert [hit["id"] for hit in daemon.json("search", "key", *options)["results"]] == [note["id"]]
    shown = daemon.run("get", note["id"]).stdout
    assert "Mon 2026-01-05" in shown
    assert "\x1b" not in shown
    assert daemon.json("search", "--stats")["counts"]["note"] >= 1
    assert daemon.json("token")["token"] == daemon.token


@pytest.mark.parametrize(
    ("arguments", "status", "hint"),
    [
        (["search", "zzzz", "--mode", "metadata"], 0, ""),
        (["wag", "moonwalk"], 1, "excited"),
        (["get", "note_000000000000"], 1, "no memory"),
        (["search", "--from", "soonish"], 1, "soonish"),
        (["search", "--colour"], 2, "--colour"),
        (["remember"], 2, "TEXT"),
        (["remind", "Tea"], 2, "--every"),
    ],
)
def test_the_exit_status_tells_failure_from_wrong_usage(daemon, arguments, status, hint):
    done = daemon.run(*arguments)
    assert (done.returncode, hint in done.stderr) == (status, True)
    assert status != 1 or len(done.stderr.splitlines()) == 1


def test_a_named_daemon_is_used_and_never_replaced_by_a_local_one(daemon, tmp_path):
    laptop = {"ENGRAM_HOME": str(tmp_path / "laptop"), "ENGRAM_URL": daemon.url, "ENGRAM_TOKEN": daemon.token}
    assert daemon.json("status", **laptop)["body"] == "simulated"
    assert "token" in daemon.run("status", **laptop | {"ENGRAM_TOKEN": "wrong"}).stderr
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        done = daemon.run("status", "--json", **laptop | {"ENGRAM_URL": f"127.0.0.1:{closed_port.getsockname()[1]}"})
    assert (done.returncode, "No daemon answers" in json.loads(done.stdout)["error"]) == (1, True)
    assert not (tmp_path / "laptop").exists()


def test_memories_are_corrected_linked_traced_and_forgotten(daemon):
    old, new = (daemon.json("remember", text, "--project", "move")["id"] for text in ("We live in Leeds", "Now York"))
    assert daemon.json("update", new, "--description", "Now in York", "--tags", "home")["tags"] == ["home"]
    daemon.json("link", new, "supersedes", old)
    assert f"{new} --supersedes--> {old}" in daemon.run("trace", old, new).stdout
    assert f"replaced by {new}" in daemon.run("search", "Leeds", "--project", "move").stdout
    assert f"► {new}" in daemon.run("timeline", new).stdout

    declined = daemon.run("forget", "--project", "move", stdin="")
    assert (declined.returncode, "Forget 2 memories" in declined.stderr) == (1, True)
    assert daemon.run("forget").returncode == 2
    assert daemon.run("forget", "--project", "move", "--at", "today", stdin="y\n").returncode == 0
    assert daemon.search(project="move") == []
    assert "forgotten" in daemon.run("audit", old).stdout


def test_working_memory_is_the_listed_name_and_notes_is_the_same_command(daemon):
    daemon.json("working-memory", "shed", "--append", "Oil the hinge")
    daemon.json("notes", "shed", "--append", "Paint the door")
    assert daemon.json("working-memory", "shed")["text"] == "Oil the hinge\nPaint the door"
    listed = [line.split()[0] for line in daemon.run("--help").stdout.splitlines() if line]
    assert ("working-memory" in listed, "notes" in listed) == (True, False)


def test_the_command_line_loads_no_heavy_library():
    """Every command would wait for them, and `serve` must limit numpy's threads before numpy loads."""
    listing = [sys.executable, "-c", "import sys, engram.cli; print(*sys.modules)"]
    loaded = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    assert "engram.cli.memories" in loaded
    assert not {"numpy", "pydantic", "memory", "PIL"}.intersection(loaded)
