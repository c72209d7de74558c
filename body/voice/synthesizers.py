"""Text to WAV, through espeak-ng or through Piper, a neural voice. Runs in the voice worker."""

import contextlib
import io
import threading
import wave

from body.errors import DriverError, missing_library
from body.part_settings import VoiceSettings

NATURAL_WORDS_PER_MINUTE = 165


class Piper:
    def __init__(self, settings: VoiceSettings) -> None:
        try:
            from piper import PiperVoice, SynthesisConfig
        except ImportError as error:
            raise DriverError("Piper is not installed; install Engram with its `piper` extra") from error
        model = settings.piper_model
        if model is None or not (model.exists() and model.with_name(f"{model.name}.json").exists()):
            raise DriverError(
                f"the Piper voice {model} or the .json beside it is missing; "
                "run `engram models`, or check voice.piper_model"
            )
        self._voice = PiperVoice.load(model)
        pace = NATURAL_WORDS_PER_MINUTE / settings.words_per_minute
        self._style = SynthesisConfig(length_scale=pace)

    def write_wav(self, text: str, path: str, volume: float) -> None:
        self._style.volume = volume
        with wave.open(path, "wb") as recording:
            # Set here, because text with nothing to pronounce gives no audio to take the format from.
            recording.setparams((1, 2, self._voice.config.sample_rate, 0, "NONE", ""))
            # Piper reads what stands in double brackets as phonemes.
            self._voice.synthesize_wav(text.replace("[[", "["), recording, self._style, set_wav_format=False)


class Espeak:
    def __init__(self, settings: VoiceSettings) -> None:
        try:
            import pyttsx3
            from pyttsx3.drivers import _espeak

            self._engine = pyttsx3.init("espeak")
        except (ImportError, OSError, RuntimeError, ValueError) as error:
            raise missing_library("the speech engine", error, apt="espeak-ng") from error
        self._synchronize = _espeak.Synchronize
        self._settings = settings
        self._finished = threading.Event()
        self._errors: list[Exception] = []
        self._engine.connect("finished-utterance", lambda **_: self._finished.set())
        # The engine raises nothing: this callback is the only sign of a bad voice.
        self._engine.connect("error", lambda exception, **_: self._errors.append(exception))

    def write_wav(self, text: str, path: str, volume: float) -> None:
        self._finished.clear()
        self._errors.clear()
        self._engine.setProperty("voice", self._settings.voice)
        self._engine.setProperty("rate", self._settings.words_per_minute)
        self._engine.setProperty("volume", volume)
        with contextlib.redirect_stdout(io.StringIO()):  # pyttsx3 prints a line for every file
            self._engine.save_to_file(text, path)
            self._engine.runAndWait()
            # runAndWait can return while espeak's thread is still at work. The worker's deadline bounds these waits.
            self._finished.wait()
            self._synchronize()
        if self._errors:
            raise DriverError(
                f"espeak-ng refused the voice {self._settings.voice!r} ({self._errors[0]}); "
                "set voice.voice to a language from `espeak-ng --voices`"
            )
