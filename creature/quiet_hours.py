"""The hours in which the body stays still, silent and dark."""

from body import Body
from creature.settings import QuietSettings, is_between
from memory import Memory


class QuietHours:
    def __init__(self, body: Body, memory: Memory, settings: QuietSettings) -> None:
        self._body = body
        self._memory = memory
        self._settings = settings
        self.step()

    @property
    def is_quiet(self) -> bool:
        return is_between(self._memory.now().time(), self._settings.start, self._settings.end)

    @property
    def quiet_notice(self) -> str:
        return f"It is quiet hours until {self._settings.end:%H:%M}"

    def step(self) -> None:
        self._body.set_quiet(self.is_quiet)
