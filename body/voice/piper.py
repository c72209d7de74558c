"""Text to WAV through Piper, a neural voice. Runs in the voice worker."""

import wave

from body.errors import DriverError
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
        self._style = SynthesisConfig(volume=settings.volume, length_scale=pace)

    def write_wav(self, text: str, path: str) -> None:
        with wave.open(path, "wb") as recording:
            # Set here, because text with nothing to pronounce gives no audio to take the format from.
            recording.setparams((1, 2, self._voice.config.sample_rate, 0, "NONE", ""))
            # Piper reads what stands in double brackets as phonemes.
            self._voice.synthesize_wav(text.replace("[[", "["), recording, self._style, set_wav_format=False)
