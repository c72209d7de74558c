"""The key by which the daemon knows that two uploads came from the same place."""

import hashlib
import os
from contextlib import suppress

from engram.client.capture import state

MACHINE = "machine.json"


def of_path(location: str) -> str | None:
    """The same for one path on one machine. None if this machine cannot keep the number that tells it from others."""
    with suppress(OSError):
        # A host name will not do: it changes with the network, and every new Pi has the same one.
        if not state.read(MACHINE).get("id"):
            state.write({"id": os.urandom(16).hex()}, MACHINE)
        return _key(f"{state.read(MACHINE).get('id')} {os.path.normcase(location)}")
    return None


def of_url(url: str) -> str:
    return _key(url.partition("#")[0])


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
