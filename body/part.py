"""What every body part is built from, and what `Body` needs of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from body.health import Health
from body.part_settings import PartSettings
from workers.clock import Clock
from workers.loop import Loop

if TYPE_CHECKING:
    from body.body import Body

Settings = TypeVar("Settings", bound=PartSettings)


@dataclass(frozen=True)
class PartContext(Generic[Settings]):
    """While the parts are being built, `body` has only its `settings` and `simulated`."""

    settings: Settings
    health: Health
    clock: Clock
    body: "Body"


class Part(Generic[Settings]):
    """A subclass takes the context and a function that opens its driver. `Body` runs `loops` if the part is enabled."""

    def __init__(self, context: PartContext[Settings]) -> None:
        self.loops: list[Loop] = []
        self._settings, self._health = context.settings, context.health
        self._clock, self._body = context.clock, context.body

    def before_start(self) -> None:
        """Called just before the loops start."""

    def close(self) -> None:
        """Called on another thread once the loops are told to stop, to interrupt a driver call that blocks."""

    def _add_loop(self, step: Callable[[], float | None], finish: Callable[[], None] = lambda: None) -> Loop:
        self.loops.append(loop := Loop(f"body-{self._health.name}", step, clock=self._clock, finish=finish))
        return loop
