import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from engram.client.capture import daemon_down, hook, spool, state, user_messages
from engram.client.capture.privacy import CaptureFilter, PrivacyRules
from engram.client.capture.transcript import TranscriptReader
from memory.conversations.events import Event
from tests.support.fuzzing import DATES, ODD, json_values, spoilt

TOOLS = ["TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "AskUserQuestion", "ExitPlanMode"]
WORDS = st.sampled_from(
    [*TOOLS, "Bash", "Write", "text", "image", "tool_use", "tool_result", "a.png", "@~x/\0.png", "mcp__"]
)
TEXT = WORDS | st.sampled_from(ODD) | st.text(st.characters(), max_size=20)
FIELDS = ["todos", "tasks", "task", "status", "questions", "options", "answers", "plan", "prompt"]
KEYS = st.sampled_from(
    [*FIELDS, "type", "text", "content", "id", "tool_use_id", "name", "input", "file_path", "command"]
)
ANYTHING = json_values(TEXT, KEYS)
PAYLOAD_KEYS = "cwd prompt_id agent_id prompt attachments tool_input tool_response error duration_ms source trigger"
PAYLOAD_KEYS += " last_assistant_message compact_summary transcript_path"
shared_home = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path))


TOOL_INPUT = st.dictionaries(st.sampled_from(["command", "file_path", "content"]), TEXT)
PLAUSIBLE_PAYLOAD = st.fixed_dictionaries(
    dict.fromkeys(["session_id", "tool_use_id", *PAYLOAD_KEYS.split()], TEXT)
    | {"tool_name": WORDS, "tool_input": TOOL_INPUT, "duration_ms": ANYTHING, "attachments": st.lists(TOOL_INPUT)}
)
WILD_PAYLOAD = st.fixed_dictionaries(
    {"session_id": TEXT, "tool_name": TEXT, "tool_use_id": TEXT},
    optional=dict.fromkeys(PAYLOAD_KEYS.split(), TEXT | ANYTHING),
)


@shared_home
@given(spoilt(PLAUSIBLE_PAYLOAD, ANYTHING) | WILD_PAYLOAD)
@example(
    {
        "session_id": "a",
        "tool_name": "Bash",
        "tool_use_id": "a",
        "tool_input": {"command": "a.png"},
        "duration_ms": 10**400,
    }
)
def test_any_payload_becomes_events_that_the_daemon_takes(payload):
    for name in hook.HANDLERS:
        assert hook.handle(payload | {"hook_event_name": name}) == {}
    for name in spool.waiting():
        for event in state.read(spool.FOLDER, name)["events"]:
            Event.parse(event)
        state.remove(spool.FOLDER, name)


BLOCKS = st.one_of(
    st.fixed_dictionaries({"type": st.just("text"), "text": TEXT}),
    st.fixed_dictionaries({"type": st.just("tool_use"), "id": st.just("a"), "name": WORDS, "input": TOOL_INPUT}),
    st.fixed_dictionaries({"type": st.just("tool_result"), "tool_use_id": st.just("a"), "content": ANYTHING}),
    st.fixed_dictionaries({"type": st.just("image"), "source": ANYTHING}),
)
CONTENT = TEXT | st.lists(spoilt(BLOCKS, ANYTHING), max_size=3) | ANYTHING
RECORDS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["user", "assistant", "user", "attachment", "queue-operation", "summary"]),
        "sessionId": TEXT,
        "timestamp": st.just("2026-03-01T10:00:00Z") | st.datetimes().map(str) | DATES,
        "message": st.fixed_dictionaries({"content": CONTENT}, optional={"stop_reason": ANYTHING}),
    },
    optional=dict.fromkeys(["cwd", "promptId", "uuid", "agentId", "origin", "toolUseResult", "attachment"], ANYTHING)
    | {"operation": st.sampled_from(["enqueue", "remove"]), "content": TEXT | ANYTHING},
)


@shared_home
@given(st.lists((RECORDS | ANYTHING).map(lambda record: json.dumps(record).encode()) | st.binary(), max_size=5))
def test_any_transcript_becomes_events_that_the_daemon_takes(lines):
    for _, event in TranscriptReader(PrivacyRules()).read(lines):
        assert event["kind"] == "picture" or Event.parse(event)


@pytest.mark.parametrize(
    ("prompt", "hidden"),
    [
        ("dont log this, but why?", True),
        ("What is her salary? Please DO NOT LOG\nTHIS.", True),
        ("Off the record: is it good?", True),
        ("Don't remember this.", True),
        ("<private>All of it</private>", True),
        ("Don't save this file yet", False),
        ("Take the lock off the recorder", False),
        ("Log this error properly", False),
        ("Don't log this: my salary is 90k", True),
        ("This is off the record, but is it good?", True),
        ("Please don't log this error twice in the retry loop", False),
        ("Read the id off the record and print it", False),
        ("`<private>`", False),
    ],
)
def test_which_prompts_are_off_the_record(prompt, hidden):
    filter = CaptureFilter()
    filter.begin("turn", prompt, by_owner=True, blocked=False)
    assert filter.hides("turn") == hidden


def test_a_full_spool_drops_old_tool_calls_first_and_says_so_once(monkeypatch):
    monkeypatch.setattr(spool, "MAX_BYTES", 3 * spool.BLOCK_BYTES)
    for number, kind in enumerate(["prompt", "tool", "tool", "tool", "reply"]):
        spool.add({"events": [{"kind": kind, "number": number}]})
        spool.trim()
    assert [state.read(spool.FOLDER, name)["events"][0]["number"] for name in spool.waiting()] == [0, 3, 4]
    assert user_messages.take("any-session").count("drops the oldest") == 1


def test_tries_in_the_background_grow_further_apart_up_to_a_limit():
    pauses = []
    for _ in range(12):
        daemon_down.note("Away.", 0)
        pauses.append(daemon_down.pause_left())
    assert pauses[0] < pauses[3] < pauses[-1] <= daemon_down.MAX_PAUSE_SECONDS
    daemon_down.end()
    assert (daemon_down.pause_left(), user_messages.take("any-session")) == (0, "")
