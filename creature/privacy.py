"""The privacy switch, which turns the camera off and survives a restart."""

import threading
from typing import Literal

from body import Body, PartUnavailable
from creature.settings import ReflexSettings
from memory import Memory

Switcher = Literal["touch", "command"]


class Privacy:
    def __init__(self, body: Body, memory: Memory, reflexes: ReflexSettings) -> None:
        self._body = body
        self._memory = memory
        # If the touch sensor breaks, disabling it in the settings lets a command lift privacy.
        self._touch_can_lift = body.settings.touch.enabled and reflexes.privacy
        self._switching = threading.Lock()
        self.private_by: Switcher | None = memory.switches.get("privacy")
        body.set_private(bool(self.private_by))

    def set_privacy(self, on: bool, by: Switcher) -> None:
        """Raises PartUnavailable if a command tries to lift privacy that was switched on by touch."""
        with self._switching:
            if self.private_by == "touch" and by != "touch" and self._touch_can_lift:
                if on:
                    return
                raise PartUnavailable("Privacy was switched on by touch, so only a long hold (5 to 10 s) lifts it.")
            if on:
                # The camera goes off even if a full disk prevents saving the switch.
                self.private_by = by
                self._body.set_private(True)
            self._memory.switches.set("privacy", by if on else None)
            if not on:
                self.private_by = None
                self._body.set_private(False)
