"""The Pi's microphone driver: `arecord` writes raw samples into a pipe.

It is the daemon's own child, because a Python worker would take a Pi seconds to start, and lose the first words. If the
daemon is killed, arecord's next write ends it with SIGPIPE.
"""

import contextlib
import os
import select
import subprocess
from collections.abc import Callable

from body.errors import DriverError, missing_library
from body.microphone.part import CHUNK_SAMPLES, CHUNK_SECONDS, RATE
from body.part_settings import MicrophoneSettings
from workers.speed import Deadline

READ_DEADLINE_SECONDS = 5.0
EXIT_WAIT_SECONDS = 2.0
I2S_RATE = 48_000
I2S_STEP = I2S_RATE // RATE
FILTER_TAPS = 63
FILTER_CUTOFF_HZ = 7200
# arecord's options, and the bytes that make one chunk. The I2S card takes no other format.
FORMATS = {
    "usb": (f"-f S16_LE -c 1 -r {RATE}", CHUNK_SAMPLES * 2),
    "i2s": (f"-f S32_LE -c 2 -r {I2S_RATE}", CHUNK_SAMPLES * I2S_STEP * 8),
}
REMEDIES = {
    "usb": "plug it in, set microphone.device to a name from `arecord -L`, and put the user in the audio group",
    "i2s": "check that dtoverlay=googlevoicehat-soundcard is in /boot/firmware/config.txt, that microphone.device is "
    "a name from `arecord -L`, and that the user is in the audio group",
}


class ArecordMicrophone:
    def __init__(self, settings: MicrophoneSettings) -> None:
        self._settings = settings

    def open(self) -> "ArecordStream":
        return ArecordStream(self._settings)

    def close(self) -> None:
        """Each stream ends its own process."""


class ArecordStream:
    def __init__(self, settings: MicrophoneSettings) -> None:
        self._settings = settings
        options, self._chunk_bytes = FORMATS[settings.driver]
        timing = [f"--period-time={CHUNK_SECONDS / 2 * 1e6:.0f}", "--buffer-time=500000"]
        self._convert = _converter(settings)
        try:
            self._process = subprocess.Popen(
                ["arecord", "-q", "-t", "raw", "-D", settings.alsa_device, *options.split(), *timing],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise missing_library("arecord", error, apt="alsa-utils") from error
        assert self._process.stdout
        assert self._process.stderr
        self._sound, self._errors = self._process.stdout, self._process.stderr
        self._complaint = b""
        self._pipes = select.poll()
        self._pipes.register(self._sound, select.POLLIN)
        self._pipes.register(self._errors, select.POLLIN)

    def read(self) -> bytes:
        raw, deadline = b"", Deadline(READ_DEADLINE_SECONDS)
        while len(raw) < self._chunk_bytes:
            if not (seconds := deadline.left()):
                raise self._failure(f"no sound came for {deadline}")
            if not (ready := dict(self._pipes.poll(seconds * 1000))):
                continue
            if self._errors.fileno() in ready:
                # Read as it comes, or reports of overruns would fill the pipe and stop arecord.
                if complaint := os.read(self._errors.fileno(), 4096):
                    self._complaint = (self._complaint + complaint)[-1000:]
                else:
                    self._pipes.unregister(self._errors)
            elif more := os.read(self._sound.fileno(), self._chunk_bytes - len(raw)):
                raw += more
            else:
                lines = self._complaint.decode(errors="replace").strip().splitlines()
                raise self._failure(lines[-1] if lines else "it ended")
        return self._convert(raw)

    def interrupt(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        # Bounded, because no signal ends a process that is stuck in a kernel driver.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_WAIT_SECONDS)
        self._sound.close()
        self._errors.close()

    def _failure(self, cause: str) -> DriverError:
        settings = self._settings
        return DriverError(
            f"arecord cannot record from {settings.alsa_device!r} ({cause}); {REMEDIES[settings.driver]}"
        )


def _converter(settings: MicrophoneSettings) -> Callable[[bytes], bytes]:
    """From arecord's bytes to 16 kHz and 16 bits. The gain comes first, so that a quiet microphone keeps its detail."""
    import numpy as np

    gain = 10 ** (settings.gain / 20)
    taps = np.sinc(2 * FILTER_CUTOFF_HZ / I2S_RATE * (np.arange(FILTER_TAPS) - FILTER_TAPS // 2))
    taps *= np.hamming(FILTER_TAPS)
    taps /= taps.sum()
    earlier = np.zeros(FILTER_TAPS - 1)

    def convert(raw: bytes) -> bytes:
        if settings.driver == "usb":
            samples = np.frombuffer(raw, "<i2").astype(np.float64)
        else:
            left = np.concatenate([earlier, np.frombuffer(raw, "<i4")[::2] / 65536])
            earlier[:] = left[-len(earlier) :]
            samples = np.convolve(left, taps, "valid")[::I2S_STEP]
        return bytes(np.clip(np.rint(samples * gain), -32768, 32767).astype("<i2").tobytes())

    return convert
