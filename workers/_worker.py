"""The parent's side of a worker: start the child, call it under a deadline, end it."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from workers.backoff import BackOff
from workers.speed import Deadline

MAX_BACKOFF_SECONDS = 60.0
EXIT_WAIT_SECONDS = 2.0
WATCH_SECONDS = 0.25


class WorkerError(Exception):
    """A call gave no result."""


class WorkerFailed(WorkerError):
    """The method raised. The message is the exception's and `kind` is its class name."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


class WorkerTimeout(WorkerError):
    """No answer came before the deadline."""


class WorkerDied(WorkerError):
    """The child ended, or is waiting out its back-off."""


class Worker:
    """Runs `target` ("module:factory") in a child and calls the methods of what it builds, one call at a time.

    The child starts at the first call, and again after it dies: at once the first time, then with back-off. It and
    its own children end with this process, even on SIGKILL. What it prints goes to standard error.
    Arguments and results are pickled. If the object has `close()`, an orderly stop calls it.
    """

    def __init__(
        self,
        name: str,
        target: str,
        *args: Any,
        idle_seconds: float | None = None,
        expendable: bool = False,
        awaited: bool = False,
        environment: Mapping[str, str] | None = None,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        """An `expendable` child is the first to be killed when memory is short.

        It also runs at low priority, unless its answers are `awaited` by a client.
        """
        self.name = name
        self._startup = (target, args, expendable, awaited)
        self._idle_seconds = idle_seconds
        self._environment = environment or {}
        self._call_lock = threading.RLock()
        self._child: _Child | None = None
        self._idle_timer: threading.Timer | None = None
        self._back_off = BackOff(1, MAX_BACKOFF_SECONDS, monotonic, free_failures=1)
        self._closed = False
        self._pausing = threading.Lock()
        self._pauses = 0
        self._paused_at = self._paused_seconds = 0.0

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.process.pid if child and child.process.poll() is None else None

    def call(
        self, method: str, *args: Any, deadline: float, exact: bool = False, watch: Callable[[], None] | None = None
    ) -> Any:
        """Calls a method and waits at most `deadline` seconds, including start-up and the wait for earlier calls.

        A slow machine gets longer, unless the deadline is `exact`.
        `watch` runs a few times a second meanwhile; if it raises, the child is killed and the exception passed on.

        Raises:
            WorkerError: one of its three kinds. After a time-out the child is killed, so the next call starts afresh.
        """
        limit = Deadline(deadline, self.working_time, exact=exact)
        while not self._call_lock.acquire(timeout=limit.left()):
            if not limit.left():
                raise WorkerTimeout(f"the {self.name} worker was still busy after {limit}")
        try:
            succeeded, value = self._exchange((method, args), limit, watch)
            self._back_off.reset()
            self._stop_when_idle()
        finally:
            self._call_lock.release()
        if not succeeded:
            raise WorkerFailed(*value)
        return value

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Freezes the running child for the block. That time does not count towards a call's deadline."""
        with self._pausing:
            if not self._pauses:
                self._paused_at = time.monotonic()
            self._pauses += 1
            if child := self._child:
                child.send(signal.SIGSTOP)
        try:
            yield
        finally:
            with self._pausing:
                self._pauses -= 1
                if not self._pauses:
                    self._paused_seconds += time.monotonic() - self._paused_at
                    if child := self._child:
                        child.send(signal.SIGCONT)

    def working_time(self) -> float:
        """Monotonic seconds that stand still while the worker is paused."""
        with self._pausing:
            return (self._paused_at if self._pauses else time.monotonic()) - self._paused_seconds

    def stop(self) -> None:
        """Ends the child, cutting short a call that is under way. The next call starts another."""
        if not self._stop_unless_busy() and (child := self._child):
            child.interrupted = True
            child.kill()

    def close(self) -> None:
        """Ends the child for good."""
        self._closed = True
        self.stop()

    def _exchange(self, request: object, limit: Deadline, watch: Callable[[], None] | None) -> Any:
        child = self._running_child()
        try:
            child.pipe.send(request)
            while not child.pipe.poll(min(WATCH_SECONDS, limit.left())):
                if self._closed or child.process.poll() is not None:
                    raise EOFError
                if not limit.left():
                    raise WorkerTimeout(f"the {self.name} worker gave no answer within {limit}")
                if watch:
                    watch()
            return child.answer()
        except (EOFError, ConnectionError):
            self._discard(orderly=False)
            if child.interrupted:
                raise WorkerDied(f"the {self.name} worker was stopped") from None
            self._back_off.fail()
            raise WorkerDied(f"the {self.name} worker {child.exit_reason()}") from None
        except BaseException:
            self._discard(orderly=False)
            raise

    def _running_child(self) -> "_Child":
        if self._closed:
            raise WorkerDied(f"the {self.name} worker was stopped")
        if self._child and self._child.process.poll() is not None:
            self._discard(orderly=False)
        if self._child is None:
            if wait := self._back_off.seconds_left():
                raise WorkerDied(f"the {self.name} worker keeps crashing; it is tried again in {wait:.0f} s")
            try:
                self._child = _Child(self.name, self._startup, self._environment)
            except OSError as error:
                raise WorkerDied(f"the {self.name} worker could not start: {error}") from error
        return self._child

    def _stop_when_idle(self) -> None:
        if self._idle_seconds is None:
            return
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = threading.Timer(self._idle_seconds, self._stop_unless_busy)
        self._idle_timer.daemon = True
        self._idle_timer.start()

    def _stop_unless_busy(self) -> bool:
        if idle := self._call_lock.acquire(blocking=False):
            try:
                self._discard(orderly=True)
            finally:
                self._call_lock.release()
        return idle

    def _discard(self, *, orderly: bool) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        child, self._child = self._child, None
        if child:
            child.end(orderly=orderly)


class _Child:
    """One process in a group of its own, with a pipe for calls and a "lifeline" pipe whose closing kills it."""

    def __init__(self, name: str, startup: object, environment: Mapping[str, str]) -> None:
        self.interrupted = False
        self.pipe: Connection[Any, Any]
        self.pipe, child_pipe = Pipe()
        child_lifeline, self._lifeline = os.pipe()
        descriptors = (child_pipe.fileno(), child_lifeline)
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("_child.py")), *map(str, descriptors), name],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=descriptors,
                start_new_session=True,
                env={**os.environ, **environment},
            )
        except OSError:
            self.pipe.close()
            os.close(self._lifeline)
            raise
        finally:
            child_pipe.close()
            os.close(child_lifeline)
        self.pipe.send(sys.path)
        self.pipe.send(startup)

    def answer(self) -> Any:
        try:
            return self.pipe.recv()
        except OSError:  # It died in the middle of its answer.
            raise EOFError from None

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)

    def end(self, *, orderly: bool) -> None:
        self.pipe.close()
        if orderly:
            self.send(signal.SIGCONT)
            self._wait()
        self.kill()
        self._wait()
        os.close(self._lifeline)

    def exit_reason(self) -> str:
        status = self.process.returncode
        if status is not None and status < 0:
            return f"was ended by {signal.Signals(-status).name}"
        return f"exited with status {status}"

    def _wait(self) -> None:
        # Bounded, because no signal ends a process that is stuck in a kernel driver.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_WAIT_SECONDS)
