"""Checks the connection to a daemon, and collects the problems that the daemon reports."""

import time
from collections.abc import Iterator
from datetime import datetime

from engram import __version__
from engram.client.errors import Failure, Refused
from engram.client.http import ANSWER_SECONDS, DaemonClient
from engram.doctor.findings import Finding, failure
from memory.api import CHROMA_REMEDY

CONNECT_SECONDS = 15.0
CHECK_SECONDS, DEEP_CHECK_SECONDS = 5 * ANSWER_SECONDS, 6 * 3600.0
CLOCK_SLACK_SECONDS = 120
# Daemon problems with these words are already reported by other checks.
REPORTED_ELSEWHERE = ("is not working: ", "The body is out of reach", "The disk is nearly full", "The clock has not")


def check_connection(daemon: DaemonClient) -> list[Finding]:
    """The address, the version and the token. It ends with a fault if the daemon cannot be used."""
    try:
        # No token yet, since another program may be listening at this address.
        health = DaemonClient(daemon.url, "", fingerprint=daemon.fingerprint).get("/health", seconds=CONNECT_SECONDS)
    except Failure as error:
        return [_unreachable(daemon, error)]
    if not isinstance(health, dict) or not {"version", "instance"} <= health.keys():
        return [Finding("address", "fault", f"What answers at {daemon.url} is not Engram.", "Check the port.")]
    found = [Finding("address", "ok", f"Engram answers at {daemon.url}."), _version(str(health["version"]))]
    try:
        daemon.get("/api/body", seconds=CONNECT_SECONDS)
    except Failure as error:
        if not isinstance(error, Refused) or error.status != 401:
            return [*found, failure("daemon", error)]
        text = "The daemon refuses the token; it may have been rotated." if daemon.token else "No token is set."
        remedy = "Run `engram token` on the daemon's machine, and set ENGRAM_TOKEN to what it shows."
        return [*found, Finding("token", "fault", text, remedy)]
    return [*found, Finding("token", "ok", "The token is accepted.")]


def check_daemon(daemon: DaemonClient, *, deep: bool) -> Iterator[Finding]:
    ahead = datetime.fromisoformat(daemon.get("/api/sense")["now"]).timestamp() - time.time()
    if abs(ahead) > CLOCK_SLACK_SECONDS:
        text = f"The daemon's clock is {abs(ahead) / 60:,.0f} minutes {'ahead of' if ahead > 0 else 'behind'} this one."
        yield Finding("clock", "warning", text, "On the one that is wrong, switch on setting the time by network.")
    try:
        answer = daemon.get("/api/checks", {"deep": deep}, seconds=DEEP_CHECK_SECONDS if deep else CHECK_SECONDS)
        yield from (Finding(each["topic"], each["level"], each["text"], each["remedy"]) for each in answer["checks"])
    except Refused as error:
        if error.status != 404:
            raise
        yield Finding("database", "warning", "This daemon is too old to check its memory.", "Upgrade it.")
    for problem in daemon.get("/api/status")["problems"]:
        if problem.startswith("The Chroma server"):
            yield Finding("index", "warning", problem, CHROMA_REMEDY)
        elif not any(words in problem for words in REPORTED_ELSEWHERE):
            remedy = "`engram status` shows whether it lasts, and the daemon's log has the details."
            yield Finding("daemon", "warning", "The daemon reports a problem.", remedy, private=problem)


def _unreachable(daemon: DaemonClient, error: Failure) -> Finding:
    found = failure("address", error)
    if "No daemon answers" not in found.text or "macOS" in found.remedy:
        return found
    if "refused" in found.text:
        remedy = (
            "The machine is there, but nothing listens on that port. Check the port (37780 by default), and there "
            "run `engram doctor`. A daemon started by hand needs --host 0.0.0.0 to be reached from elsewhere."
        )
    else:
        remedy = (
            "Check that the machine is on and on this network. Where a .local name does not resolve, "
            "use the address that `hostname -I` shows there."
        )
    return Finding("address", "fault", found.text, remedy)


def _version(daemon_version: str) -> Finding:
    if daemon_version == __version__:
        return Finding("version", "ok", f"The daemon and this command are both {daemon_version}.")
    text = f"The daemon is {daemon_version}, and this command is {__version__}."
    return Finding("version", "warning", text, "Upgrade the older one, and restart the daemon.")
