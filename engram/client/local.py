"""The daemon on this machine's own data folder: find it, start one in the background, stop it."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from engram.client import paths
from engram.client.errors import Failure
from engram.client.http import DaemonClient

START_SECONDS = 120.0
STOP_SECONDS = 30.0
POLL_SECONDS = 0.1
LOG = "daemon.log"
# Whoever locks this is starting a daemon, or is the one that was started.
START_LOCK = "background.lock"
# This error in the log is no failure: an `engram serve` that is still starting took the folder first.
FOLDER_TAKEN = "already owns"


def at(address: dict[str, Any], token: str, remedy: str = "Try again.") -> DaemonClient:
    """The daemon that wrote this address file."""
    return DaemonClient(address["url"], token, fingerprint=address.get("fingerprint") or "", remedy=remedy)


def running(home: Path) -> DaemonClient | None:
    address = paths.read_object(home / paths.ADDRESS)
    if not address:
        return None
    try:
        # After a crash the address is stale, and another program on that port must not get the token.
        health = at(address, "").get("/health", seconds=10)
    except Failure:
        return None
    if not isinstance(health, dict) or health.get("instance") != address["instance"]:
        return None
    return at(address, paths.read_text(home / paths.TOKEN))


def start(home: Path) -> DaemonClient:
    """Starts one with no body, or waits for the one that another client is starting."""
    if sys.platform == "win32" or importlib.util.find_spec("chromadb") is None:
        raise Failure("No daemon is set up, and this install cannot run one. Run `engram connect URL`.")
    child = None
    deadline = time.monotonic() + START_SECONDS
    while not (daemon := running(home)):
        child = child or _spawn_unless_locked(home)
        if child and child.poll() is not None:
            last_line = (paths.read_text(home / LOG).splitlines() or ["it gave no reason"])[-1]
            if FOLDER_TAKEN not in last_line:
                raise Failure(f"The daemon could not start: {last_line.removeprefix('engram: ')}")
        if time.monotonic() > deadline:
            raise Failure(f"The daemon did not start within {START_SECONDS:.0f} s. See {home / LOG}.")
        time.sleep(POLL_SECONDS)
    if child and child.poll() is None:
        threading.Thread(target=child.wait, daemon=True).start()  # Or it would linger as a zombie once stopped.
        print(f"engram: started a daemon with no body on {home}; `engram stop` ends it.", file=sys.stderr)
    return daemon


def stop(home: Path) -> bool:
    """Whether there was one to stop.

    Raises:
        Failure: if it was started by hand, so that a client may not stop it.
    """
    if not running(home):
        return False
    address = paths.read_object(home / paths.ADDRESS)
    if not address.get("background"):
        raise Failure(f"This daemon was started by `engram serve`. Press Ctrl-C there, or run `kill {address['pid']}`.")
    os.kill(address["pid"], signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while paths.read_object(home / paths.ADDRESS) == address:
        if time.monotonic() > deadline:
            raise Failure(f"The daemon is still running. `kill -9 {address['pid']}` ends it, and loses nothing.")
        time.sleep(POLL_SECONDS)
    return True


def _spawn_unless_locked(home: Path) -> "subprocess.Popen[bytes] | None":
    import fcntl

    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / START_LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        serve = ["serve", "--host", "127.0.0.1", "--port", "0", "--body", "none", "--background"]
        with (home / LOG).open("w") as log:
            # The daemon inherits the lock, so it holds even if this client is killed a moment from now.
            return subprocess.Popen(
                [sys.executable, "-m", "engram", *serve],
                cwd=Path(__file__).parents[2],
                env={**os.environ, "ENGRAM_HOME": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
