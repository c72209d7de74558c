"""What the ring shows by itself: what Claude is doing, a faint slow pulse when idle, and nothing at night."""

import threading
from typing import Literal

from body import Body, Layer, Mood
from creature.settings import PresenceSettings, is_between
from memory import Memory

Activity = Literal["waiting", "failed", "thinking", "done", "idle"]

# With several sessions the first of these wins. Each expires, since a session can end without reporting it.
LIGHTS: dict[Activity, tuple[Mood, float]] = {
    "waiting": (Mood(color="#ff9600", pattern="pulse", period_seconds=1.6), 600),
    "failed": (Mood(color="#ff2814", pattern="breathe", period_seconds=1.5), 6),
    "thinking": (Mood(color="#6446b4", pattern="spin", period_seconds=2.4), 300),
    "done": (Mood(color="#32c850"), 4),
}
BREATH = Mood(color="#3c505a", pattern="breathe", period_seconds=8)


class StatusLight:
    def __init__(self, body: Body, memory: Memory, settings: PresenceSettings) -> None:
        self._body = body
        self._memory = memory
        self._settings = settings
        self._lock = threading.Lock()
        self._sessions: dict[str, tuple[Activity, float]] = {}
        self._breathing = False
        self.activity: Activity = "idle"

    def report(self, session: str, activity: Activity) -> None:
        with self._lock:
            if activity == "idle":
                self._sessions.pop(session, None)
            else:
                self._sessions[session] = (activity, self._memory.clock.uptime() + LIGHTS[activity][1])
        self.step()

    def step(self) -> None:
        settings, uptime = self._settings, self._memory.clock.uptime()
        with self._lock:
            self._sessions = {session: state for session, state in self._sessions.items() if state[1] > uptime}
            current = {activity for activity, _ in self._sessions.values()} if settings.activity else set()
            shown: Activity = next((activity for activity in LIGHTS if activity in current), "idle")
            if shown != self.activity:
                self.activity = shown
                self._body.show(Layer.ACTIVITY, LIGHTS[shown][0] if shown in LIGHTS else None)
            asleep = is_between(self._memory.now().time(), settings.sleeps_at, settings.wakes_at)
            if (breathing := settings.breathe and not asleep) != self._breathing:
                self._breathing = breathing
                self._body.show(Layer.IDLE, BREATH if breathing else None)
