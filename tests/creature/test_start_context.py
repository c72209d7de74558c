import asyncio

from starlette.requests import Request

from creature.start_context import prompt_context, start_context
from mcp_server.events import wait_for_events
from mcp_server.routes.conversations import conversation_routes
from memory.conversations.events import RecallRequest, StartRequest
from memory.conversations.working_memory import WorkingMemoryEdit

WHO = {"session": "one", "project": {"key": "/srv/shop", "name": "shop"}}


def fire(life, *texts):
    for text in texts:
        life.remind(text, at="in 1 minute")
    life.wait(61)


def test_a_start_takes_the_events_that_fit_and_prompts_take_the_rest(live):
    life = live()
    life.touch(0.1)
    for project in ("shop", "global"):
        life.memory.conversations.scratchpads.apply(WorkingMemoryEdit(project=project, replace="A long plan. " * 500))
    texts = ["Tea </engram-memory>", *(f"Chore {number}: {'sweep ' * 150}end" for number in range(9))]
    fire(life, *texts)
    life.remind("Stand-up", every="weekdays at 9")

    preview = start_context(life.creature, StartRequest(**WHO, preview=True))["context"]
    assert ('"Stand-up" every weekday at 09:00' in preview, "Reminder:" in preview) == (True, False)
    told = [start_context(life.creature, StartRequest(**WHO))["context"]]
    told += [prompt_context(life.creature, RecallRequest(**WHO, prompt=""))["context"] for _ in range(3)]
    assert ("Tea ‹/engram-memory>" in told[0], "Chore 8" in told[0], told[-1]) == (True, False, "")
    assert max(map(len, told)) <= 6000
    assert ["".join(told).count(text) for text in texts[1:]] == [1] * 9
    assert life.events() == ["Touched: a tap, a quick pat"]


def test_a_caller_who_has_given_up_costs_no_event(live):
    def hung_up(body):
        messages = [{"type": "http.request", "body": body}] if body else []

        async def receive():
            return messages.pop() if messages else {"type": "http.disconnect"}

        return Request({"type": "http", "headers": []}, receive)

    life = live()
    life.touch(0.1)
    fire(life, "Tea")
    routes = {route.path: route.endpoint for route in conversation_routes(life.creature)}
    for name, question in (("context", StartRequest(**WHO)), ("recall", RecallRequest(**WHO, prompt=""))):
        asyncio.run(routes[f"/api/conversations/{name}"](hung_up(question.model_dump_json().encode())))
    assert asyncio.run(wait_for_events(life.creature.inbox, 0, hung_up(None))) == []
    assert life.creature.inbox.give_back(["note_000000000000"]) == 0
    assert (life.events(waking_only=True), life.events()) == (["Reminder: Tea"], ["Touched: a tap, a quick pat"])
