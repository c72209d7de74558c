"""Finding the daemon: the one that was named, the installed service, or the one on this login's own data folder."""

import os
from urllib.parse import urlsplit

from engram.client import local, paths, service
from engram.client.http import DaemonClient

NAMED_REMEDY = "Check that it runs, and that ENGRAM_URL is right."


def configured() -> DaemonClient | None:
    """The daemon that the owner has pointed this machine at or installed on it, whether or not it is up."""
    if daemon := named():
        return daemon
    installed = service.installed()
    return installed.daemon() if installed else None


def find() -> DaemonClient:
    """Starts a daemon only when none is configured, so that a laptop never gets a second memory beside the Pi's."""
    if daemon := named():
        return daemon
    if installed := service.installed():
        return installed.running()
    home = paths.data_home()
    return local.running(home) or local.start(home)


def named() -> DaemonClient | None:
    """The daemon that the environment names, or else the saved connection."""
    url, token, fingerprint = (os.environ.get(f"ENGRAM_{name}", "").strip() for name in ("URL", "TOKEN", "FINGERPRINT"))
    saved = paths.read_object(paths.data_home() / paths.CONNECTION)
    if url:
        daemon = DaemonClient(url, token, fingerprint=fingerprint, remedy=NAMED_REMEDY)
        # A token is sent only to the daemon that it belongs to.
        if daemon.url != saved.get("url"):
            if not token and urlsplit(daemon.url).hostname in ("127.0.0.1", "localhost", "::1"):
                daemon.token = paths.read_text(service.machine_home() / paths.TOKEN)
            return daemon
    if not saved.get("url"):
        return None
    pin = fingerprint or saved.get("fingerprint") or ""
    return DaemonClient(saved["url"], token or saved.get("token", ""), fingerprint=pin)
