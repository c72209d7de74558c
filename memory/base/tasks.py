"""Background work as a table of tasks, each with a thread of its own."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from memory.errors import STORAGE_ERRORS
from workers.loop import Loop

# Does one piece of work, and returns the seconds until there may be more: 0 for at once, None for when woken.
Step = Callable[[], float | None]


@dataclass(frozen=True)
class Task:
    name: str
    step: Step
    problems: Callable[[], list[str]] = list
    close: Callable[[], None] = lambda: None  # interrupts a step that is running
    catch_up: Step | None = None  # what `Tasks.catch_up` calls, if not `step`
    join_seconds: float = 10


class Tasks:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self.started = False
        self._tasks = tasks
        self._loops = {task.name: Loop(task.name, partial(self._step, task), unlogged=STORAGE_ERRORS) for task in tasks}
        self._pausing = threading.Lock()
        self._pauses = 0
        self._put_off: set[str] = set()

    def start(self) -> None:
        self.started = True
        for loop in self._loops.values():
            loop.start()

    def wake(self, *names: str) -> None:
        for name in names:
            self._loops[name].wake()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No step begins within the block."""
        with self._pausing:
            self._pauses += 1
        try:
            yield
        finally:
            with self._pausing:
                self._pauses -= 1
                self.wake(*self._put_off)
                self._put_off.clear()

    def catch_up(self) -> None:
        """Runs the tasks on this thread until none has more to do, since one may make work for another."""
        idle_rounds = 0
        while idle_rounds < 2:  # An idle round may still have asked for a model, or fetched one.
            idle_rounds += 1
            for task in self._tasks:
                while (task.catch_up or task.step)() == 0:
                    idle_rounds = 0

    def problems(self) -> list[str]:
        return [problem for task in self._tasks for problem in task.problems()]

    def close(self) -> None:
        for loop in self._loops.values():
            loop.stop()
        for task in self._tasks:
            task.close()
        for task in self._tasks:
            self._loops[task.name].join(task.join_seconds)

    def _step(self, task: Task) -> float | None:
        with self._pausing:
            if self._pauses:
                self._put_off.add(task.name)
                return None
        return task.step()
