"""Inputs that break such products, put to one real daemon that also has conversations, files, reminders and digests.

The owner lives in Tokyo and the daemon's machine in UTC. Hooks run on that machine, and so share its data folder.
"""

import json
import re
import socket
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from creature.touch import DESCRIPTIONS
from engram.client.capture.hook import HANDLERS
from memory import Draft, Memory, MemorySettings
from tests.support.conversations import turn
from tests.support.daemon import Daemon, call
from tests.support.memory import NO_DETECTION, MovedClock, drawing, note, upload
from tests.support.processes import is_gone
from tests.support.waiting import until
from tests.support.window import Window, holds, said

pytestmark = pytest.mark.anyio
# Elsewhere while the day in Tokyo might end during the tests, or has no digest yet.
ZONE = ZoneInfo("Pacific/Honolulu" if datetime.now(ZoneInfo("Asia/Tokyo")).hour in (23, 0) else "Asia/Tokyo")
LITERALS = ["don't", "src/app.py:12", "multi-agent", "C++", "@home", '"', "NOT", "*"]
# The real camera driver and its worker, on a library that prints and can hang.
WITH_A_NOISY_CAMERA = """
from body import parts
from body.camera import picamera
from engram.__main__ import main

picamera.FOCUS_SECONDS, picamera.ENCODE_SECONDS = 0, 3
parts.SimulatedCamera = lambda settings, source: picamera.PiCameraDriver(settings)
main()
"""


def midnight(days_ago):
    return datetime.combine(datetime.now(ZONE).date() - timedelta(days=days_ago), time(), ZONE)


def store(daemon, description, **fields):
    return daemon.post("/api/memories", {"description": description, **fields})["ids"][0]


def ids_in(text):
    return re.findall(r"\b[a-z]+_[0-9a-f]{12}[\w-]*", text)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, models_folder):
    """It has been off for some days, of which it makes digests as it starts."""
    folder = tmp_path_factory.mktemp("together")
    lowest_layers = [Path(__file__).parents[1] / "body" / name for name in ("wedging_camera", "lowest_layer")]
    daemon = Daemon(folder / "home", models_folder, "--body", "sim", LOOSE_RIBBON=str(folder / "loose"))
    daemon.environment["PYTHONPATH"] = ":".join(map(str, [*lowest_layers, Path(__file__).parents[2]]))
    daemon.home.mkdir()
    settings = f'timezone = "{ZONE.key}"\n[camera]\nsettle_seconds = 0\ntimeout_seconds = 0.05\n'
    (daemon.home / "config.toml").write_text(settings)
    (picture := folder / "zebra-canary-7731.png").write_bytes(drawing("square", "green", "PNG"))
    earlier = MemorySettings(home=daemon.home, models_folder=models_folder, timezone=ZONE.key, detection=NO_DETECTION)
    with closing(Memory(earlier, clock=MovedClock(midnight(4)))) as memory:
        memory.days.step()
        upload(memory, picture.read_bytes(), filename=picture.name, description="zebra-canary-7731", pinned=True)
        tap = Draft(type="touch", source="sensor", description=DESCRIPTIONS["tap"], timestamp=midnight(3).isoformat())
        for _ in range(5):
            memory.records.add([tap] * 1000)
        note(memory, "The touchpad driver needs a kernel patch")
        for days_ago in (1, 0):
            for minutes in (-10, 10):
                at = midnight(days_ago) + timedelta(minutes=minutes)
                note(memory, f"Fed the goldfish at {at:%H:%M} on day {at.day}", timestamp=at.isoformat())
    client, daemon.command = daemon.command, [sys.executable, "-c", WITH_A_NOISY_CAMERA]
    try:
        daemon.start().command = client
        until(lambda: daemon.search(tags="digest", at="yesterday"), what="yesterday's digest")
        talk = turn(
            "Is it not done? The app and the agent work from home", "We chose vitamin C, as line 12 of src said."
        )
        daemon.post("/api/conversations/events", {"events": talk})
        daemon.post("/api/reminders", {"text": "Buy a new key ring", "every": "day at 9"})
        yield daemon
    finally:
        daemon.stop()


