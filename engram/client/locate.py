"""Finding the daemon: the one that was named, or else the one on this machine's own data folder."""

import os
from urllib.parse import urlsplit

from engram.client import local, places
from engram.client.daemon import Daemon


def configured() -> Daemon | None:
    """The daemon that the owner has pointed this machine at, whether or not it is up."""
    home = places.data_home()
    token = os.environ.get("ENGRAM_TOKEN", "").strip()
    saved = places.read_object(home / places.CONNECTION)
    if url := os.environ.get("ENGRAM_URL", "").strip():
        named = Daemon(url, token, remedy="Check that it runs, and that ENGRAM_URL is right.")
        # A token is sent only to the daemon that it belongs to.
        if not token and named.url == saved.get("url"):
            named.token = saved.get("token", "")
        elif not token and urlsplit(named.url).hostname in ("127.0.0.1", "localhost", "::1"):
            named.token = places.read_text(home / places.TOKEN)
        return named
    if saved.get("url"):
        return Daemon(saved["url"], token or saved.get("token", ""))
    return None


def find() -> Daemon:
    """Starts a daemon only when none is configured, so that a laptop never grows a second memory beside the Pi's."""
    home = places.data_home()
    return configured() or local.running(home) or local.start(home)
