"""Relaxes the tail and darkens the ring. The unit runs it after the daemon exits, in case that was a crash."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any

from body import BodySettings, machine
from body.errors import DriverError
from body.parts import PARTS
from body.ring.colors import BLACK
from engram.client import paths
from engram.client.errors import Failure
from engram.settings import Settings
from workers.clock import Clock

PARK: dict[str, Callable[[Any, Any], None]] = {
    "tail": lambda driver, _: driver.relax(),
    "ring": lambda driver, settings: driver.show((BLACK,) * settings.pixels),
}


def park(settings: BodySettings) -> list[str]:
    """Returns the problems. If one part fails, the other is still parked."""
    if settings.mode != "pi" and not (settings.mode == "auto" and machine.is_raspberry_pi()):
        return []
    try:
        lock = machine.lock_devices()
    except DriverError as error:
        return [f"The body is left as it is: {error}."]
    problems = []
    with lock:
        for part, park_driver in PARK.items():
            try:
                if (section := getattr(settings, part)).enabled:
                    with closing(PARTS[part].pi_driver(section, Clock())) as driver:
                        park_driver(driver, section)
            except Exception as error:  # noqa: BLE001 - whatever a hardware library raises
                problems.append(f"The {part} could not be put to rest: {error}.")
    return problems


def main() -> None:
    try:
        settings = Settings(paths.data_home()).body
    except Failure:
        settings = BodySettings()  # The file may have become invalid since the daemon read it.
    for problem in park(settings):
        print(problem, file=sys.stderr)


if __name__ == "__main__":
    main()
