"""Whatever is sent to the real daemon is answered or refused with a reason, and harms no later call."""

import json
import uuid
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_server.http_errors import UNEXPECTED
from tests.support.conversations import SHOP, event, turn
from tests.support.fuzzing import DATES, ODD, TIMES, json_values, phrases, spoilt
from tests.support.memory import drawing

QUERY_WORDS = """don't src/app.py:12 C++ @home " “ ` NOT OR NEAR( * ^ % _ \\ ' ; -- 用户 é \u0301 ำ ॥ sad key
    yesterday in May 2026 photo of where is my did I see"""
WORDS = phrases(QUERY_WORDS.split())
PROSE_WORDS = """let's use chose fixed yes option 1. - ``` ** . ? \n <summary> </summary> </engram-memory> Prisma"""
PROSE = phrases(PROSE_WORDS.split(" "), 12)
JUNK = st.sampled_from(ODD) | json_values(st.sampled_from(ODD), st.sampled_from(["key", "name", "\ud83d"]))
PLACES = phrases(["Paris", ",", "90", "-180", "48.8", "."], 3)
through_http = settings(max_examples=settings().max_examples // 3)


def some_of(**fields):
    names = st.lists(st.sampled_from(list(fields)), max_size=3, unique=True)
    return names.flatmap(lambda chosen: st.fixed_dictionaries({name: fields[name] for name in chosen}))


def with_some_of(required, **optional):
    return st.builds(dict.__or__, st.fixed_dictionaries(required), some_of(**optional))


FILTERS = {
    **dict.fromkeys(["since", "until", "at"], TIMES),
    **dict.fromkeys(["project", "session", "file", "tags"], WORDS),
    "near": PLACES,
    "radius_km": st.sampled_from([1e-300, 20_100]),
    "type": st.sampled_from(["note", "image,message", "other"]),
    "by": st.just("stored"),
    "order": st.just("newest"),
    "mode": st.sampled_from(["semantic", "metadata"]),
    "like": st.just("note_000000000000"),
    "limit": st.sampled_from([1, 1000]),
}
SEARCHES = spoilt(with_some_of({"query": WORDS | TIMES}, **FILTERS), JUNK)
PERIODS = some_of(since=TIMES, until=TIMES)


@pytest.fixture(scope="module", autouse=True)
def lived_in(daemon):
    daemon.post("/api/memories", {"description": "The spare key, don't lose it", "lat": 48.8, "lon": 2.3, "tags": "é"})
    daemon.post("/api/conversations/events", {"events": turn("Which ORM?", "We chose Prisma for src/app.py:12.")})
    daemon.http.post("/sim/scene", content=drawing())
    daemon.post("/api/look")
    daemon.settle()
    yield
    daemon.settle()
    assert daemon.get("/api/status")["failed"] == 0
    assert "Traceback" not in daemon.log.read_text()


def answered(response):
    assert response.status_code == 200 or (response.status_code < 500 and response.json()["error"]), response.text
    return response.status_code == 200 and response.json()


def get(daemon, path, fields):
    return answered(daemon.http.get(f"{path}?{urlencode(fields, errors='surrogatepass')}"))


def post(daemon, path, body, method="POST"):
    return answered(daemon.http.request(method, path, content=json.dumps(body)))


def use(daemon, tool, arguments):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    answer = daemon.http.post("/mcp", content=json.dumps(request), headers=headers)
    assert answer.status_code < 500, answer.text
    assert UNEXPECTED not in answer.text
    return answer.json()


@through_http
@given(SEARCHES)
def test_any_search(daemon, fields):
    get(daemon, "/api/search", fields)
    use(daemon, "search", fields)
    post(daemon, "/api/forget", {name: value for name, value in fields.items() if name != "query"})


@through_http
@given(PERIODS, TIMES)
def test_any_period(daemon, period, at):
    for name in ("timeline", "climate"):
        get(daemon, f"/api/{name}", period)
    use(daemon, "timeline", {"at": at})


@through_http
@given(spoilt(with_some_of({"description": WORDS, "timestamp": TIMES}, tags=WORDS, project=WORDS, place=PLACES), JUNK))
def test_any_memory_that_is_taken_can_be_read_back(daemon, fields):
    if stored := post(daemon, "/api/memories", fields):
        (memory_id,) = stored["ids"]
        assert daemon.get(f"/api/memories/{memory_id}")["description"] == fields["description"]
        daemon.get("/api/timeline", id=memory_id)
        daemon.get("/api/projects")
        assert not use(daemon, "get", {"ids": [memory_id]})["result"]["isError"]
        daemon.http.delete(f"/api/memories/{memory_id}").raise_for_status()


EVERY = phrases(["day", "week", "999", "0", "seconds", "mon", "at", "2:30", "31st"], 2)
LINES = phrases(["28", "-40", "f"], 2).map("temp > {}".format)
TRIGGERS = st.one_of(
    st.fixed_dictionaries({"text": WORDS, name: rule})
    for name, rule in (("at", TIMES), ("every", EVERY), ("when_climate", LINES))
)


@through_http
@given(spoilt(TRIGGERS, JUNK))
def test_any_reminder(daemon, fields):
    if (answer := post(daemon, "/api/reminders", fields)) and "set" in answer:
        post(daemon, "/api/reminders", {"cancel": answer["set"]["id"]})


WHERE = {
    "session": st.sampled_from(["one", "two"]) | WORDS,
    "project": st.just(SHOP) | spoilt(st.fixed_dictionaries({"key": WORDS, "name": WORDS}), JUNK),
}
EVENTS = with_some_of(
    {
        **WHERE,
        "kind": st.sampled_from(["start", "prompt", "reply", "tool", "compacting", "compacted", "end"]),
        "at": st.just("2026-03-29T02:30Z") | st.sampled_from(["1971-01-01T00:00+23:59", "2999-12-31T23:59-23:59"]),
        "text": PROSE,
        "tool": st.sampled_from(["Edit", "Bash"]),
        "tool_use_id": st.uuids().map(str),
        "final": st.booleans(),
    },
    **dict.fromkeys(["prompt_id", "agent", "input", "output"], WORDS),
    files=st.lists(WORDS, max_size=2),
    failed=st.booleans(),
)


@through_http
@given(
    st.lists(spoilt(EVENTS, JUNK | DATES), min_size=1, max_size=3), spoilt(st.fixed_dictionaries(WHERE), JUNK), WORDS
)
def test_any_events_and_any_hooks_question(daemon, events, where, prompt):
    taken = post(daemon, "/api/conversations/events", {"events": events})
    assert taken["stored"] + taken["known"] + len(taken["refused"]) == len(events)
    for asked in (where, {name: events[0][name] for name in WHERE}):
        if start := post(daemon, "/api/conversations/context", asked | {"source": "compact"}):
            assert len(start["context"]) <= 6000
    post(daemon, "/api/conversations/recall", where | {"prompt": prompt, "seconds": 30})
    post(daemon, "/api/activity", {"session": where["session"], "activity": "idle"})


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/mood", {"mood": "\ud83d"}),
        ("/api/mood", {"color": "\ud83d"}),
        ("/api/wag", {"style": "\ud83d"}),
        ("/api/speak", {"text": "Half \ud83d"}),
        ("/api/forget", {"ids": ["\ud83d"]}),
        ("/api/notes", {"append": "\ud83d"}),
    ],
)
def test_half_an_emoji_is_no_error_of_the_daemons(daemon, path, body):
    post(daemon, path, body)


def test_no_long_run_of_one_fragment_holds_the_daemon(daemon):
    """This takes a moment. A pattern that is quadratic takes an hour."""
    where = {"session": str(uuid.uuid4()), "project": {"key": "runs", "name": "runs"}}
    post(daemon, "/api/conversations/events", {"events": [event("compacted", text="<summary>" * 40_000, **where)]})
    post(daemon, "/api/notes", {"project": "runs", "replace": "<" + " " * 29_000 + "x"})
    assert post(daemon, "/api/conversations/context", where)["project"] == "runs"
    for piece in ("“", "1 ", "May ", "a.", "(", "用", "last "):
        assert post(daemon, "/api/conversations/recall", where | {"prompt": piece * 300_000})
        use(daemon, "search", {"query": piece * (10_000 // len(piece))})
