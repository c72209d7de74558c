"""The data wire of a DHT22. It sends the five bytes that the file `frame` in the folder $DHT_WIRE holds in hex.

If that file says "overlay", this is Blinka's own class, with a helper program that is refused the pin.
"""

import importlib
import os
import subprocess
import sys
from collections import deque
from pathlib import Path
from types import SimpleNamespace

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
        (WIRE / "held").unlink(missing_ok=True)


def refused_helper(command):
    """Reports its start, as the real one does before it asks for the pin, and exits."""
    (WIRE / "queue").write_text(key := command[command.index("--queue") + 1])
    code = f"import sysv_ipc; sysv_ipc.MessageQueue({key}).send('!', type=2)"
    helper = subprocess.Popen([sys.executable, "-c", code])
    helper.wait()
    return helper


if (WIRE / "frame").read_text() == "overlay":
    blinka = importlib.import_module("adafruit_blinka.microcontroller.bcm283x.pulseio.PulseIn")
    blinka.subprocess = SimpleNamespace(Popen=refused_helper)
    PulseIn = blinka.PulseIn
