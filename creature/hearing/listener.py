"""Listens for one sentence at a time: after a double tap or the wake word, which it answers, or for a caller."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import Any

from body import Body, BodyError, Layer, Mood, PartUnavailable
from body.errors import check_seconds
from body.microphone.part import PRIVATE, Recording
from creature.hearing.wake_word import WakeWord
from creature.settings import MAX_LISTEN_SECONDS, HearingSettings
from memory import Memory
from memory.api import ModelUnavailable, SpeechFinder
from workers.loop import Loop

LISTENING = Mood(color="#00ff50")
TRANSCRIBING = Mood(color="#00ff50", pattern="spin")
FAILED = Mood(color="#ff2814", pattern="blink")
FAILED_SECONDS = 1.6
BEGIN_WITHIN_SECONDS = 5.0
VOICE_WAIT_SECONDS = 20.0
BUSY_WAIT_SECONDS = 20.0
RETRY_SECONDS = 2.0
MAX_LEVEL_SECONDS = 5.0
CANNOT_TRANSCRIBE = "I can't understand speech yet. Engram status says why."
log = logging.getLogger(__name__)


class Listener:
    """`respond` acts on a sentence, speaks the reply, and returns whether that was a question."""

    def __init__(self, body: Body, memory: Memory, settings: HearingSettings, respond: Callable[[str], bool]) -> None:
        self.settings = settings
        self.loop = Loop("hearing", self._step)
        self._body = body
        self._transcriber = memory.transcriber
        self._respond = respond
        self._wake_word = WakeWord(settings.wake_word) if settings.wake_word and body.has_microphone else None
        self._turn = threading.Lock()
        self._callers: list[object] = []
        self._tapped = False
        self._failure: str | None = None
        # A simulated microphone is on without being asked for, so it causes no download and no problem until used.
        self._is_wanted = body.has_microphone and bool(not body.simulated or settings.wake_word or settings.listen_tool)
        if self._is_wanted:
            self._transcriber.want_model()

    def double_tapped(self) -> None:
        """Starts a turn, and returns at once."""
        if self.settings.double_tap and self._body.has_microphone and not self._body.state().private:
            self._body.hush_reply()
            self._tapped = True
            self.loop.wake()

    def listen(self, seconds: float | None = None) -> dict[str, Any]:
        """Returns what is said next, and neither obeys nor stores it."""
        seconds = self.settings.max_seconds if seconds is None else seconds
        check_seconds(seconds, MAX_LISTEN_SECONDS)
        with self._callers_turn(), ExitStack() as turn:
            try:
                text = self._hear(turn, seconds, begin_within=seconds)
            except ModelUnavailable as error:
                raise PartUnavailable(str(error)) from None
        return {"text": text, "simulated": self._body.simulated}

    def level(self, seconds: float) -> dict[str, Any]:
        check_seconds(seconds, MAX_LEVEL_SECONDS)
        with self._callers_turn():
            return asdict(self._body.sound_level(seconds))

    def problems(self) -> list[str]:
        missing = self._transcriber.missing_extra() if self._is_wanted else None
        return list(filter(None, (missing or self._failure, self._wake_word.problem if self._wake_word else None)))

    def notices(self) -> list[str]:
        return self._wake_word.notices() if self._wake_word else []

    def close(self) -> None:
        if self._wake_word:
            self._wake_word.close()

    @contextmanager
    def _callers_turn(self) -> Iterator[None]:
        self._callers.append(caller := object())
        try:
            if not self._turn.acquire(timeout=BUSY_WAIT_SECONDS):
                raise PartUnavailable("It is listening to someone else; try again in a moment.")
            try:
                yield
            finally:
                self._turn.release()
        finally:
            self._callers.remove(caller)
            self.loop.wake()

    def _step(self) -> float | None:
        if self._callers:
            return None
        with self._turn:
            if self._tapped:
                self._converse()
                return 0
            return self._wait_for_wake_word(self._wake_word) if self._wake_word else None

    def _wait_for_wake_word(self, wake_word: WakeWord) -> float:
        # A microphone that has failed is tried again by the body.
        if self._body.state().parts["microphone"] != "ok" or not wake_word.reset():
            return RETRY_SECONDS
        try:
            with ExitStack() as opened:
                recording = opened.enter_context(self._body.record())
                while not (self._tapped or self._callers or self.loop.stopping or wake_word.problem):
                    if wake_word.hears(recording.read()):
                        self._converse((recording, opened))
                        break
        except BodyError:
            return RETRY_SECONDS
        return 0

    def _converse(self, under_way: tuple[Recording, ExitStack] | None = None) -> None:
        """One sentence and its reply. If the reply is a question, one more."""
        try:
            for _ in range(2):
                with ExitStack() as turn:
                    text = self._hear(turn, self.settings.max_seconds, BEGIN_WITHIN_SECONDS, under_way)
                    if not (text and self._respond(text)):
                        return
                under_way = None
        except ModelUnavailable as error:
            log.warning("%s", error)
            if self._is_wanted or not self._transcriber.missing_extra():
                self._body.show(Layer.LISTENING, FAILED, FAILED_SECONDS)
                with suppress(BodyError):
                    self._body.speak(CANNOT_TRANSCRIBE, reply=True)
        except BodyError:
            if not self._body.state().private:
                self._body.show(Layer.LISTENING, FAILED, FAILED_SECONDS)

    def _hear(
        self, turn: ExitStack, seconds: float, begin_within: float, under_way: tuple[Recording, ExitStack] | None = None
    ) -> str | None:
        """From the first word until `turn` ends, the voice says nothing but a reply.

        `under_way` is the recording that held the wake word, and the stack that closes it.
        """
        with ExitStack() as hearing:
            hearing.callback(self._body.show, Layer.LISTENING, None)
            try:
                recording, opened = under_way or self._open()
                with opened:
                    finder = self._collect(recording, seconds, begin_within, hearing, turn)
            finally:
                self._tapped = False  # A double tap while it listens asks for nothing more.
            self._body.show(Layer.LISTENING, TRANSCRIBING)
            text = self._transcribe(finder)
        if self._body.state().private:
            raise PartUnavailable(PRIVATE)
        return text

    def _open(self) -> tuple[Recording, ExitStack]:
        self._body.require_microphone()
        if missing := self._transcriber.missing_extra():
            raise ModelUnavailable(missing)
        if not self._body.wait_for_silence(VOICE_WAIT_SECONDS):
            raise PartUnavailable("It is still speaking, and would hear itself; try again when it has finished.")
        opened = ExitStack()
        return opened.enter_context(self._body.record()), opened

    def _collect(
        self, recording: Recording, seconds: float, begin_within: float, hearing: ExitStack, turn: ExitStack
    ) -> SpeechFinder:
        chunk = recording.read()
        self._body.show(Layer.LISTENING, LISTENING)
        finder, is_loading, has_begun = SpeechFinder(), False, False
        while True:
            # A real microphone is never quite silent. A simulated one that nobody talks to loads nothing.
            if not is_loading and any(chunk):
                is_loading = True
                hearing.enter_context(self._transcriber.going_first())
            finder.add(chunk)
            if finder.has_speech and not has_begun:
                has_begun = True
                turn.enter_context(self._body.expecting_to_reply())
            patience = self.settings.silence_seconds if has_begun else begin_within
            if finder.silent_seconds >= patience or finder.seconds >= seconds or self.loop.stopping:
                return finder
            self._transcriber.start_early(finder)
            chunk = recording.read()

    def _transcribe(self, finder: SpeechFinder) -> str | None:
        if self.loop.stopping:
            raise PartUnavailable("The daemon is stopping.")
        try:
            text = self._transcriber.transcribe(finder)
        except ModelUnavailable as error:
            # The memory itself reports a missing model, for as long as that is true.
            self._failure = str(error) if error.__cause__ else None
            raise
        self._failure = None
        return text
