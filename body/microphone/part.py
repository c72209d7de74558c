"""Opens the microphone for one recording at a time. Privacy ends it, and the body's own voice is cut out of it."""

import contextlib
import math
import queue
import threading
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from body.device import RETRY_SECONDS
from body.errors import PartUnavailable
from body.part import Part, PartContext
from body.part_settings import MicrophoneSettings

RATE = 16_000
CHUNK_SAMPLES = 1024
CHUNK_SECONDS = CHUNK_SAMPLES / RATE
SILENCE = bytes(2 * CHUNK_SAMPLES)
# The reader may be this far behind, as while a Pi loads a model.
MAX_BACKLOG_SECONDS = 30.0
ECHO_SECONDS = 0.3
BUSY_WAIT_SECONDS = 10.0
QUIETEST_DB = -96.0
PRIVATE = "Privacy is on, so the microphone is closed. Only the owner can lift it."
SHUT_DOWN = "The body has been shut down."


class Stream(Protocol):
    def read(self) -> bytes:
        """The next CHUNK_SAMPLES 16-bit samples. Returns or raises within a deadline."""

    def interrupt(self) -> None:
        """Ends the capture, and cuts short a read. May be called from any thread."""

    def close(self) -> None: ...


class MicrophoneDriver(Protocol):
    def open(self) -> Stream: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Level:
    """In decibels below full scale."""

    mean_db: float
    peak_db: float
    simulated: bool


class Recording:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.ending: PartUnavailable | None = None
        self._chunks: queue.Queue[bytes] = queue.Queue(round(MAX_BACKLOG_SECONDS / CHUNK_SECONDS))

    def read(self) -> bytes:
        """The next chunk. Raises PartUnavailable once privacy is on or the microphone has failed."""
        while not self.ending:
            with contextlib.suppress(queue.Empty):
                return self._chunks.get(timeout=2 * CHUNK_SECONDS)
        raise self.ending

    def add(self, chunk: bytes) -> None:
        while not self.ending:
            with contextlib.suppress(queue.Full):
                self._chunks.put(chunk, timeout=CHUNK_SECONDS)
                return

    def end(self, reason: PartUnavailable) -> None:
        """What has not been read is dropped, so that half a sentence is never acted on."""
        self.ending = self.ending or reason
        self.stream.interrupt()
        with contextlib.suppress(queue.Empty):
            self._chunks.get_nowait()  # Frees an `add` that waits for room.


class Microphone(Part[MicrophoneSettings]):
    def __init__(self, context: PartContext[MicrophoneSettings], open_driver: Callable[[], MicrophoneDriver]) -> None:
        super().__init__(context)
        self.loop = self._add_loop(self._check)
        self._driver = open_driver()
        self._in_use = threading.Lock()
        self._switching = threading.Lock()
        self._recording: Recording | None = None
        self._private = False
        self._has_recorded = self._body.simulated  # A check would use up a posted sound.

    @contextlib.contextmanager
    def record(self) -> Iterator[Recording]:
        """Tries afresh even if the last recording failed."""
        self._health.require_enabled()
        if not self._in_use.acquire(timeout=BUSY_WAIT_SECONDS):
            raise PartUnavailable("The microphone is in use; try again in a moment.")
        try:
            recording = self._open()
            reader = threading.Thread(target=self._fill, args=(recording,), name="body-recording", daemon=True)
            reader.start()
            try:
                yield recording
            finally:
                recording.end(PartUnavailable("The recording is over."))
                reader.join()
        finally:
            self._recording = None
            self._in_use.release()

    def level(self, seconds: float) -> Level:
        with self.record() as recording:
            recording.read()  # Many microphones start with a click.
            samples = array("h", b"".join(recording.read() for _ in range(math.ceil(seconds / CHUNK_SECONDS))))
        offset = sum(samples) / len(samples)
        mean = math.sqrt(sum((sample - offset) ** 2 for sample in samples) / len(samples))
        peak = max(max(samples) - offset, offset - min(samples))
        return Level(_decibels(mean), _decibels(peak), self._body.simulated)

    def set_private(self, private: bool) -> None:
        with self._switching:
            self._private = private
            if private and (recording := self._recording):
                recording.end(PartUnavailable(PRIVATE))
        self.loop.wake()

    def close(self) -> None:
        with self._switching:
            if recording := self._recording:
                recording.end(PartUnavailable(SHUT_DOWN))
        self._driver.close()

    def _open(self) -> Recording:
        with self._switching:
            if self._private or self.loop.stopping:
                raise PartUnavailable(PRIVATE if self._private else SHUT_DOWN)
            try:
                self._recording = Recording(self._driver.open())
            except Exception as error:
                raise self._fail(error) from error
            return self._recording

    def _fill(self, recording: Recording) -> None:
        echo_seconds, flowing = 0.0, False
        try:
            while not recording.ending:
                chunk = recording.stream.read()
                if not flowing:
                    flowing = self._has_recorded = True
                    self._health.succeed()
                    self._body.show_recording(True)
                echo_seconds = ECHO_SECONDS if self._body.is_audible else echo_seconds - CHUNK_SECONDS
                recording.add(SILENCE if echo_seconds > 0 else chunk)
        except Exception as error:  # noqa: BLE001 - whatever the driver raises becomes the part's state
            if not recording.ending:
                recording.end(self._fail(error))
        finally:
            recording.stream.close()
            self._body.show_recording(False)

    def _fail(self, error: Exception) -> PartUnavailable:
        was_working = self._health.working
        failure = self._health.fail(error)
        if was_working and threading.current_thread() is not self.loop:
            self.loop.wake()
        return failure

    def _check(self) -> float | None:
        """Records one chunk and drops it: at the start, and again until a microphone that failed is back."""
        if self._has_recorded and self._health.working:
            return None
        if self._private:
            if self._health.working:
                self._health.succeed()  # No fault is known, and none can be looked for.
            return None
        if not self._in_use.locked():
            with contextlib.suppress(PartUnavailable), self.record() as recording:
                recording.read()
        return None if self._has_recorded and self._health.working else RETRY_SECONDS


def _decibels(amplitude: float) -> float:
    return max(QUIETEST_DB, round(20 * math.log10(max(amplitude, 1e-9) / 32768), 1))
