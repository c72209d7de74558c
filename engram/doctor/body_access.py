"""The body that the doctor checks: a daemon's, or this machine's if no daemon runs. Both have the same methods."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from body import Body, BodySettings
from engram.client.http import DaemonClient, memory_path

SPEECH_START_SECONDS = 30.0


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
