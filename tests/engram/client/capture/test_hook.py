import base64
import io
import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.waiting import until
from tests.support.window import CLIENT, Window, holds, said

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def picture(path, colour):
    Image.new("RGB", (32, 32), colour).save(path)
    return path


def test_a_conversation_is_stored_once_by_hooks_an_import_and_a_longer_copy(daemon, window, tmp_path):
    window.hook("SessionStart", source="startup")
    window.prompt("Which ORM should the shop use?")
    window.aside("I will read the schema first.")
    window.tool("Write", file_path=str(window.cwd / "prisma/schema.prisma"), content="model Order {}")
    window.tool("mcp__plugin_engram_engram__search", "An own result", query="ORM")
    window.tool("Bash", "Another own result", command="engram search ORM")
    window.reply("We decided to use Prisma because its migrations are typed.")
    window.prompt("<task-notification>The head was patted</task-notification>")
    window.hook("SessionEnd", reason="other")
    window.delivered()
    turn = said(daemon, window)
    assert [text[:10] for text in turn] == ["Which ORM ", "I will rea", "We decided"]
    assert window.cwd.name in window.hook("SessionStart", source="startup", session_id="the-next-day")

    imported = window.json("import", window.transcript)
    assert (imported["stored"], imported["known"]) == (0, 5)
    assert window.json("import", window.transcript.parent)["unchanged"] == 1
    window.hooked = False
    window.prompt("And the cache?")
    window.aside("Redis is configured already.", agent="a1")
    window.reply("Redis.")
    shutil.copytree(window.transcript.with_suffix(""), tmp_path / "copy")
    assert window.json("import", shutil.copy(window.transcript, tmp_path / "copy.jsonl"))["stored"] == 3
    assert said(daemon, window) == [*turn, "And the cache?", "Redis is configured already.", "Redis."]
    assert holds(daemon.home, "own result") == []
    assert list(window.cwd.iterdir()) == []


def test_a_forgotten_turn_stays_forgotten_after_an_import(daemon, window):
    window.hooked = False
    window.prompt("Plan the zanzibar launch")
    window.reply("We decided to launch zanzibar in May.")
    window.json("import", window.transcript)
    for hit in daemon.search(session=window.session, type="message"):
        daemon.http.delete(f"/api/memories/{hit['id']}").raise_for_status()
    assert window.json("import", "--again", window.transcript)["stored"] == 0
    assert daemon.search("zanzibar", mode="metadata") == []


