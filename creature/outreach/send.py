"""Sending one event. It runs in a worker, so that a deadline ends it and whatever it has started."""

import subprocess
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into an empty GET, and hand the token to another host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Sender:
    """Each raises with a reason that holds neither the event nor the address, which is often a secret."""

    def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> None:
        try:
            urllib.request.build_opener(_NoRedirects).open(urllib.request.Request(url, body, dict(headers))).close()
        except urllib.error.HTTPError as error:
            raise OSError(f"it answered with status {error.code}") from None
        except urllib.error.URLError as error:
            raise OSError(getattr(error.reason, "strerror", None) or "it could not be reached") from None

    def run(self, command: Sequence[str], event: bytes) -> None:
        done = subprocess.run(command, input=event, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        if done.returncode:
            raise OSError(f"it exited with status {done.returncode}")
