"""All that the owner says is kept, once, whether hooks or an import bring it."""

import json
import socket

import pytest

from engram.client.capture import daemon_down, spool, spool_sender, transcript
from engram.client.errors import Failure
from engram.client.http import DaemonClient
from tests.support.waiting import until
from tests.support.window import holds, said


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("queued-message", "message", "Also, never touch the wigeon table."),
        ("rejection-feedback", "message", "Keep them, the dunlin audit needs a year of logs."),
        ("question-answer", "observation", "Asked “Which host?”, the owner chose “Avocet”."),
        ("answered-no-stop-reason", "summary", "Claude said “Run ls with the -a option.”"),
    ],
)
def test_real_shapes_of_transcript(make_daemon, data, name, kind, words):
    daemon = make_daemon("--body", "none").start()
    daemon.json("import", str(data / f"inputs/{name}.jsonl"))
    summary = until(lambda: daemon.search(type="summary"))[0]["description"]
    (hit,) = [hit for hit in daemon.search(type=kind) if words in hit["description"]]
    assert (hit["speaker"], hit["kind"]) == {"message": ("user", None), "observation": (None, "decision")}.get(
        kind, (None, None)
    )
    assert "Left open" not in summary


def test_words_between_turns_are_kept_live_and_an_import_adds_nothing(daemon, window):
    window.prompt("Tidy the logs")
    window.refuse("Bash", "Keep them for the audit", command="rm old.log")
    window.prompt("Then tidy the cache")  # The turn before was interrupted, so no hook saw it end.
    window.record("queue-operation", "", operation="enqueue")
    for typed in ({"operation": "enqueue", "content": "and the thumbnails"}, {"operation": "remove"}):
        with window.transcript.open("a") as file:
            last = json.loads(window.transcript.read_text().splitlines()[-1])
            print(json.dumps({name: last[name] for name in ("type", "sessionId", "timestamp")} | typed), file=file)
    window.hook("UserPromptSubmit", prompt="Now the docs")  # Typed during this turn, and run as the next.
    window.reply("Tidied.")
    window.hooked = False
    window.turn = "the-queued-turn"
    window.record("user", "Now the docs", promptSource="queued", gitBranch="docs/tidy")
    window.hooked = True
    window.record("custom-title", "", customTitle="Spring cleaning")
    window.reply("Written.")
    window.turn = "a-command"
    window.hook("UserPromptSubmit", prompt="/review the wigeon branch")
    markup = "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
    window.record("user", f"{markup}<command-args>the wigeon branch</command-args>")
    window.reply("Reviewed.")
    window.delivered()
    live = said(daemon, window)
    assert live == [
        *("Tidy the logs", "Keep them for the audit", "Then tidy the cache", "and the thumbnails", "Now the docs"),
        *("Tidied.", "Written.", "/review the wigeon branch", "Reviewed."),
    ]
    assert "branch docs/tidy: Spring cleaning" in window.hook("SessionStart", source="startup", session_id="next")
    window.json("import", window.transcript)
    assert said(daemon, window) == live


def test_words_at_a_refusal_can_be_private_and_the_owner_is_told_what_is_left_out(daemon, window):
    window.prompt("what does `<private>` mean? Also rename foo")
    window.refuse("Bash", "Don't log this: it is Hush's server", command="ssh a")
    window.hook("SessionEnd", reason="other")
    assert window.notices == []
    window.prompt("Don't log this: my salary is Hush")
    window.prompt("Rename bar <private>for Hush")
    assert window.notices == [
        "Engram does not keep this turn.",
        "Engram does not keep all that follows <private>, which is never closed.",
    ]
    window.record("ai-title", "", aiTitle="Hush's salary")
    window.delivered()
    window.json("import", window.transcript)
    assert said(daemon, window) == ["what does `<private>` mean? Also rename foo", "Rename bar"]
    assert holds(daemon.home, "Hush") == []


def test_a_delivery_to_a_daemon_that_is_away_reads_no_transcript(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path))
    read = []
    monkeypatch.setattr(transcript, "rest_of_turn", lambda *given: read.append(given) or ([], ""))
    for number in range(100):
        spool.add({"events": [], "turn": {"session": "one", "prompt_id": str(number)}, "transcript": "a.jsonl"})
    daemon_down.note("Away.", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Failure):
            spool_sender.deliver(DaemonClient(f"http://127.0.0.1:{closed.getsockname()[1]}", "token"))
    assert (read, len(spool.waiting())) == ([], 100)
