"""The actions that need both the body and the memory. Tools, routes and commands all call these."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from typing import Any

from body import Body, BodyError
from body.voice.part import speakable
from creature.announcer import Announcer
from creature.climate_log import ClimateLog
from creature.commands.service import Commands
from creature.hearing.listener import Listener
from creature.inbox import VOICE, WAKE, Inbox
from creature.outreach.notifier import Notifier
from creature.privacy import Privacy
from creature.quiet_hours import QuietHours
from creature.reminders.alerts import Alerts
from creature.reminders.scheduler import ReminderScheduler
from creature.settings import CreatureSettings
from creature.spoken import SpokenRecords
from creature.status_light import StatusLight
from creature.touch import TouchHandler
from creature.watching.camera_log import CameraLog
from creature.watching.sightings import Sightings
from memory import BadInput, Draft, Memory, NotFound, Query, Record, StorageFull
from memory.api import SensorContext
from memory.errors import STORAGE_ERRORS
from workers.loop import Loop

SPEECH_START_SECONDS = 20.0
RECENT_TOUCHES = 3
TICK_SECONDS = 0.5
CLOSE_SECONDS = 2.0
MAX_HELD = 16


class _Manners:
    """The attributes of Privacy and QuietHours on one object, as 0.1.0 had them."""

    def __init__(self, privacy: Privacy, quiet_hours: QuietHours) -> None:
        self._privacy, self._quiet_hours = privacy, quiet_hours

    def __getattr__(self, name: str) -> Any:
        return getattr(self._privacy if hasattr(self._privacy, name) else self._quiet_hours, name)


class Creature:
    """Make it before the body starts, so that no touch or reading is missed."""

    def __init__(self, body: Body, memory: Memory, settings: CreatureSettings | None = None) -> None:
        settings = settings or CreatureSettings()
        self.body = body
        self.memory = memory
        self.inbox = Inbox(memory, settings.outreach, settings.talking)
        self.privacy_switch = Privacy(body, memory, settings.reflexes)
        self.quiet_hours = QuietHours(body, memory, settings.quiet)
        self.status_light = StatusLight(body, memory, settings.presence)
        self.reminders = ReminderScheduler(body, memory, settings, self.inbox)
        self.camera_log = CameraLog(body, memory, settings.watch, Sightings(memory, self.reminders))
        self.notifiers = [
            Notifier(channel, memory, settings.outreach) for channel in self.inbox.waking_channels if channel != WAKE
        ]
        self.commands = Commands(body, memory, settings.talking, self.reminders, self.inbox)
        self._spoken = SpokenRecords(body, memory)
        self._announcer = Announcer(body, memory, self.quiet_hours, self._spoken)
        self.alerts = Alerts(memory, self.reminders, self._announcer)
        self.listener = Listener(body, memory, settings.hearing, self._respond)
        self.touch = TouchHandler(
            body, settings.reflexes, self.inbox, self.privacy_switch, self._announcer, self.reminders, self.listener
        )
        body.on_reading(ClimateLog(memory).add)
        body.on_reading(self.reminders.measured)
        self._loops = [Loop("life", self.tick, unlogged=STORAGE_ERRORS), self.camera_log.loop, self.listener.loop]
        self._loops += [notifier.loop for notifier in self.notifiers]
        self._running = ExitStack()
        self._home_assistant = None
        if settings.home_assistant.host:
            from creature.home_assistant.link import HomeAssistantLink

            self._home_assistant = HomeAssistantLink(body, self.privacy_switch, self.speak, settings.home_assistant)
        # The names that 0.1.0 had.
        self.presence, self.eyes, self.couriers = self.status_light, self.camera_log, self.notifiers
        self.manners = _Manners(self.privacy_switch, self.quiet_hours)

    def start(self) -> None:
        """Starts the background loops. Call it once the body has started."""
        for loop in self._loops:
            self._running.enter_context(self.inbox.listening(loop.wake))
            loop.start()
        if self._home_assistant:
            self._running.callback(self._home_assistant.close)
            self._home_assistant.start()

    def close(self) -> None:
        self._running.close()
        for loop in self._loops:
            loop.stop()
        for notifier in self.notifiers:
            notifier.close()
        self.listener.close()
        for loop in self._loops:
            loop.join(CLOSE_SECONDS)

    def tick(self) -> float:
        """Does what is due. It polls the wall clock, so a clock jump or a change of zone cannot delay a reminder."""
        self.quiet_hours.step()
        self.status_light.step()
        self.reminders.step()
        self._announcer.step()
        return TICK_SECONDS

    def look(self, note: str = "", tags: Sequence[str] = ()) -> Record:
        return self.camera_log.look(
            Draft.parse({"type": "image", "source": "camera", "description": note, "tags": list(tags)})
        )

    def wag(self, style: str, seconds: float | None) -> dict[str, Any]:
        return asdict(self.body.wag(style, seconds)) | {"simulated": self.body.simulated}

    def set_mood(self, mood: str | None, color: str | None, pattern: str | None) -> dict[str, Any]:
        if mood and not color and not pattern:
            self.body.set_mood(mood)
            shown = {"mood": self.body.state().mood}
            description = f"Mood set to {shown['mood']}"
        elif color and not mood:
            self.body.set_light(color, pattern or "solid")
            shown = {"mood": "custom", "color": color, "pattern": pattern or "solid"}
            description = f"Ring set to {color}, {shown['pattern']}"
        else:
            raise BadInput(f"give either mood ({', '.join(self.body.moods)}), or color with an optional pattern")
        return shown | self._record_action("mood", description, shown)

    def speak(self, text: str, *, interrupt: bool = False) -> dict[str, Any]:
        if self.body.present and self.quiet_hours.is_quiet:
            return self._hold_speech(text)
        queued_behind_another = self.body.state().speaking and not interrupt
        utterance = self.body.speak(text, interrupt=interrupt)
        begun = not queued_behind_another and utterance.wait(SPEECH_START_SECONDS)
        return {"text": utterance.text, "queued": not begun} | self._record_action("speech", utterance.text, {})

    def ask(self, text: str, *, heard: bool = True, dry_run: bool = False) -> dict[str, Any]:
        answer = self.commands.answer(text, heard=heard, dry_run=dry_run)
        return answer | {"spoken": not dry_run and self.reply(answer)}

    def reply(self, answer: dict[str, Any]) -> bool:
        """Speaks the reply to a command, and says whether the voice took it. It is not stored as a record."""
        with suppress(BodyError, NotFound):  # There is no voice, or a source has been forgotten since it was read.
            sources = [self.memory.records.get(source) for source in answer["sources"]]
            self.body.speak(answer["reply"], reply=True)
            for source in sources:
                self._spoken.add(source, answer["reply"])
            return True
        return False

    def body_state(self) -> dict[str, Any]:
        return asdict(self.body.state()) | {"present": self.body.present, "activity": self.status_light.activity}

    def sense(self) -> dict[str, Any]:
        reading = self.body.climate()
        touches = self.memory.search(Query(type=["touch"], source="sensor", limit=RECENT_TOUCHES)).hits
        return self.body_state() | {
            "climate": asdict(reading) if reading else None,
            "touches": [hit.record.to_json() for hit in touches],
            "now": self.memory.now().isoformat(timespec="seconds"),
        }

    def status(self) -> dict[str, Any]:
        status = self.memory.status()
        kind = "none" if not self.body.present else "simulated" if self.body.simulated else "real"
        own = [
            one.problem for one in (self.privacy_switch, *self.notifiers, self._home_assistant) if one and one.problem
        ]
        return status | {
            "body": kind,
            "notices": [*status["notices"], *self.camera_log.notices(), *self.listener.notices()],
            "problems": [*self.body.problems(), *status["problems"], *own, *self.listener.problems()],
        }

    def privacy(self, on: bool | None = None) -> dict[str, Any]:
        """Switches privacy if `on` is given, and returns its state."""
        if on is not None:
            self.privacy_switch.set_privacy(on, "command")
        return {"on": bool(self.privacy_switch.private_by), "by": self.privacy_switch.private_by}

    def _respond(self, heard: str) -> bool:
        answer = self.commands.answer(heard, heard=True, simulated=self.body.simulated)
        return self.reply(answer) and bool(answer["expects_answer"])

    def _hold_speech(self, text: str) -> dict[str, Any]:
        if len(self.memory.deliveries.waiting([VOICE], MAX_HELD)) >= MAX_HELD:
            raise BadInput(f"{self.quiet_hours.quiet_notice}, and {MAX_HELD} things are already waiting to be said")
        held = self._record_action("speech", speakable(text), {"held": True}, [VOICE])
        if held["id"]:
            held["warnings"].append(f"{self.quiet_hours.quiet_notice}, so it will be said then.")
        return {"text": text, "queued": True} | held

    def _record_action(
        self, kind: str, description: str, details: dict[str, Any], channels: Sequence[str] = ()
    ) -> dict[str, Any]:
        """The body has already acted, so a full disk gives a warning in the result, not an error."""
        draft = Draft.parse({"type": kind, "source": "generated", "description": description})
        warnings = self.body.problems() if kind == "mood" else []
        if kind == "mood" and self.quiet_hours.is_quiet:
            warnings.append(f"{self.quiet_hours.quiet_notice}, so it will show then.")
        try:
            record = self.memory.deliveries.post(draft, channels, SensorContext(self.body.simulated, details))
        except StorageFull as full:
            return {"id": None, "simulated": self.body.simulated, "warnings": [*warnings, str(full)]}
        if kind == "speech" and not channels:
            self._spoken.add(record, description)
        return {"id": record.id, "simulated": self.body.simulated, "warnings": warnings}
