"""Switches to the service's user, so that the service owns the files that a command writes."""

import os

from engram.client.errors import Failure
from engram.client.service import Service


def become(installed: Service, refusal: str) -> None:
    """Raises Failure with `refusal` unless this is root, or that user."""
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
