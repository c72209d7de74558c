"""The Pi's voice driver. It forwards each call to the voice worker."""

from body.part_settings import VoiceSettings
from workers import Worker

SYNTHESIS_DEADLINE_SECONDS = 30.0
SECONDS_A_CHARACTER = 0.06  # Piper on a Pi is little faster than speech
CONTROL_DEADLINE_SECONDS = 5.0


class AlsaVoice:
    def __init__(self, settings: VoiceSettings) -> None:
        self._worker = Worker("voice", "body.voice.worker:VoiceWorker", settings, idle_seconds=settings.idle_seconds)

    def check(self) -> None:
        self._worker.call("check", deadline=SYNTHESIS_DEADLINE_SECONDS)

    def prepare(self, text: str, softly: bool = False) -> float:
        deadline = SYNTHESIS_DEADLINE_SECONDS + len(text) * SECONDS_A_CHARACTER
        return float(self._worker.call("prepare", text, softly, deadline=deadline))

    def play(self) -> None:
        self._worker.call("play", deadline=CONTROL_DEADLINE_SECONDS)

    def is_playing(self) -> bool:
        return bool(self._worker.call("is_playing", deadline=CONTROL_DEADLINE_SECONDS))

    def silence(self) -> None:
        if self._worker.pid:
            self._worker.call("silence", deadline=CONTROL_DEADLINE_SECONDS)

    def close(self) -> None:
        self._worker.close()
