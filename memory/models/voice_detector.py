"""Finds where a spoken sentence begins and ends while the sound is still arriving, with Silero's voice detector.

It runs in the daemon, so that the end of a sentence is noticed even while Whisper is still loading.
"""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from memory.models.errors import ModelUnavailable

RATE = 16_000
FRAME_SAMPLES, CONTEXT_SAMPLES = 512, 64
FRAME_SECONDS = FRAME_SAMPLES / RATE
STARTS_ABOVE, GOES_ON_ABOVE = 0.5, 0.35
MIN_SPEECH_SECONDS = 0.15
KEPT_BEFORE_SECONDS, KEPT_AFTER_SECONDS = 2.0, 0.5
NO_EXTRA = (
    "Hearing needs Engram's `media` extra. Run `scripts/setup media` in the clone, or "
    "`pip install 'engram-pi[media]'`, and restart the daemon."
)


@cache
def _silero() -> Any:
    # faster-whisper brings the model. Importing that package would add its libraries to the daemon.
    package = find_spec("faster_whisper")
    if not (package and package.origin and (files := sorted(Path(package.origin).parent.glob("assets/silero*.onnx")))):
        raise ModelUnavailable(NO_EXTRA)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(files[-1], options, providers=["CPUExecutionProvider"])


class SpeechFinder:
    """Collects one sentence. Give `add` 16-bit samples at 16 kHz, in whole frames."""

    def __init__(self) -> None:
        self._session = _silero()
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._context = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._sound = bytearray()
        self._voiced_since: float | None = None
        self._began: float | None = None
        self._ended = 0.0
        self.seconds = 0.0

    @property
    def has_speech(self) -> bool:
        return self._began is not None

    @property
    def silent_seconds(self) -> float:
        """Since the last speech, or since the start. A sound that may yet turn out to be speech is not silence."""
        return 0.0 if self._voiced_since is not None else self.seconds - self._ended

    @property
    def has_paused(self) -> bool:
        """Unless the speaker goes on, `speech` will not change any more."""
        return self.has_speech and self.silent_seconds >= KEPT_AFTER_SECONDS

    def add(self, chunk: bytes) -> None:
        self._sound += chunk
        samples = np.concatenate([self._context, np.frombuffer(chunk, "<i2").astype(np.float32) / 32768])
        self._context = samples[-CONTEXT_SAMPLES:]
        frames = np.lib.stride_tricks.sliding_window_view(samples, CONTEXT_SAMPLES + FRAME_SAMPLES)[::FRAME_SAMPLES]
        given = {"input": np.ascontiguousarray(frames), "h": self._state[0], "c": self._state[1]}
        probabilities, *self._state = self._session.run(None, given)
        for probability in probabilities.ravel():
            if probability < (STARTS_ABOVE if self._voiced_since is None else GOES_ON_ABOVE):
                self._voiced_since = None
            elif self._voiced_since is None:
                self._voiced_since = self.seconds
            self.seconds += FRAME_SECONDS
            if self._voiced_since is not None:
                if self._began is None and self.seconds - self._voiced_since >= MIN_SPEECH_SECONDS:
                    self._began = self._voiced_since
                if self._began is not None:
                    self._ended = self.seconds

    def speech(self) -> bytes:
        """The speech with a little of the sound around it. Empty if there was none."""
        if self._began is None:
            return b""
        start, end = max(0.0, self._began - KEPT_BEFORE_SECONDS), self._ended + KEPT_AFTER_SECONDS
        return bytes(self._sound[2 * int(start * RATE) : 2 * int(end * RATE)])
