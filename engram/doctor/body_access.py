"""The body that the doctor checks: a daemon's, or this machine's if no daemon runs. Both have the same methods."""

import contextlib
import logging
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from body import Body, BodySettings
from body.health import OK, STARTING, SWITCHED_OFF
from body.parts import PARTS
from engram.client.http import DaemonClient, memory_path
from engram.doctor.findings import Finding, diagnosis

SPEECH_START_SECONDS = 30.0
START_SECONDS = 100.0  # A climate sensor whose worker hangs is reported only after four timeouts.
POLL_SECONDS = 0.25


class RemoteBody:
    def __init__(self, daemon: DaemonClient) -> None:
        self._daemon = daemon

    def state(self) -> dict[str, Any]:
        """As `GET /api/body`, plus `climate` and `last_touch`, which changes at each touch."""
        sensed: dict[str, Any] = self._daemon.get("/api/sense")
        return sensed | {"last_touch": [touch["id"] for touch in sensed["touches"]]}

    def picture(self) -> bytes:
        record = self._daemon.post("/api/look", {"tags": ["doctor"]})
        with self._daemon.exchange("GET", memory_path(record["id"]) + "/asset") as picture:
            return picture.read()

    def pose(self, angle: float | None) -> dict[str, Any]:
        return dict(self._daemon.post("/api/tail", {"angle": angle}))

    def light(self, color: str) -> None:
        self._daemon.post("/api/mood", {"color": color})

    def mood(self, name: str) -> None:
        self._daemon.post("/api/mood", {"mood": name})

    def say(self, text: str) -> None:
        self._daemon.post("/api/speak", {"text": text})

    def sound_level(self, seconds: float) -> dict[str, Any]:
        return dict(self._daemon.post("/api/microphone/level", {"seconds": seconds}))


class LocalBody:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._touches: list[object] = []
        body.on_touch(self._touches.append)

    def state(self) -> dict[str, Any]:
        reading = self._body.climate()
        sensed = {"climate": asdict(reading) if reading else None, "last_touch": len(self._touches)}
        return asdict(self._body.state()) | sensed | {"present": self._body.present}

    def picture(self) -> bytes:
        return self._body.capture().jpeg

    def pose(self, angle: float | None) -> dict[str, Any]:
        return asdict(self._body.pose_tail(angle))

    def light(self, color: str) -> None:
        self._body.set_light(color)

    def mood(self, name: str) -> None:
        self._body.set_mood(name)

    def say(self, text: str) -> None:
        self._body.speak(text).wait(SPEECH_START_SECONDS)

    def sound_level(self, seconds: float) -> dict[str, Any]:
        return asdict(self._body.sound_level(seconds))


# Each method raises Failure or BodyError if the part cannot do it.
BodyAccess = RemoteBody | LocalBody


@contextlib.contextmanager
def local_body(settings: BodySettings) -> Iterator[LocalBody]:
    """Holds the devices until the block ends, and stores nothing."""
    logging.getLogger("body").addHandler(logging.NullHandler())  # Its warnings would repeat the findings.
    # lgpio makes a pipe in the working directory.
    with (
        tempfile.TemporaryDirectory(prefix="engram-doctor-") as folder,
        contextlib.chdir(folder),
        contextlib.closing(Body(settings)) as body,
    ):
        access = LocalBody(body)
        body.start()
        yield access


def check_parts(access: BodyAccess) -> Iterator[Finding]:
    """Turns each part's state into a finding."""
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
