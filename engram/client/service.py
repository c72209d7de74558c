"""The service that the installer set up on this machine. Members of its group may use it and change its settings."""

import os
from pathlib import Path
from typing import NamedTuple

from engram.client import local, paths
from engram.client.errors import Failure, Unreachable
from engram.client.http import DaemonClient

DEFAULT_URL = "http://127.0.0.1:37780"
REMEDY = "Start it with `sudo systemctl start engram`; `journalctl -u engram` says why it stopped."


class Service(NamedTuple):  # Not a dataclass, whose import would slow every hook.
    home: Path
    models: Path
    user: str
    group: str

    def require_access(self) -> None:
        if self.home.exists() and not os.access(self.home, os.R_OK | os.X_OK):
            raise Failure(
                f"Engram runs here as a service, and this login is not in its group. Log out and in again; "
                f"if that does not help, first run `sudo usermod -aG {self.group} $USER`."
            )

    def daemon(self) -> DaemonClient:
        """A client for the service, whether or not it is running."""
        self.require_access()
        address = paths.read_object(self.home / paths.ADDRESS) or {"url": DEFAULT_URL}
        return local.at(address, paths.read_text(self.home / paths.TOKEN), REMEDY)

    def running(self) -> DaemonClient:
        """Raises Unreachable if it is down, so that another program on its port does not get the token."""
        self.require_access()
        if not local.running(self.home):
            raise Unreachable(f"The Engram service is not running, or is still starting. {REMEDY}")
        return self.daemon()


def installed() -> Service | None:
    """None also when `ENGRAM_HOME` is set, since that names the data folder to use."""
    record = {} if os.environ.get("ENGRAM_HOME") else paths.read_object(paths.SERVICE)
    if not record:
        return None
    try:
        return Service(Path(record["home"]), Path(record["models"]), record["user"], record["group"])
    except (KeyError, TypeError):
        raise Failure(f"{paths.SERVICE} is damaged. Run the installer again.") from None


def machine_home() -> Path:
    """The data folder for commands that act on this machine: the service's, if there is one."""
    if found := installed():
        found.require_access()
        return found.home
    return paths.data_home()


def become_its_user(installed: Service, refusal: str) -> None:
    """So that the service owns the files that a command writes. Raises `refusal` unless this is root or that user."""
    import pwd

    user = pwd.getpwnam(installed.user)
    if os.geteuid() == 0:
        os.initgroups(user.pw_name, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
    elif os.geteuid() != user.pw_uid:
        raise Failure(refusal)
    os.environ.update(HOME=str(installed.home), XDG_CACHE_HOME=str(installed.models.parent))
    os.chdir(installed.home)
