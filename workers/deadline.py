"""Calling a function that may block for longer than the caller can wait."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(function: Callable[[], T]) -> Future[T]:
    """Runs `function` on a thread of its own, which does not keep the process from exiting."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    threading.Thread(target=run, name="call-within", daemon=True).start()
    return outcome


def call_within(seconds: float, function: Callable[[], T], *, until: Future[Any] | None = None) -> T:
    """Runs `function` on a thread of its own, and returns its result or raises its exception.

    Raises:
        TimeoutError: after `seconds`, or as soon as `until` is done. The function then runs on in the background.
    """
    outcome = in_background(function)
    wait([outcome, until] if until else [outcome], max(0, seconds), FIRST_COMPLETED)
    return outcome.result(0)
