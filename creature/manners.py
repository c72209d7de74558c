"""Quiet hours and the privacy switch."""

import threading
from typing import Literal

from body import Body, PartUnavailable
from creature.settings import CreatureSettings, is_between
from memory import Memory

Switcher = Literal["touch", "command"]


class Manners:
    def __init__(self, body: Body, memory: Memory, settings: CreatureSettings) -> None:
        self._body = body
        self._memory = memory
        self._settings = settings
        self._switching = threading.Lock()
        self.private_by: Switcher | None = memory.switches.get("privacy")
        body.set_private(bool(self.private_by))
        self.step()

    @property
    def is_quiet(self) -> bool:
        return is_between(self._memory.now().time(), self._settings.quiet.start, self._settings.quiet.end)

    @property
    def quiet_notice(self) -> str:
        return f"It is quiet hours until {self._settings.quiet.end:%H:%M}"

    def step(self) -> None:
        self._body.set_quiet(self.is_quiet)

    def set_privacy(self, on: bool, by: Switcher) -> None:
        """What a hand in the room has switched on, nobody elsewhere can switch off.

        Raises:
            PartUnavailable: for that attempt.
        """
        with self._switching:
            if self.private_by == "touch" and by != "touch" and self._can_be_touched():
                if on:
                    return
                raise PartUnavailable("Privacy was switched on by touch, so only a long hold (5 to 10 s) lifts it.")
            if on:
                # The camera goes off even if a full disk keeps that from being written down.
                self.private_by = by
                self._body.set_private(True)
            self._memory.switches.set("privacy", by if on else None)
            if not on:
                self.private_by = None
                self._body.set_private(False)

    def _can_be_touched(self) -> bool:
        """If the sensor breaks, switching it off in the settings is the way out."""
        return self._body.settings.touch.enabled and self._settings.reflexes.privacy
