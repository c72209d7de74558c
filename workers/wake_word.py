"""The wake word's worker. pymicro-wakeword calls TensorFlow Lite through ctypes, which could crash the daemon."""

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model


class WakeWord:
    def __init__(self, name: str) -> None:
        self._model = MicroWakeWord.from_builtin(Model(name))
        self._features = MicroWakeWordFeatures()

    def reset(self) -> None:
        """Forgets the sound so far, which would otherwise wake it again."""
        self._model.reset()
        self._features.reset()

    def hears(self, sound: bytes) -> bool:
        """Takes the next 16-bit samples at 16 kHz, and returns whether the word ended in them."""
        return any(self._model.process_streaming(features) for features in self._features.process_streaming(sound))
