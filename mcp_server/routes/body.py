"""Routes for the body, and for feeding input to a simulated one."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from body import PartUnavailable
from body.simulation import Simulation
from creature import Creature
from creature.reminders.scheduler import RemindArguments
from creature.status_light import Activity
from mcp_server.arguments import Listen, Look, Nothing, SetMood, Speak, WagArguments, WaitForEvent
from mcp_server.events import wait_for_events
from mcp_server.plot import climate_plot
from mcp_server.routes.parsing import PERIOD, action_route, parameters, query_route, read_body, read_json
from memory.api import MAX_LIMIT, ClimateQuery
from memory.inputs import Label, StrictInput


class WaitForEvents(WaitForEvent):
    waking_only: bool = False


class SetPrivacy(StrictInput):
    on: bool


class SpokenCommand(StrictInput):
    text: Annotated[Label, StringConstraints(strip_whitespace=True, min_length=1)]
    dry_run: bool = False
    heard: bool = True


class AlertAnswer(StrictInput):
    ids: list[Label] = Field(min_length=1, max_length=MAX_LIMIT)
    snooze: bool = False


class Cancelled(StrictInput):
    id: Label


class ClaudesActivity(StrictInput):
    session: Label
    activity: Activity


class TouchArguments(StrictInput):
    seconds: float = 0.2


class ClimateArguments(StrictInput):
    temperature_c: float
    humidity_pct: float


def body_routes(creature: Creature) -> list[Route]:
    async def events(request: Request) -> Response:
        given = WaitForEvents.parse(await read_json(request))
        taken = await wait_for_events(creature.inbox, given.timeout_seconds, request, waking_only=given.waking_only)
        return JSONResponse({"events": [event.to_json() for event in taken]})

    def plot(request: Request) -> Response:
        history = creature.memory.climate(ClimateQuery.parse(parameters(request, **PERIOD)))
        return Response(climate_plot(history), media_type="image/png")

    def alerts(given: AlertAnswer | Nothing) -> dict[str, Any]:
        if isinstance(given, AlertAnswer):
            creature.alerts.answer(given.ids, snooze=given.snooze)
        return {"alerts": creature.alerts.waiting(), "snooze_minutes": creature.reminders.snooze_minutes}

    def simulation() -> Simulation:
        if creature.body.sim is None:
            raise PartUnavailable("/sim needs a simulated body. Start the daemon with `engram serve --body sim`.")
        return creature.body.sim

    def touch(given: TouchArguments) -> dict[str, Any]:
        simulation().touch(given.seconds)
        return given.model_dump() | {"simulated": True}

    def climate(given: ClimateArguments) -> dict[str, Any]:
        simulation().set_climate(given.temperature_c, given.humidity_pct)
        return given.model_dump() | {"simulated": True}

    async def scene(request: Request) -> Response:
        await run_in_threadpool(simulation().show, await read_body(request))
        return JSONResponse({"simulated": True})

    async def sound(request: Request) -> Response:
        seconds = await run_in_threadpool(simulation().play, await read_body(request))
        return JSONResponse({"seconds": round(seconds, 2), "simulated": True})

    return [
        query_route("/api/climate", ClimateQuery, lambda query: creature.memory.climate(query).to_json(), **PERIOD),
        Route("/api/climate/plot", plot),
        query_route("/api/body", Nothing, lambda _: creature.body_state()),
        query_route("/api/sense", Nothing, lambda _: creature.sense()),
        action_route("/api/look", Look, lambda given: creature.look(given.note, given.tags).to_json()),
        action_route("/api/wag", WagArguments, lambda given: creature.wag(given.style, given.seconds)),
        action_route("/api/mood", SetMood, lambda given: creature.set_mood(given.mood, given.color, given.pattern)),
        action_route("/api/speak", Speak, lambda given: creature.speak(given.text, interrupt=given.interrupt)),
        action_route("/api/command", SpokenCommand, lambda given: creature.ask(**given.model_dump())),
        action_route("/api/listen", Listen, lambda given: creature.listener.listen(given.seconds)),
        query_route("/api/reminders", Nothing, lambda _: creature.reminders.handle(RemindArguments())),
        action_route("/api/reminders", RemindArguments, creature.reminders.handle),
        action_route("/api/reminders/restore", Cancelled, lambda given: creature.reminders.undo_cancel(given.id)),
        query_route("/api/alerts", Nothing, alerts),
        action_route("/api/alerts", AlertAnswer, alerts),
        query_route("/api/privacy", Nothing, lambda _: creature.privacy()),
        action_route("/api/privacy", SetPrivacy, lambda given: creature.privacy(given.on)),
        action_route(
            "/api/activity", ClaudesActivity, lambda given: creature.status_light.report(given.session, given.activity)
        ),
        Route("/api/events", events, methods=["POST"]),
        action_route("/sim/touch", TouchArguments, touch),
        action_route("/sim/climate", ClimateArguments, climate),
        Route("/sim/scene", scene, methods=["POST"]),
        Route("/sim/sound", sound, methods=["POST"]),
    ]