def test_an_outage_is_told_once_waited_for_once_and_loses_nothing(daemon, window):
    daemon.post("/api/memories", {"description": "The shop never deploys on Fridays", "pinned": True})
    assert "Fridays" in window.hook("SessionStart", source="startup")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        window.environment["ENGRAM_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        window.prompt(f"Run `export PGPASSWORD=fake-Canary1` at {HASH}")
        window.tool("Bash", "Authorization: Token fakeCanary2\n" * 60_000, command="psql pg://a:fake-Canary3@db/x")
        window.tool("Bash", "ODDLY_NAMED=Canary4", command="cat .env.local")
        window.reply("Done.")

        silent.listen()
        context = window.hook("SessionStart", source="resume")
        assert ("Fridays" in context, "not answering" in context) == (True, True)
        # Only a hook that means to ask the daemon loads the HTTP client.
        later = json.dumps(window.payload("UserPromptSubmit", prompt="Still there?")).encode()
        window.environment["PYTHONPROFILEIMPORTTIME"] = "1"
        imports = window.run("hook", stdin=later).stderr
        del window.environment["PYTHONPROFILEIMPORTTIME"]
        assert [name in imports for name in (b"redaction", b"http.client", b" typing")] == [True, False, False]
        assert holds(window.home, "Canary") == []
        assert max(path.stat().st_size for path in window.spooled()) < 4000
        assert window.json("capture")["waiting"] == 6
    sent_twice = {path: path.read_bytes() for path in window.spooled()}
    window.environment["ENGRAM_URL"] = daemon.url
    until(lambda: not window.json("capture")["waiting"])
    for path, content in sent_twice.items():
        path.write_bytes(content)
    path.with_name("0-damaged").write_text('{"events": [')
    window.hook("PreCompact", trigger="auto")
    window.delivered()
    assert said(daemon, window) == [f"Run `export PGPASSWORD=[redacted]` at {HASH}", "Done.", "Still there?"]
    assert holds(daemon.home, "Canary") == []
    assert ["until its daemon answers" in notice for notice in window.notices] == [True]


def test_what_is_private_paused_or_excluded_is_neither_captured_nor_imported(daemon, window, tmp_path):
    def secret_turn(prompt):
        window.prompt(prompt)
        window.aside("Looking at the Hush file.")
        window.aside("A subagent read Hush.", agent="a1")
        window.tool("Bash", "Hush", command="echo Hush")
        window.reply("Hush it is.")

    window.prompt("Rename the cart <private>for Hush Ltd</private> module")
    secret_turn("Don’t log this: is Hush a good name?")
    window.prompt("<task-notification>Done</task-notification>")
    window.reply("The background task found Hush.")
    assert window.json("capture", "pause")["paused"]
    window.prompt("Hush while paused")
    window.json("capture", "resume")
    window.reply("Hush, in a turn that began during the pause.")
    window.prompt("Back on the record")
    window.aside("A subagent's report", agent="a2")
    window.hook("PostCompact", compact_summary="<summary>They spoke of Hush.</summary>")
    secret_turn("Off the record, Hush again")

    client = Window(tmp_path, daemon.url, daemon.token)
    client.json("capture", "exclude")
    assert client.hook("SessionStart", source="startup") == ""
    client.prompt("Hush in an excluded project", cwd=str(client.cwd / "src"))
    window.prompt("Copy that file")
    window.tool("Edit", file_path=str(client.cwd / "a.py"), new_string="Hush")
    window.delivered()
    assert window.json("import", window.transcript.parent)["stored"] == 1
    assert said(daemon, window) == [
        "Rename the cart  module",
        "Back on the record",
        "A subagent's report",
        "Copy that file",
    ]
    assert holds(daemon.home, "Hush") + holds(window.home, "Hush") + holds(daemon.home, client.cwd.name) == []

    client.json("capture", "include")
    window.json("import", client.transcript)
    assert said(daemon, client) == ["Hush in an excluded project"]


def test_damaged_rules_stop_the_capture_and_say_so(window):
    window.json("capture", "pause")
    (window.home / "capture/privacy.json").write_text('{"pau')
    window.hook("SessionStart", source="startup")
    window.prompt("Perhaps paused")
    assert ("privacy.json is damaged" in window.notices[0], window.spooled()) == (True, [])
    assert window.run("import", window.transcript).returncode == 1


def test_pasted_and_made_media_are_kept_and_confirmed_and_stay_forgotten(daemon, window, tmp_path):
    pasted = picture(tmp_path / "pasted.png", "red")
    (key := tmp_path / "server.pem").write_text("not for the memory")
    picture(window.cwd / "named.png", "green")
    os.utime(picture(window.cwd / "old.png", "black"), (0, 0))
    window.prompt("Is it like @named.png?", attachments=[{"file_path": str(path)} for path in (pasted, key)])
    picture(window.cwd / "sales chart.png", "blue")
    window.tool("Bash", "Read old.png", command="python plot.py --out 'sales chart.png'")
    window.delivered()
    window.reply("Yes.")
    kept = {hit["filename"]: hit for hit in daemon.search(session=window.session, type="image")}
    sources = {name: hit["source"] for name, hit in kept.items()}
    assert sources == {"pasted.png": "user", "named.png": "user", "sales chart.png": "generated"}
    assert f"Engram kept pasted.png as {kept['pasted.png']['id']}." in window.notices
    assert any("did not keep server.pem" in notice for notice in window.notices)

    daemon.http.delete(f"/api/memories/{kept['pasted.png']['id']}").raise_for_status()
    Image.new("RGB", (32, 32), "yellow").save(new := io.BytesIO(), "PNG")
    encoded = [base64.b64encode(content).decode() for content in (pasted.read_bytes(), new.getvalue())]
    sources = [{"type": "base64", "media_type": "image/png", "data": data} for data in (*encoded, "?")]
    window.record("user", [{"type": "image", "source": source} for source in sources])
    imported = window.json("import", window.transcript)
    assert (imported["pictures"], len(imported["problems"])) == (1, 1)


def test_import_reports_damaged_lines_and_goes_on(daemon, window):
    window.hooked = False
    window.prompt("Before the damage")
    with window.transcript.open("ab") as file:
        file.write(b'{"type": "user", "mess\n\xff\x00\n{"type": "from-the-future", "message": 1}\n')
    window.reply("After it")
    done = window.run("import", window.transcript)
    assert (done.returncode, b"line 2 is damaged" in done.stderr, b"line 4" in done.stderr) == (0, True, False)
    assert said(daemon, window) == ["Before the damage", "After it"]
    for missing in (["nowhere"], ["."], []):
        refused = window.run("import", *missing)
        assert (refused.returncode, refused.stderr.count(b"\n")) == (1, 1)


def test_real_payloads_and_their_transcripts_agree(daemon, window, data):
    for name in ("headless", "interactive"):
        for line in (data / f"claude-code/hooks-{name}.jsonl").read_bytes().splitlines():
            assert window.run("hook", stdin=line).returncode == 0
    window.delivered()
    window.session = "1daef882-6296-447f-8d76-5c3a917811dd"
    by_hooks = said(daemon, window)
    assert by_hooks[1:] == ["All done.", "What colour is this?", "All done.", "Where were we?", "All done."]
    imported = window.json("import", data / "claude-code/projects")
    added = [f"Step {number}." for number in (1, *range(1, 14))] + ["All done.", "/compact keep the blog decisions"]
    assert sorted(said(daemon, window)) == sorted(by_hooks + added)
    assert (imported["stored"], imported["pictures"], imported["problems"]) == (len(added), 1, [])


@pytest.mark.parametrize(
    "stdin", [b"", b"\xff\xfe", b"[]", b"null", b"[" * 100_000, b'{"hook_event_name": []}'], ids=len
)
def test_nonsense_gets_silence_and_status_0(window, stdin):
    done = window.run("hook", "--no-such-option", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_closed_pipe_or_a_home_that_cannot_be_written_fails_no_conversation(window):
    window.home.write_text("a file where the folder should be")
    start = json.dumps(window.payload("SessionStart")).encode()
    assert b"cannot capture" in window.run("hook", stdin=start).stdout
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*CLIENT, "hook"], input=start, stdout=writing, env=window.environment).returncode == 0
    os.close(writing)


def test_with_no_daemon_set_up_one_is_started_in_the_background(make_daemon, tmp_path):
    laptop, window = make_daemon(), Window(tmp_path, "", "")
    window.home = laptop.home
    window.environment = laptop.environment | {"HOME": str(tmp_path)}
    (window.cwd / "json.py").write_text("raise SystemExit('the project was imported')")
    window.environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    try:
        prompt = json.dumps(window.payload("UserPromptSubmit", prompt="The very first words"))
        command = [sys.executable, "-P", "-m", "engram", "hook"]
        subprocess.run(command, input=prompt.encode(), env=window.environment, cwd=window.cwd, check=True)
        assert not (laptop.home / "address.json").exists()
        window.delivered()
        assert laptop.json("search", "words", "--mode", "metadata")["results"][0]["description"].endswith("first words")
        assert holds(laptop.home / "capture/notices", "started a daemon with no body")
    finally:
        laptop.run("stop")
