"""Turns each part's state into a finding."""

import time
from collections.abc import Iterator

from body.health import OK, STARTING, SWITCHED_OFF
from body.parts import PARTS
from engram.doctor.body_access import BodyAccess
from engram.doctor.findings import Finding, diagnosis

START_SECONDS = 100.0  # A climate sensor whose worker hangs is reported only after four timeouts.
POLL_SECONDS = 0.25


def check_parts(access: BodyAccess) -> Iterator[Finding]:
    deadline = time.monotonic() + START_SECONDS
    while STARTING in (state := access.state())["parts"].values() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    reasons = set(state["parts"].values())
    if not state["present"]:
        yield Finding("body", "note", "The daemon has no body, only the memory.")
    elif state["simulated"]:
        yield Finding("body", "note", "The daemon's body is simulated, so no real part was checked.")
        yield from (part_finding(part, status) for part, status in state["parts"].items() if status != OK)
    elif len(reasons) == 1 and not reasons & {OK, STARTING}:
        yield diagnosis("body", "The body is out of reach:", reasons.pop())
    else:
        yield from (part_finding(part, status) for part, status in state["parts"].items())


def part_finding(part: str, status: str) -> Finding:
    row = PARTS.get(part)  # A newer daemon may have parts that this command lacks.
    title = row.title if row else part
    if status == OK:
        return Finding(part, "ok", row.when_ok if row else "It works.")
    if status.startswith(SWITCHED_OFF):
        return diagnosis(part, f"The {title} is", status, "note")
    if status == STARTING:
        return Finding(part, "fault", f"The {title} has not come up in {START_SECONDS:g} s.", "Reboot the Pi.")
    found = diagnosis(part, f"The {title} is not working:", status)
    return Finding(part, "fault", found.text, f"{found.remedy} If none is fitted, set {part}.enabled = false.")
