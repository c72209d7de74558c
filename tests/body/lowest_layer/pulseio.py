"""The data wire of a DHT22. It sends the five bytes that the file `frame` in the folder $DHT_WIRE holds in hex."""

import os
from collections import deque
from pathlib import Path

WIRE = Path(os.environ["DHT_WIRE"])


class PulseIn(deque):
    def __init__(self, pin, maxlen, idle_state):
        super().__init__(maxlen=maxlen)
        if (WIRE / "frame").read_text() == "busy":
            raise RuntimeError("Timed out waiting for PulseIn message. Make sure libgpiod is installed.")
        (WIRE / "held").touch()

    def resume(self, trigger_microseconds):
        for byte in bytes.fromhex((WIRE / "frame").read_text()):
            for bit in f"{byte:08b}":
                self.extend((50, 70 if bit == "1" else 26))
        self.append(50)

    def pause(self):
        pass

    def deinit(self):
        (WIRE / "held").unlink()