@pytest.fixture
def window(daemon, tmp_path):
    window = Window(tmp_path, daemon.url, daemon.token)
    window.home, window.environment["ENGRAM_HOME"] = daemon.home, str(daemon.home)
    return window


def test_a_camera_that_prints_and_hangs_spoils_neither_the_protocol_nor_the_tail(daemon):
    def use(*tools):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
        asked = [("initialize", hello), *(("tools/call", {"name": tool}) for tool in tools)]
        lines = [
            {"jsonrpc": "2.0", "id": n, "method": method, "params": given} for n, (method, given) in enumerate(asked)
        ]
        printed = daemon.run("mcp", stdin="\n".join(map(json.dumps, lines))).stdout
        return {answer["id"]: answer["result"] for answer in map(json.loads, printed.splitlines())}

    (ribbon := Path(daemon.environment["LOOSE_RIBBON"])).touch()
    answers = use("look", "wag")
    assert (answers[1]["isError"], answers[2]["isError"]) == (True, False)
    assert "loose cable" in answers[1]["content"][0]["text"]
    ribbon.unlink()
    assert "image" in [block["type"] for block in use("look")[1]["content"]]
    assert all(noise in daemon.log.read_text() for noise in ("noise at import", "noise in a call"))


def test_one_of_two_identical_captures_is_forgotten_and_the_other_keeps_its_picture(daemon):
    first, second = (daemon.post("/api/look") for _ in range(2))
    assert first["asset_path"] == second["asset_path"]
    daemon.settle()
    paths = [f"/api/memories/{second['id']}/{name}" for name in ("asset", "thumbnail", "picture")]
    before = [daemon.http.get(path).raise_for_status().content for path in paths]
    daemon.json("forget", first["id"], "--yes")
    assert [daemon.http.get(path).content for path in paths] == before


async def test_literals_and_other_scripts_are_found_first(daemon):
    wanted = {literal: store(daemon, f"Remember that {literal} came up") for literal in LITERALS}
    wanted |= dict.fromkeys(["用户", "用户登录", "登录 恢复"], store(daemon, "部署之后用户登录恢复正常"))
    wanted |= dict.fromkeys(["cafe zurich", "CAFÉ", "Zu\u0308rich"], store(daemon, "Café in Zürich"))
    async with daemon.client() as client:
        for mode in ("hybrid", "metadata"):
            first = {query: ids_in(await call(client, "search", query=query, mode=mode))[0] for query in wanted}
            assert first == wanted


async def test_the_end_of_a_long_note_is_found_in_other_words(daemon):
    filler = "".join(f"On day {day} the quarterly figures were reviewed and the budget set. " for day in range(300))
    long = store(daemon, f"{filler}The spare key is under the blue flowerpot by the back door.")
    daemon.settle()
    async with daemon.client() as client:
        for query in ("how can I get into the house if I am locked out?", "where did we hide the extra door key"):
            lines = [line for line in (await call(client, "search", query=query)).splitlines() if ids_in(line)]
            assert [long in line for line in lines].count(True) == 1
            assert (long in lines[0], "under the blue flowerpot" in lines[0]) == (True, True)


async def test_thousands_of_taps_are_one_line_below_a_note_on_the_touchpad(daemon):
    async with daemon.client() as client:
        for query in ("touchpad", "touch pad driver"):
            lines = [line for line in (await call(client, "search", query=query)).splitlines() if ids_in(line)]
            (taps,) = (line for line in lines if ids_in(line)[0].startswith("touch_"))
            assert ("kernel patch" in lines[0], "5000" in taps.replace(",", "")) == (True, True)


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "metadata"])
def test_yesterday_is_the_owners_day_in_a_query_a_filter_and_the_digest(daemon, mode):
    daemon.settle()
    meant = {f"Fed the goldfish at {clock} on day {midnight(1).day}" for clock in ("00:10", "23:50")}
    for asked in (
        {"q": "yesterday"},
        {"q": "goldfish Yesterday?"},
        {"q": "goldfish", "from": "yesterday", "to": "yesterday"},
    ):
        hits = daemon.get("/api/search", mode=mode, **asked)["results"]
        assert {hit["description"] for hit in hits if hit["type"] == "note"} == meant
        (digest,) = (hit["description"] for hit in hits if hit["type"] == "summary")
        assert set(re.findall(r"Fed the goldfish at \S+ on day \d+", digest)) == meant


