"""The speech worker: Whisper on one spoken sentence. It is here so that it starts without the memory's imports.

Whisper pads every sound to 30 s, which is most of its cost. A 10 s window works if timestamps stay on, a hint comes
first, and whatever follows the timestamp at the sound's end is dropped.
"""

import re
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

RATE = 16_000
WINDOW_SECONDS, MAX_WINDOW_SECONDS, PADDING_SECONDS = 10, 30, 2
SECONDS_PER_TIMESTAMP = 0.02
END_SECONDS = 0.8
BASE_TOKENS, TOKENS_PER_SECOND = 12, 6
HINT = " Remind me at 5. Set a timer. Tell Claude. Remember that. Where is my mug?"
# A sound has no words if Whisper passes both. Its own limit of 0.6 is too high for a short window with a hint.
NO_SPEECH_PROBABILITY, DOUBTFUL_LOG_PROBABILITY = 0.25, -1.0
SOUND_LABEL = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


class Whisper:
    def __init__(self, folder: Path, threads: int) -> None:
        self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._features = FeatureExtractor()
        token = {added.content: number for number, added in self._tokenizer.get_added_tokens_decoder().items()}
        hint = self._tokenizer.encode(HINT, add_special_tokens=False).ids
        start = [token[name] for name in ("<|startoftranscript|>", "<|en|>", "<|transcribe|>")]
        self._prompt = [token["<|startofprev|>"], *hint, *start]
        self._first_timestamp = token["<|notimestamps|>"] + 1

    def load(self) -> None:
        """The first call of any method builds this object."""

    def transcribe(self, sound: bytes, window_seconds: float = WINDOW_SECONDS) -> str:
        """From 16-bit samples. Empty if they hold no words."""
        samples = np.frombuffer(sound, "<i2")[: MAX_WINDOW_SECONDS * RATE].astype(np.float32) / 32768
        seconds = len(samples) / RATE
        window = min(MAX_WINDOW_SECONDS, max(window_seconds, int(np.ceil(seconds)) + PADDING_SECONDS))
        features = self._features(np.pad(samples, (0, int(window * RATE) - len(samples))), padding=0)
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None], np.float32)),
            [self._prompt],
            beam_size=1,
            # The library allows half of this for new tokens, and no more than leaves room for the prompt.
            max_length=2 * max(len(self._prompt), BASE_TOKENS + int(TOKENS_PER_SECOND * seconds)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > NO_SPEECH_PROBABILITY and result.scores[0] < DOUBTFUL_LOG_PROBABILITY:
            return ""
        words: list[int] = []
        for token in result.sequences_ids[0]:
            if token < self._first_timestamp:
                words.append(token)
            elif words and (token - self._first_timestamp) * SECONDS_PER_TIMESTAMP >= seconds - END_SECONDS:
                break
        return without_repeats(SOUND_LABEL.sub(" ", self._tokenizer.decode(words)))


def without_repeats(text: str) -> str:
    """Cuts the text where a sentence comes again, whole or cut short, which is how Whisper loops."""
    kept: list[str] = []
    for sentence in SENTENCE_END.split(" ".join(text.split())):
        opening = sentence.lower().rstrip(".!?")
        if any(earlier.lower().startswith(opening) for earlier in kept):
            break
        kept.append(sentence)
    return " ".join(kept) if any(map(str.isalnum, text)) else ""
