"""What the workers under test run."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

print("noise at import")


class Subject:
    def __init__(self, farewell=None):
        self.farewell = farewell

    def pid(self):
        os.write(1, b"noise in a call\n")
        return os.getpid()

    def fail(self):
        raise ValueError("no such thing")

    def crash(self):
        os.abort()

    def crash_while_answering(self):
        os.write(int(sys.argv[1]), (1000).to_bytes(4) + b"the start of 1,000 bytes")
        os.abort()

    def spawn(self):
        return subprocess.Popen(["sleep", "600"]).pid

    def hang_holding_the_gil(self, flag=None):
        if flag:
            Path(flag).touch()
        ctypes.PyDLL(None).sleep(600)

    def close(self):
        if self.farewell:
            Path(self.farewell).touch()
