"""The real Claude Code program, with the plugin that `connect` installs, a real daemon, and a scripted model."""

import json
import re
import tomllib

from tests.support.anthropic_mock import says, text_in, tool_results, uses
from tests.support.claude_code import CLONE, engram_tool
from tests.support.waiting import until

ANCHOR = "Never run migrations against the Osprey cluster"


def test_claude_arrives_knowing_yesterday_and_leaves_no_trace(laptop, daemon):
    mark = laptop.home / "their hook ran"
    theirs = {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch", "args": [str(mark)]}]}]},
        "permissions": {"allow": ["Bash(ls:*)"], "deny": ["WebFetch"]},
        "env": {"THEIR_VARIABLE": "1"},
    }
    laptop.settings.parent.mkdir()
    laptop.settings.write_text(json.dumps(theirs))
    shop = laptop.repository("shop")

    connected = laptop.connect(daemon, "--allow")
    assert (connected["claude_code"], connected["notes"]) == (True, [])
    once = laptop.settings.read_text()
    assert laptop.connect(daemon) == connected
    assert laptop.settings.read_text() == once
    for folder in (CLONE / "plugin", connected["plugin"], laptop.data / "claude-code"):
        laptop.claude("plugin", "validate", "--strict", folder)

    first = laptop.conversation(shop).send(
        "Which ORM should the shop use? And have a look at my desk.",
        [uses(engram_tool("look")), uses(engram_tool("wag"))],
        [says("We decided to use Prisma instead of TypeORM, because its migrations are typed.")],
        allow=[engram_tool("look")],
    )
    look, wag = tool_results(first[-1])
    assert (look.get("is_error", False), wag.get("is_error", False)) == (False, False)
    assert "image" in [block["type"] for block in look["content"]]
    assert daemon.search(type="image")[0]["id"] in text_in(look)
    assert "engram:memory" in text_in(first[0])
    assert "Prisma" not in text_in(first[0])
    assert mark.exists()

    second = laptop.conversation(shop)
    (request,) = second.send("Good morning.")
    assert "use Prisma instead of TypeORM" in text_in(request)

    # Pinned from outside and after the start, so that only the compaction can have brought it in.
    daemon.json("remember", ANCHOR, "--project", "shop", "--pin")
    second.send("/compact")
    (request,) = second.send("Go on.")
    assert "The user and the assistant talked." in text_in(request)
    assert ANCHOR in text_in(request)

    assert laptop.engram("disconnect").returncode == 0
    assert laptop.output("git", "status", "--porcelain", "--ignored", cwd=shop) == ""
    assert json.loads(laptop.settings.read_text()) == theirs
    assert "engram-pi" not in laptop.claude("plugin", "list", "--json")
    assert "engram-pi" not in laptop.claude("plugin", "marketplace", "list", "--json")
    (request,) = laptop.conversation(shop).send("Good morning.")
    assert ("Prisma" in text_in(request), engram_tool("look") in text_in(request)) == (False, False)


