"""A voice that takes as long as speech would, and makes no sound. It really synthesises where espeak-ng exists."""

import importlib.util
import shutil
import sys

from body.part_settings import VoiceSettings
from body.voice.alsa import AlsaVoice
from workers.clock import Clock

CHARACTERS_PER_WORD = 6


def can_synthesize() -> bool:
    return sys.platform == "linux" and bool(shutil.which("espeak-ng") and importlib.util.find_spec("pyttsx3"))


class SimulatedVoice:
    def __init__(self, settings: VoiceSettings, clock: Clock) -> None:
        self._synthesizer = AlsaVoice(settings) if settings.driver == "piper" or can_synthesize() else None
        self._seconds_per_character = 60 / settings.words_per_minute / CHARACTERS_PER_WORD
        self._clock = clock
        self._seconds = 0.0
        self._ends_at = clock.monotonic()

    def check(self) -> None:
        """There is no device to check."""

    def prepare(self, text: str, softly: bool = False) -> float:
        if self._synthesizer:
            self._seconds = self._synthesizer.prepare(text, softly)
        else:
            self._seconds = (len(text) + CHARACTERS_PER_WORD) * self._seconds_per_character
        return self._seconds

    def play(self) -> None:
        self._ends_at = self._clock.monotonic() + self._seconds

    def is_playing(self) -> bool:
        return self._clock.monotonic() < self._ends_at

    def silence(self) -> None:
        self._ends_at = self._clock.monotonic()

    def close(self) -> None:
        if self._synthesizer:
            self._synthesizer.close()
