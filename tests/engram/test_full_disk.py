"""What must go on when the disk is full. Each scenario runs in a child process, on a small disk of its own."""

import json
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.small_disk import fill, run_on_a_small_disk
from tests.support.waiting import until
from tests.support.window import Window


def small_daemon(home, log_folder):
    daemon = Daemon(home, "none", "--body", "sim", ENGRAM_MODELS__FETCH="false", ENGRAM_STORAGE__MIN_FREE_MB="1")
    daemon.log = Path(log_folder) / "log"
    return daemon


def privacy_outlasts_restarts(home):
    with tempfile.TemporaryDirectory() as elsewhere:
        daemon = small_daemon(home, elsewhere)
        try:
            daemon.start()
            until((home / "spare-room").exists)
            fill(home)
            assert daemon.post("/api/privacy", {"on": True})["on"]
            # After the first of these the reserve is used, and the other program takes whatever comes free.
            for end in (daemon.kill, daemon.stop, daemon.kill):
                end()
                fill(home)
                assert daemon.start().http.post("/api/look").status_code == 409
                fill(home)
            daemon.stop()
            assert "Traceback" not in daemon.log.read_text(), daemon.log.read_text()
        finally:
            daemon.stop()


def no_room_at_all_is_explained(home):
    with tempfile.TemporaryDirectory() as elsewhere:
        daemon = small_daemon(home, elsewhere)
        try:
            daemon.start().post("/api/memories", {"description": "the spare key"})
            daemon.stop()
            (home / "spare-room").unlink(missing_ok=True)
            ballast = fill(home)
            refused = daemon.run("serve", "--port", "0", "--body", "none")
            line, *more = refused.stderr.splitlines()
            assert not more, refused.stderr
            assert (refused.returncode, "is full" in line, "Free a few megabytes" in line) == (1, True, True), line
            ballast.unlink()
            assert len(daemon.start().search("key")) == 1
        finally:
            daemon.stop()


def unsaved_privacy_is_announced(home):
    with tempfile.TemporaryDirectory() as elsewhere:
        daemon = small_daemon(home, elsewhere)
        try:
            daemon.start()
            until((home / "spare-room").exists)
            (home / "spare-room").rename(home.with_name("taken"))
            ballast = fill(home)
            with suppress(OSError):
                for number in count():
                    home.with_name(f"inode-{number}").touch()
            refused = daemon.http.post("/api/privacy", json={"on": True})
            assert (refused.status_code, "OFF after a restart" in refused.text) == (507, True)
            assert daemon.http.post("/api/look").status_code == 409
            assert "OFF after a restart" in " ".join(daemon.get("/api/status")["problems"])
            ballast.unlink()
            daemon.post("/api/privacy", {"on": True})
            assert "OFF after a restart" not in " ".join(daemon.get("/api/status")["problems"])
        finally:
            daemon.stop()


def a_laptop_says_so(home):
    window = Window(home, "http://127.0.0.1:0", "token")
    fill(home)
    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "a"}, "tool_use_id": "1"}
    for event, fields, lines in [
        ("UserPromptSubmit", {"prompt": "Add a cart"}, 1),
        ("PostToolUse", tool, 0),
        ("Stop", {"last_assistant_message": "Added"}, 1),
    ]:
        done = window.run("hook", stdin=json.dumps(window.payload(event, **fields)).encode())
        said = json.loads(done.stdout or "{}").get("systemMessage", "").splitlines()
        assert (done.returncode, ["disk is full" in line for line in said]) == (0, [True] * lines), event


@pytest.mark.parametrize(
    "scenario", [privacy_outlasts_restarts, no_room_at_all_is_explained, unsaved_privacy_is_announced, a_laptop_says_so]
)
def test_on_a_full_disk(tmp_path, scenario):
    run_on_a_small_disk(tmp_path, scenario, ",nr_inodes=200")
