"""The voice worker: it holds one recording and plays it. An aplay started here dies with the worker's process group."""

import os
import subprocess
import wave
from pathlib import Path

from body.errors import DriverError, missing_library
from body.part_settings import VoiceSettings
from body.voice.synthesizers import Espeak, Piper

EARLY_FAILURE_SECONDS = 0.3
CHECK_SECONDS = 5.0


class VoiceWorker:
    def __init__(self, settings: VoiceSettings) -> None:
        self._synthesizer = Piper(settings) if settings.driver == "piper" else Espeak(settings)
        self._device = settings.device
        self._volume, self._quiet_volume = settings.volume, min(settings.volume, settings.quiet_volume)
        # A file in memory spares the SD card, and leaves no spoken words behind after a crash.
        self._recording = Path(f"/proc/self/fd/{os.memfd_create('speech')}")
        self._player: subprocess.Popen[bytes] | None = None

    def check(self) -> None:
        self.prepare("ready")
        with wave.open(str(self._recording), "wb") as silence:
            silence.setparams((1, 2, 22_050, 0, "NONE", ""))
            silence.writeframes(bytes(2000))
        self.play()
        self.is_playing(CHECK_SECONDS)
        self.silence()

    def prepare(self, text: str, softly: bool = False) -> float:
        self._recording.write_bytes(b"")
        self._synthesizer.write_wav(text, str(self._recording), self._quiet_volume if softly else self._volume)
        with wave.open(str(self._recording), "rb") as speech:
            return speech.getnframes() / speech.getframerate()

    def play(self) -> None:
        """Waits a moment after starting aplay, because that is when a wrong device shows."""
        with self._recording.open("rb") as recording:
            try:
                self._player = subprocess.Popen(
                    ["aplay", "-q", "-D", self._device], stdin=recording, stderr=subprocess.PIPE
                )
            except OSError as error:
                raise missing_library("aplay", error, apt="alsa-utils") from error
        self.is_playing(EARLY_FAILURE_SECONDS)

    def is_playing(self, timeout: float = 0.01) -> bool:
        if (player := self._player) is None:
            return False
        try:
            _, errors = player.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            return True
        self._player = None
        if player.returncode != 0:
            lines = errors.decode(errors="replace").strip().splitlines() or [f"status {player.returncode}"]
            raise DriverError(
                f"aplay cannot play on {self._device!r} ({lines[-1]}); check the speaker, "
                "set voice.device to a name from `aplay -L`, and put the user in the audio group"
            )
        return False

    def silence(self) -> None:
        player, self._player = self._player, None
        if player:
            with player:
                player.kill()

    def close(self) -> None:
        self.silence()