async def test_a_forgotten_picture_leaves_its_name_in_no_file(daemon, window):
    (picture,) = daemon.search(type="image", file="zebra-canary-7731.png")
    assert "zebra" in window.hook("SessionStart", source="startup")
    assert any("zebra" in digest["description"] for digest in daemon.search(tags="digest"))
    daemon.post("/api/links", {"from_id": store(daemon, "A walk"), "relation": "led_to", "to_id": picture["id"]})
    (pasted := window.cwd / "zebra-canary-7732.png").write_bytes(drawing("circle", "blue", "PNG"))
    window.prompt("What is this?", attachments=[{"file_path": str(pasted)}])
    window.delivered()
    (other,) = daemon.search(type="image", session=window.session)
    daemon.settle()
    paths = [f"/api/memories/{one['id']}/{name}" for one in (picture, other) for name in ("asset", "thumbnail")]
    pictures = [daemon.http.get(path).raise_for_status().content for path in paths]

    async with daemon.client() as client:
        await call(client, "forget", ids=[picture["id"], other["id"]])
    assert holds(daemon.home, "zebra") == []
    assert [path for content in pictures for path in holds(daemon.home, content)] == []
    assert "zebra" not in daemon.log.read_text()


def test_secrets_reach_no_database_spool_or_log_by_any_hook_or_an_import(daemon, window):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    pem = f"-----BEGIN PRIVATE KEY-----\n{'fakeCanary4' * 5}\n-----END PRIVATE KEY-----"
    text = (
        f"export PGPASSWORD=fake-Canary1\nAuthorization: Token fakeCanary2\npg://a:fake-Canary3@db/x\n{pem}\n{commit}"
    )
    for window.hooked in (True, False):
        window.prompt(text)
        window.aside(text, agent="a1")
        window.tool("Bash", text, command=text)
        window.hook("PostToolUseFailure", tool_name="Bash", tool_use_id="f", tool_input={"command": text}, error=text)
        window.reply(f"We decided to keep this: {text}")
        window.hook("PostCompact", compact_summary=text)
        assert holds(daemon.home, "Canary") == []
    window.delivered()
    window.json("import", window.transcript)
    assert [message.endswith(commit) for message in said(daemon, window)] == [True] * 6
    assert holds(daemon.home, "Canary") + holds(daemon.home, "fakecanary") == []
    assert "Canary" not in daemon.log.read_text()


def test_a_turn_that_hooks_kept_in_part_is_forgotten_and_an_import_adds_nothing_of_it(daemon, window):
    window.prompt("Plan the zanzibar launch")
    window.tool("Write", file_path=str(window.cwd / "zanzibar.md"), content="zanzibar")
    window.reply("We decided to launch zanzibar in May.")
    window.delivered()
    window.aside("The zanzibar brief is in the wiki.", agent="a1")
    assert "zanzibar" in window.hook("SessionStart", source="startup", session_id="the-next-day")
    daemon.post("/api/forget", {"ids": [hit["id"] for hit in daemon.search(session=window.session, type="message")]})
    window.hooked = False
    window.prompt("Tidy the cart")
    assert window.json("import", window.transcript)["stored"] == 1
    until(lambda: daemon.search(session=window.session, type="summary"))
    assert holds(daemon.home, "zanzibar") == []


def test_every_hook_outlasts_a_daemon_that_is_down_and_one_that_never_answers(daemon, tmp_path):
    window = Window(tmp_path, daemon.url, daemon.token)

    def hooks_that_ask(words):
        """Only a hook that means to ask the daemon loads the HTTP client."""
        window.turn, asking = words, []
        for name in HANDLERS:
            payload = window.payload(name, prompt=f"{words}?", last_assistant_message=f"{words}.")
            done = window.run("hook", stdin=json.dumps(payload).encode())
            assert done.returncode == 0
            asking += [name] * (b"http.client" in done.stderr)
        return asking

    with socket.socket() as away:
        away.bind(("127.0.0.1", 0))
        window.environment |= {
            "ENGRAM_URL": f"http://127.0.0.1:{away.getsockname()[1]}",
            "PYTHONPROFILEIMPORTTIME": "1",
        }
        hooks_that_ask("Down")
        away.listen()
        assert hooks_that_ask("Silent") in ([], ["SessionStart"])
    window.environment["ENGRAM_URL"] = daemon.url
    until(lambda: not window.json("capture")["waiting"])
    assert said(daemon, window) == ["Down?", "Down.", "Silent?", "Silent."]


