"""Sending one event. It runs in a worker, so that a deadline also ends whatever a command has started."""

import subprocess
from collections.abc import Mapping, Sequence

from workers.http import HttpClient


class Sender:
    """No error repeats the event or the address, which is often a secret."""

    def post(self, url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> None:
        HttpClient(headers, max_bytes=0).request("POST", url, body, seconds)

    def run(self, command: Sequence[str], event: bytes) -> None:
        done = subprocess.run(command, input=event, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        if done.returncode:
            raise OSError(f"it exited with status {done.returncode}")
