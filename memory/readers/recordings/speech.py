"""A recording's words, by Whisper, a few minutes at a time so that memory use does not grow with its length."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from memory.errors import Unreadable
from memory.models.checksums import verify
from memory.readers import limits, model_slot
from memory.readers.result import ResultBuilder, clock_time
from workers.heap import return_free_memory

RATE = 16_000
CHUNK_SECONDS = 120
# A chunk ends at its quietest tenth of a second within these last seconds, so as not to cut a word.
PAUSE_SECONDS = 10
# Without the earlier text as a prompt, one misheard phrase cannot repeat to the end.
OPTIONS = {"vad_filter": True, "best_of": 2, "condition_on_previous_text": False}


def transcribe(container: Any, builder: ResultBuilder) -> None:
    if (folder := builder.speech_model) is None:
        raise Unreadable("its speech was not transcribed, because the speech model is not there")
    start = 0.0
    for sound in _chunks(container, builder):
        if start >= limits.SPEECH_SECONDS:
            builder.report(f"only the first {limits.SPEECH_SECONDS // 3600} hours were transcribed")
            break
        segments, _ = model_slot.model(str(folder), lambda: _load(folder)).transcribe(sound, **OPTIONS)
        for segment in segments:
            seconds = round(start + float(segment.start), 2)
            builder.add_text(segment.text, clock_time(seconds), seconds)
        start += len(sound) / RATE
        return_free_memory()


def _chunks(container: Any, builder: ResultBuilder) -> Iterator[NDArray[np.float32]]:
    pending = bytearray()
    for samples in _samples(container, builder):
        pending += samples
        if len(pending) >= CHUNK_SECONDS * RATE * 4:
            sound = np.frombuffer(bytes(pending), np.float32)
            tenths = np.abs(sound[-PAUSE_SECONDS * RATE :]).reshape(-1, RATE // 10).sum(axis=1)
            cut = len(sound) - (len(tenths) - int(tenths.argmin())) * (RATE // 10)
            del pending[: cut * 4]
            yield sound[:cut]
    if pending:
        yield np.frombuffer(pending, np.float32)


def _samples(container: Any, builder: ResultBuilder) -> Iterator[bytes]:
    """Mono at Whisper's rate. A damaged packet is stepped over."""
    # An iPhone adds a spatial track that FFmpeg cannot decode.
    stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
    if stream is None:
        raise Unreadable("its sound is in an unknown encoding")
    resampler, audio_format = None, None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            builder.report("some of its sound is damaged")
            continue
        for frame in frames:
            if resampler is None or audio_format != (frame.format.name, frame.layout.name, frame.rate):
                audio_format = (frame.format.name, frame.layout.name, frame.rate)
                resampler = av.AudioResampler("flt", "mono", RATE)
            for resampled in resampler.resample(frame):
                yield resampled.to_ndarray().tobytes()
    if resampler is None:
        raise Unreadable("it has no sound that can be decoded")


def _load(folder: Path) -> Any:
    import onnxruntime
    from faster_whisper import WhisperModel

    onnxruntime.disable_telemetry_events()
    for name in ("model.bin", "config.json", "vocabulary.json", "tokenizer.json"):
        verify(folder / name)
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1, local_files_only=True)
