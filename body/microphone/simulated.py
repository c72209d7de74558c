"""The simulated microphone. It hears a posted sound at once, and otherwise silence in real time."""

import io
import threading
from collections import deque

from body.errors import BadCommand
from body.microphone.part import CHUNK_SECONDS, RATE, SILENCE
from workers import Worker, WorkerError, WorkerFailed

FORMATS = {b"RIFF": "wav", b"fLaC": "flac"}
MAX_SOUND_SECONDS = 60
DECODE_SECONDS = 60.0
# It follows a posted sound at once, so that no listening has to wait for its end.
SILENCE_AFTER_SECONDS = 30


class SoundDecoder:
    """Runs in a worker, since a posted sound is an upload and may crash its decoder."""

    def decode(self, sound: bytes) -> bytes:
        import av

        samples, resampler = bytearray(), av.AudioResampler("s16", "mono", RATE)
        with av.open(io.BytesIO(sound), format=FORMATS[sound[:4]]) as container:
            for frame in container.decode(audio=0):
                for resampled in resampler.resample(frame):
                    samples += bytes(resampled.planes[0])[: 2 * resampled.samples]
                if len(samples) > 2 * RATE * MAX_SOUND_SECONDS:
                    return bytes(samples[: 2 * RATE * MAX_SOUND_SECONDS])
        return bytes(samples)


class SimulatedMicrophone:
    def __init__(self) -> None:
        self.posted: deque[bytes] = deque(maxlen=1)
        self._decoder = Worker("sound", "body.microphone.simulated:SoundDecoder", idle_seconds=DECODE_SECONDS)

    def play(self, sound: bytes) -> float:
        """Replaces a sound that has not been heard yet, and returns the length in seconds."""
        if sound[:4] not in FORMATS:
            raise BadCommand("That is not a WAV or FLAC file.")
        try:
            samples: bytes = self._decoder.call("decode", sound, deadline=DECODE_SECONDS)
        except WorkerFailed:
            raise BadCommand("That WAV or FLAC file is damaged.") from None
        except WorkerError as error:
            raise BadCommand(f"That sound cannot be read: {error}.") from None
        self.posted.append(samples)
        return len(samples) / 2 / RATE

    def open(self) -> "SimulatedStream":
        return SimulatedStream(self.posted)

    def close(self) -> None:
        self._decoder.close()


class SimulatedStream:
    def __init__(self, posted: deque[bytes]) -> None:
        self._posted = posted
        self._sound = io.BytesIO()
        self._interrupted = threading.Event()

    def read(self) -> bytes:
        if chunk := self._sound.read(len(SILENCE)):
            return chunk.ljust(len(SILENCE), b"\0")
        if self._posted and not self._interrupted.is_set():
            self._sound = io.BytesIO(self._posted.pop() + bytes(2 * RATE * SILENCE_AFTER_SECONDS))
            return self.read()
        self._interrupted.wait(CHUNK_SECONDS)
        return SILENCE

    def interrupt(self) -> None:
        self._interrupted.set()

    close = interrupt