def test_a_task_list_a_question_a_plan_and_a_refusal_reach_the_next_briefing(laptop, daemon):
    laptop.connect(daemon)
    laptop.environment["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    options = [{"label": name, "description": f"Host it at {name}"} for name in ("Avocet", "Plover")]
    question = {"question": "Which host?", "header": "Host", "multiSelect": False, "options": options}
    laptop.mock.script += [
        [uses("TaskCreate", subject=subject, description=subject) for subject in ("Write the tests", "Ship the kiosk")],
        [uses("TaskUpdate", taskId="1", status="completed")],
        [uses("AskUserQuestion", questions=[question])],
        [uses("Bash", command="touch old.log")],
        [uses("EnterPlanMode")],
        [says("Ready to plan.")],
    ]
    with laptop.window(kiosk := laptop.repository("kiosk")) as window:
        window.enter("Set up the kiosk")
        window.press("\r", after="to navigate")
        window.press("\x1b[A", "\t", "Never touch the dunlin logs", "\r", after="Do you want to proceed?")
        window.expect("Ready to plan.")
        laptop.mock.script.append([says("Thinking it over.")])
        window.enter("Plan it")
        window.expect("Thinking it over.")
        plan = re.search(rf"{re.escape(str(laptop.home))}/\S+/plans/[\w-]+\.md", text_in(laptop.mock.requests[-1]))[0]
        laptop.mock.script += [
            [uses("Write", file_path=plan, content="# A kiosk that works offline\n\nCache the menu.")],
            [uses("ExitPlanMode")],
            [says("Under way.")],
        ]
        window.enter("Write the plan")
        window.press("2", after="Ready to code?")
        window.expect("Under way.")
        until(lambda: daemon.search("Under way", project="kiosk", mode="metadata"))
    (request,) = laptop.conversation(kiosk).send("Good morning.")
    briefing = text_in(request).partition("Engram's record")[2].partition("</engram-memory>")[0]
    for part in ("Ship the kiosk", "chose “Avocet", "A kiosk that works offline", "“Never touch the dunlin logs”"):
        assert part in briefing
    assert ("Write the tests" in briefing, bool(re.search(r"branch ma(in|ster)", briefing))) == (False, True)


def test_the_laptops_claude_code_writes_up_a_finished_conversation_once(laptop, make_daemon):
    daemon = make_daemon("--body", "none").start()
    decision = {"turn": 1, "kind": "decision", "title": "The mill's jobs run on pg-boss"}
    laptop.mock.errand_answer = json.dumps({"observations": [decision], "summary": {"title": "A job queue"}})
    assert laptop.connect(daemon)["writer"] is None
    assert "one call for each finished conversation" in laptop.engram("connect", "--writer").stdout
    laptop.conversation(laptop.repository("mill")).send("Use pg-boss for the jobs", [says("Done.")])
    until(lambda: decision["title"] in daemon.get("/api/briefing", project="mill")["context"], 90)
    (asked,) = [request for request in laptop.mock.errands if "You keep the log" in text_in(request)]
    assert ("haiku" in asked["model"], "Use pg-boss for the jobs" in text_in(asked["messages"])) == (True, True)
    assert daemon.get("/api/status")["counts"]["message"] == 2
    assert laptop.engram("disconnect").returncode == 0
    assert not (laptop.data / "capture/writer.json").exists()


def test_in_a_window_a_slash_command_needs_no_permission_and_the_camera_does(laptop, daemon):
    laptop.connect(daemon)
    note = "The spare key is under the blue pot"
    laptop.mock.script += [[uses(engram_tool("remember"), text=note)], [says("Noted for good.")]]
    with laptop.window(laptop.repository("garden")) as window:
        window.enter(f"/engram:remember {note}")
        window.expect("Noted for good.")
        assert f"`remember` tool:\n\n{note}" in text_in(laptop.mock.requests[0])
        assert until(lambda: daemon.search("spare key", type="note"))[0]["description"] == note

        laptop.mock.script.append([uses(engram_tool("look"))])
        window.enter("What do you see?")
        window.expect("Do you want to proceed?")
        assert "hook error" not in window.text
        until(lambda: daemon.get("/api/body")["activity"] == "waiting")


def test_a_hold_starts_a_turn_in_an_idle_window_and_then_another(laptop, daemon):
    daemon.post("/api/events", {"timeout_seconds": 0})
    laptop.connect(daemon)
    with laptop.window(laptop.repository("study")) as window:
        until(lambda: list(laptop.data.glob("capture/contexts/*")), what="the start to be over")
        for turn, reply in enumerate(("I felt that.", "And that too.")):
            laptop.mock.script.append([says(reply)])
            daemon.post("/sim/touch", {"seconds": 1.5})
            window.expect(reply)
            assert text_in(laptop.mock.requests[turn]).count("Touched: a hold") == turn + 1
        assert "hook error" not in window.text
        until(lambda: len(daemon.search(project="study", type="message")) >= 2)
    assert {hit["speaker"] for hit in daemon.search(project="study", type="message")} == {"assistant"}


def test_the_manuals_command_hands_an_event_to_a_claude_with_two_tools(laptop, daemon):
    manual = (CLONE / "docs/reminders.md").read_text()
    settings, servers = (re.search(f"```{kind}\n(.*?)```", manual, re.DOTALL)[1] for kind in ("toml", "json"))
    saved = laptop.home / "mcp.json"
    saved.write_text(servers.replace("http://127.0.0.1:37780", daemon.url).replace("TOKEN", daemon.token))
    _, *arguments = tomllib.loads(settings.replace("/var/lib/engram/mcp.json", str(saved)))["outreach"]["command"]
    laptop.mock.script += [[uses("mcp__engram__wag"), uses("mcp__engram__look")], [says("Wagged.")]]
    laptop.claude(*arguments, stdin='{"message": "Reminder: Tea"}\n', ENABLE_TOOL_SEARCH="true")
    first, last = laptop.mock.requests
    assert ("Reminder: Tea" in text_in(first["messages"]), "is data" in text_in(first)) == (True, True)
    offered = {tool["name"] for tool in first["tools"] if not tool.get("defer_loading")}
    assert "mcp__engram__speak" in offered
    assert all(name.startswith("mcp__engram__") for name in offered)
    refused = {result["tool_use_id"]: result.get("is_error", False) for result in tool_results(last)}
    assert sorted(refused.values()) == [False, True]
