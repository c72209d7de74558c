"""Whether a part works, and if not, why."""

import logging

from body.errors import DriverError, PartUnavailable
from workers import WorkerFailed

log = logging.getLogger(__name__)

OK, STARTING, SWITCHED_OFF = "ok", "starting", "switched off"


class Health:
    """One part's state. A failure is logged once, and so is the recovery."""

    def __init__(self, name: str, title: str, *, enabled: bool = True, tried: bool = False) -> None:
        self.name = name
        self._title = title
        self.enabled = enabled
        self._tried = tried
        self._fault: str | None = None

    @property
    def working(self) -> bool:
        return self.enabled and self._fault is None

    @property
    def status(self) -> str:
        if not self.enabled:
            return f"{SWITCHED_OFF}; set enabled = true under [{self.name}] in config.toml to use it"
        return self._fault or (OK if self._tried else STARTING)

    @property
    def problem(self) -> str | None:
        """A sentence about a broken part. One that is switched off is no problem."""
        fault = self._fault
        return self._sentence(fault) if self.enabled and fault else None

    def fail(self, error: Exception) -> PartUnavailable:
        """Marks the part as broken, and returns the error to raise to the caller."""
        fault = _diagnosis(error)
        if self._fault is None:
            log.warning("%s", self._sentence(fault))
        self._fault = fault
        return PartUnavailable(self._sentence(fault))

    def succeed(self) -> None:
        if self._fault is not None:
            log.info("The %s works again.", self._title)
        self._tried, self._fault = True, None

    def require_enabled(self) -> None:
        if not self.enabled:
            raise PartUnavailable(f"The {self._title} is {self.status}.")

    def require_working(self) -> None:
        self.require_enabled()
        if problem := self.problem:
            raise PartUnavailable(problem)

    def _sentence(self, fault: str) -> str:
        return f"The {self._title} is not working: {fault}."


def _diagnosis(error: Exception) -> str:
    kind = error.kind if isinstance(error, WorkerFailed) else type(error).__name__
    if kind == DriverError.__name__:
        return str(error)
    return f"its driver failed ({str(error) or kind}); check its wiring, its power and its settings"
