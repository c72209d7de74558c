"""Speaks queued utterances one after another, while the ring pulses."""

import contextlib
import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol

from body.errors import BadCommand, DriverError, PartUnavailable
from body.part import Part, PartContext
from body.part_settings import VoiceSettings
from body.ring.moods import Mood
from body.ring.part import Layer

MAX_TEXT = 2000
MAX_WAITING = 16
POLL_SECONDS = 0.1
OVERRUN_SECONDS = 10.0
SPEAKING = Mood(color="#78c8ff", pattern="pulse")
# espeak ends the text at NUL and takes U+0001 as the start of a command; lone surrogates cannot be encoded.
UNSPEAKABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class VoiceDriver(Protocol):
    def check(self) -> None:
        """Raises if speech would fail, without making a sound."""

    def prepare(self, text: str, softly: bool = False) -> float:
        """Synthesises the text, and returns its length in seconds."""

    def play(self) -> None:
        """Starts to play what was prepared."""

    def is_playing(self) -> bool: ...

    def silence(self) -> None: ...

    def close(self) -> None:
        """May be called from any thread, and cuts short a call that is under way."""


class Utterance:
    def __init__(self, text: str, *, reply: bool = False, softly: bool = False) -> None:
        self.text, self.reply, self.softly = text, reply, softly
        self._settled = threading.Event()
        self._failure: PartUnavailable | None = None

    def wait(self, timeout: float | None = None) -> bool:
        """True once it is playing or hushed, False after `timeout` seconds. Raises PartUnavailable if speech failed."""
        settled = self._settled.wait(timeout)
        if self._failure:
            raise self._failure
        return settled

    def _settle(self, failure: PartUnavailable | None = None) -> None:
        self._failure = failure
        self._settled.set()


class Voice(Part[VoiceSettings]):
    def __init__(self, context: PartContext[VoiceSettings], open_driver: Callable[[], VoiceDriver]) -> None:
        super().__init__(context)
        self.last_spoken: str | None = None
        self.loop = self._add_loop(self._step, self._finish)
        self._driver = open_driver()
        self._lock = threading.Condition()
        self._waiting: deque[Utterance] = deque()
        self._current: Utterance | None = None
        self._hushed = False
        self._overdue_at: float | None = None
        self._checked = self._needs_warming = False
        self._replies_expected = 0
        self._silent_since = -math.inf

    @property
    def speaking(self) -> bool:
        return self._overdue_at is not None

    @property
    def is_audible(self) -> bool:
        """True from before the first sound, unlike `speaking`."""
        return self._current is not None

    def say(self, text: str, *, interrupt: bool, reply: bool = False, softly: bool = False) -> Utterance:
        """Queues the text even if the last one failed: each utterance tries the driver again."""
        self._health.require_enabled()
        utterance = Utterance(speakable(text), reply=reply, softly=softly)
        with self._lock:
            if interrupt:
                self.hush()
            replies = sum(one.reply for one in self._waiting)
            if (replies if reply else len(self._waiting)) >= MAX_WAITING:
                raise BadCommand(f"{MAX_WAITING} utterances are waiting already; let them finish, or interrupt them.")
            self._waiting.insert(replies if reply else len(self._waiting), utterance)
        self.loop.wake()
        return utterance

    def hush(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.popleft()._settle()
            self._hushed = True
        self.loop.wake()

    def hush_reply(self) -> None:
        with self._lock:
            if (current := self._current) and current.reply:
                self._hushed = True
        self.loop.wake()

    @contextlib.contextmanager
    def expecting_to_reply(self) -> Iterator[None]:
        with self._lock:
            self._replies_expected += 1
            self._needs_warming = True
        self.loop.wake()
        try:
            yield
        finally:
            with self._lock:
                self._replies_expected -= 1
            self.loop.wake()

    def wait_until_silent(self, seconds: float, echo_seconds: float) -> bool:
        with self._lock:
            if not self._lock.wait_for(lambda: not (self._current or self._waiting), seconds):
                return False
        time.sleep(max(0.0, self._silent_since + echo_seconds - time.monotonic()))
        return True

    def withdraw(self, text: str) -> None:
        text = _printable(text)
        with self._lock:
            for utterance in [one for one in self._waiting if one.text == text]:
                self._waiting.remove(utterance)
                utterance._settle()
            if (current := self._current) and current.text == text:
                self._hushed = True
            if self.last_spoken == text:
                self.last_spoken = None
        self.loop.wake()

    def close(self) -> None:
        self._driver.close()

    def _step(self) -> float | None:
        try:
            return self._advance()
        except Exception as error:  # noqa: BLE001 - whatever a speech library raises becomes the part's state
            self._end(None if self.loop.stopping else self._health.fail(error))
            return 0

    def _advance(self) -> float | None:
        if not self._checked:
            self._checked = True
            self._driver.check()
            self._health.succeed()
        if self._overdue_at is not None:
            if not self._hushed and self._driver.is_playing():
                if self._clock.monotonic() > self._overdue_at:
                    raise DriverError("playback never ended; check that no other program holds voice.device")
                return POLL_SECONDS
            self._end()
        if self._needs_warming:
            self._needs_warming = False
            if not (self._waiting and self._waiting[0].reply):
                self._driver.prepare("ready")  # Starts the worker while the other is still speaking.
        with self._lock:
            if not self._waiting or (self._replies_expected and not self._waiting[0].reply):
                self._lock.notify_all()
                return None
            self._current = utterance = self._waiting.popleft()
            self._hushed = False
        self._begin(utterance)
        return 0

    def _begin(self, utterance: Utterance) -> None:
        seconds = self._driver.prepare(utterance.text, utterance.softly)
        if self._hushed:
            self._end()
            return
        self._driver.play()
        self._body.show(Layer.SPEAKING, SPEAKING)
        self._overdue_at = self._clock.monotonic() + seconds + OVERRUN_SECONDS
        with self._lock:
            if not self._hushed:
                self.last_spoken = utterance.text
        self._health.succeed()
        utterance._settle()

    def _end(self, failure: PartUnavailable | None = None) -> None:
        if self.speaking:
            self._silent_since = time.monotonic()
            with contextlib.suppress(Exception):  # a dead worker is already silent
                self._driver.silence()
        self._body.show(Layer.SPEAKING, None)
        utterance, self._current, self._overdue_at = self._current, None, None
        if utterance:
            utterance._settle(failure)

    def _finish(self) -> None:
        self.hush()
        self._end()
        with self._lock:
            self._lock.notify_all()


def _printable(text: str) -> str:
    return UNSPEAKABLE.sub(" ", text).strip()


def speakable(text: str) -> str:
    text = _printable(text)
    if not text:
        raise BadCommand("There is nothing to say: the text is empty.")
    if len(text) > MAX_TEXT:
        raise BadCommand(f"The text has {len(text)} characters; say at most {MAX_TEXT} at a time.")
    return text