def test_500_tool_calls_and_a_huge_one_are_trimmed_and_the_next_start_fits(daemon, window):
    window.prompt("Rename the parts")
    window.tool("Bash", "a line of the log\n" * 120_000, command="cat log")
    window.hooked = False
    for number in range(499):
        window.tool("Edit", file_path=str(window.cwd / f"src/part{number}.py"), new_string="renamed " * 500)
    window.reply("Renamed every part module.")
    window.json("import", window.transcript)
    window.hooked = True
    with closing(sqlite3.connect(daemon.home / "metadata.db")) as db:
        kept = "SELECT count(*), max(length(output)) FROM tool_calls WHERE input = 'cat log' OR files LIKE '%src/part%'"
        assert db.execute(kept).fetchone() == (500, pytest.approx(2000, abs=10))  # with the mark of the cut
    for source, session in (("compact", window.session), ("startup", "the-next-conversation")):
        context = window.hook("SessionStart", source=source, session_id=session)
        assert ("Renamed every part module" in context, len(context) <= 6000) == (True, True)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A daemon with no models, on a disk with no room."""
    folder = tmp_path_factory.mktemp("full")
    with closing(Memory(MemorySettings(home=folder / "home", models_folder=folder / "none"))) as memory:
        note(memory, "The shop never deploys on Fridays", pinned=True)
        note(memory, "Chose Prisma as ORM")
        memory.conversations.take(turn("Which end of the table is up?", "We did the end last, after choosing a font."))
    starved = {"ENGRAM_MODELS__FETCH": "false", "ENGRAM_STORAGE__MIN_FREE_MB": "1000000000"}
    full = Daemon(folder / "home", folder / "none", "--body", "none", **starved)
    try:
        yield full.start()
    finally:
        full.stop()


def test_with_no_models_a_question_finds_a_decision_in_other_word_forms(full):
    for question in ("Which ORM did we end up choosing?", "what orm was chosen", "which ORMs did we choose"):
        assert full.search(question)[0]["description"] == "Chose Prisma as ORM"


def test_with_no_room_conversations_still_start_informed_and_wait_in_the_spool(full, daemon, tmp_path):
    window = Window(tmp_path, full.url, full.token)
    refused = full.http.post("/api/memories", json={"description": "One more"})
    assert (refused.status_code, "disk" in refused.json()["error"]) == (507, True)
    assert any("disk" in problem for problem in full.get("/api/status")["problems"])
    assert "Fridays" in window.hook("SessionStart", source="startup")
    for prompt in ("First", "Second", "Third"):
        until(lambda: window.json("capture")["outage"])
        window.prompt(prompt)
    assert ["disk" in notice for notice in window.notices] == [True]
    window.environment |= {"ENGRAM_URL": daemon.url, "ENGRAM_TOKEN": daemon.token}
    until(lambda: not window.json("capture")["waiting"])
    assert said(daemon, window) == ["First", "Second", "Third"]


def test_a_prompt_during_an_import_of_pictures_is_answered_and_a_kill_then_leaves_no_child(make_daemon, open_memory):
    with closing(open_memory()) as memory:
        for number in range(200):
            upload(memory, drawing() + b"%d" % number, filename="a.jpg")
    daemon = make_daemon("--body", "sim").start()
    key = store(daemon, "The spare key is in the shed")
    cue = {"session": "one", "project": {"key": "a", "name": "a"}, "seconds": 0.8}
    answer = daemon.post("/api/conversations/recall", cue | {"prompt": "Where is the photo of the spare key?"})
    assert ids_in(answer["context"]) in ([], [key])
    assert daemon.get("/api/status")["pending"] > 100

    children = until(daemon.children)
    daemon.kill()
    until(lambda: all(is_gone(child.pid) for child in children))
