"""Synthesised speech, and a room in which the real `arecord` hears it and the real `aplay` answers."""

import functools
import io
import os
import select
import shutil
import subprocess
import sys
import time
import wave

import av
import numpy as np
import pytest

from tests.support.waiting import until

RATE = 16_000
needs_alsa = pytest.mark.skipif(not shutil.which("arecord"), reason="alsa-utils is not installed")
needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
# ALSA's file plugin stands where the sound card would.
ALSA_CONFIG = """
pcm.room {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{folder}/air"; format "raw" }}
pcm.speaker {{ type file; slave.pcm {{ type null }}; file "{folder}/played"; format "raw" }}
"""
# The daemon, whose simulated body has the Pi's microphone and voice. Only a simulated pad can be tapped from outside.
DAEMON = """
from dataclasses import replace
from body.parts import PARTS
from engram.__main__ import main
for name in ("microphone", "voice"):
    row = PARTS[name]
    PARTS[name] = replace(row, simulated_driver=lambda part, row=row: row.pi_driver(part.settings, None))
main()
"""


def decoded(file):
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(file if isinstance(file, io.BytesIO) else str(file)) as container:
        frames = [one for frame in container.decode(audio=0) for one in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


@functools.cache
def spoken(text):
    command = ["espeak-ng", "--stdin", "--stdout", "-v", "en-us", "-s", "150"]
    return decoded(io.BytesIO(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout))


def samples(sound):
    return (np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes()


def wav(sound):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(samples(sound))
    return file.getvalue()


class Room:
    """What `say` writes into a named pipe, arecord reads as its sound card's input."""

    PIECE = 512  # arecord's period. The plugin takes a shorter read for a whole one.

    def __init__(self, folder):
        self._pipe, self._played, self.config = folder / "air", folder / "played", folder / "alsa.conf"
        os.mkfifo(self._pipe)
        self._air = os.open(self._pipe, os.O_RDWR | os.O_NONBLOCK)
        self.plug_in()
        self.command = [sys.executable, "-c", DAEMON]
        self.environment = {
            "ALSA_CONFIG_PATH": str(self.config),
            "ENGRAM_MICROPHONE__DEVICE": "room",
            "ENGRAM_VOICE__DEVICE": "speaker",
        }

    def plug_in(self):
        self.config.write_text(ALSA_CONFIG.format(folder=self.config.parent))

    def unplug(self, recorders):
        """The card is gone, and whoever was recording from it ends."""
        self.config.write_text(self.config.read_text().replace("pcm.room", "pcm.gone"))
        for recorder in recorders:
            recorder.terminate()
            recorder.kill()

    def start(self, daemon):
        """Returns once the voice has checked the speaker, which would otherwise be taken for an answer."""
        self.clear()
        daemon.start()
        self.wait_for_answer()
        return daemon

    def tap_twice(self, daemon):
        """Returns once the ring shows that it listens."""
        self.clear()
        for _ in range(2):
            daemon.post("/sim/touch", {"seconds": 0.05})
            time.sleep(0.2)

        def is_listening():
            # The body's check of a microphone that had failed may use up what was there, so it is renewed.
            if not select.select([self._air], [], [], 0)[0]:
                self.say(np.zeros(2 * self.PIECE), in_real_time=True)
            return set(daemon.get("/api/body")["ring"]) == {"#00ff50"}

        until(is_listening, what="the ring to show listening")

    def clear(self):
        self._played.unlink(missing_ok=True)
        try:
            while os.read(self._air, 1 << 16):
                pass
        except BlockingIOError:
            return

    def say(self, sound, *, in_real_time=False):
        """Returns the time at which the sound ended."""
        began, sound = time.time(), np.pad(sound, (-len(sound) % self.PIECE, 0))
        for start in range(0, len(sound), self.PIECE):
            if in_real_time:
                time.sleep(max(0, began + (start + self.PIECE) / RATE - time.time()))
            until(functools.partial(self._write, samples(sound[start : start + self.PIECE])), what="arecord to read")
        return time.time()

    def wait_for_answer(self, seconds=60):
        """Keeps up the room's silence in real time, and returns the time at which aplay was first seen playing."""
        began, pieces = time.time(), 0
        while not (self._played.exists() and self._played.stat().st_size):
            assert time.time() < began + seconds, "no answer was spoken"
            if time.time() >= began + (pieces + 1) * self.PIECE / RATE:
                pieces += 1
                self._write(bytes(2 * self.PIECE))
            time.sleep(0.004)
        return time.time()

    def close(self):
        os.close(self._air)

    def _write(self, piece):
        try:
            return os.write(self._air, piece)
        except BlockingIOError:
            return 0
