"""The privacy switch, which turns the camera and the microphone off and survives a restart."""

import threading
from typing import Literal

from body import Body, PartUnavailable
from creature.settings import ReflexSettings
from memory import Memory, StorageFull

Switcher = Literal["touch", "command"]
NOT_SAVED = (
    "Privacy is on, but the disk is full, so it will be OFF after a restart. Free some space and switch it on again."
)
NOT_LIFTED = "The disk is full, so privacy stays on. Free some space and try again."


class Privacy:
    def __init__(self, body: Body, memory: Memory, reflexes: ReflexSettings) -> None:
        self._body = body
        self._memory = memory
        # If the touch sensor breaks, disabling it in the settings lets a command lift privacy.
        self._touch_can_lift = body.settings.touch.enabled and reflexes.privacy
        self.problem: str | None = None
        self._switching = threading.Lock()
        self.private_by: Switcher | None = memory.switches.get("privacy")
        body.set_private(bool(self.private_by))

    def set_privacy(self, on: bool, by: Switcher) -> None:
        """Switches privacy, and saves the switch.

        Raises:
            PartUnavailable: if a command tries to lift privacy that was switched on by touch.
            StorageFull: if the switch cannot be saved. Privacy is then on, for as long as the daemon runs.
        """
        with self._switching:
            if self.private_by == "touch" and by != "touch" and self._touch_can_lift:
                if not on:
                    raise PartUnavailable("Privacy was switched on by touch, so only a long hold (5 to 10 s) lifts it.")
                by = "touch"
            if on:
                # The camera goes off even if a full disk prevents saving the switch.
                self.private_by = by
                self._body.set_private(True)
            try:
                self._memory.switches.set("privacy", by if on else None)
            except StorageFull:
                self.problem = NOT_SAVED if on else self.problem
                raise StorageFull(NOT_SAVED if on else NOT_LIFTED) from None
            self.problem = None
            if not on:
                self.private_by = None
                self._body.set_private(False)
