"""A driver that is opened when needed and opened again after it fails."""

import contextlib
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from body.health import Health
from workers.clock import Clock

RETRY_SECONDS = 15.0


class Closable(Protocol):
    def close(self) -> None: ...


Driver = TypeVar("Driver", bound=Closable)


class Device(Generic[Driver]):
    """For use by the part's own thread alone."""

    def __init__(self, open_driver: Callable[[], Driver], health: Health, clock: Clock) -> None:
        self.retry_at: float | None = None
        self._open_driver = open_driver
        self._health = health
        self._clock = clock
        self._driver: Driver | None = None

    @property
    def is_open(self) -> bool:
        return self._driver is not None

    def use(self, action: Callable[[Driver], None]) -> bool:
        """Returns whether the action was done. After a failure nothing is tried until `retry_at`."""
        if self.retry_at is not None and self._clock.monotonic() < self.retry_at:
            return False
        try:
            if self._driver is None:
                self._driver = self._open_driver()
            action(self._driver)
        except Exception as error:  # noqa: BLE001 - whatever a hardware library raises becomes the part's state
            self._health.fail(error)
            self.close()
            self.retry_at = self._clock.monotonic() + RETRY_SECONDS
            return False
        self.retry_at = None
        self._health.succeed()
        return True

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver is not None:
            with contextlib.suppress(Exception):
                driver.close()
