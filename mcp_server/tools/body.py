"""The tools that move the body and read its senses."""

from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from body import PATTERNS
from creature import Creature
from creature.reminders.scheduler import RemindArguments
from mcp_server import render
from mcp_server.arguments import Listen, Look, Nothing, SetMood, Speak, WagArguments, WaitForEvent
from mcp_server.events import MAX_WAIT_SECONDS, wait_for_events
from mcp_server.plot import climate_plot
from mcp_server.tools.tool import ADDS, READS, Result, Tool
from memory import NotFound, Record
from memory.api import ClimateQuery
from memory.errors import Unreadable

MAX_PICTURES = 4
INVITATION = "If it is worth finding again, `update` its description with one sentence on what you see."


def body_tools(creature: Creature) -> list[Tool]:
    def look(given: Look) -> Result:
        record = creature.look(given.note, given.tags)
        text = render.look(record.to_json()) + ("" if given.note.strip() else f" {INVITATION}")
        return [text, *filter(None, [creature.memory.picture_of(record)])]

    def wag(given: WagArguments) -> Result:
        return render.wag(creature.wag(given.style, given.seconds))

    def set_mood(given: SetMood) -> Result:
        return render.mood(creature.set_mood(given.mood, given.color, given.pattern))

    def speak(given: Speak) -> Result:
        return render.speech(creature.speak(given.text, interrupt=given.interrupt))

    def listen(given: Listen) -> Result:
        return render.heard(creature.listener.listen(given.seconds), for_claude=True)

    def sense(_: Nothing) -> Result:
        return render.sense(creature.sense())

    async def wait_for_event(given: WaitForEvent, request: Request | None) -> Result:
        events = await wait_for_events(creature.inbox, given.timeout_seconds, request)
        waited = min(given.timeout_seconds, MAX_WAIT_SECONDS)
        if not events:
            return f"Nothing happened in {waited:g} s."
        told = render.recalled(render.events([event.to_json() for event in events]))
        return [told, *await run_in_threadpool(pictures_of, events)]

    def pictures_of(events: list[Record]) -> list[bytes]:
        shown = []
        for event in [event for event in events if "picture" in event.details][-MAX_PICTURES:]:
            with suppress(NotFound, Unreadable):
                picture = creature.memory.records.get(event.details["picture"])
                shown.append(creature.memory.gallery.frame(picture, box=event.details.get("box")))
        return [jpeg for jpeg, _ in filter(None, shown)]

    def climate(query: ClimateQuery) -> Result:
        history = creature.memory.climate(query)
        return [render.climate(history.to_json()), *([climate_plot(history)] if len(history.rows) else [])]

    def remind(given: RemindArguments) -> Result:
        return render.reminders(creature.reminders.handle(given), for_claude=True)

    listening = Tool("listen", "Listen", "Hear the next sentence spoken in the room, by anyone.", Listen, listen, READS)
    return [
        *[listening] * creature.listener.settings.listen_tool,
        Tool(
            "look",
            "Look",
            "Take a picture with your camera and see it. It is remembered, and can later be found by what it shows.",
            Look,
            look,
            ADDS,
        ),
        Tool(
            "wag", "Wag the tail", "Move your tail.", WagArguments, wag, ADDS, {"style": list(creature.body.gestures)}
        ),
        Tool(
            "set_mood",
            "Set the mood",
            "Show a mood on your LED ring, with its tail gesture, or any colour and pattern. It stays until changed.",
            SetMood,
            set_mood,
            ADDS,
            {"mood": list(creature.body.moods), "pattern": list(PATTERNS)},
        ),
        Tool("speak", "Speak", "Say something aloud in the room. Keep it to a sentence or two.", Speak, speak, ADDS),
        Tool(
            "sense",
            "Sense",
            "Read the room's temperature and humidity, the last touches, your mood and the state of each part.",
            Nothing,
            sense,
            READS,
        ),
        Tool(
            "wait_for_event",
            "Wait for an event",
            "Return undelivered events, or wait for the next: a touch, a reminder or a sighting.",
            WaitForEvent,
            wait_for_event,
            ADDS,
        ),
        Tool(
            "climate",
            "Climate history",
            "The room's lowest, highest and mean temperature and humidity over a period, with a plot.",
            ClimateQuery,
            climate,
            READS,
        ),
        Tool(
            "remind",
            "Remind",
            "Set a reminder or watch (text and one trigger) that the body announces even when you are not running; "
            "or cancel one. With no argument, list them.",
            RemindArguments,
            remind,
            ADDS,
        ),
    ]
