"""Descriptions from an OpenAI-compatible vision endpoint. Until one comes, the guess from the pixels stands.

Nothing that the server says is repeated in an error, since it may quote the key.
"""

import base64
import http.client
import json
import re
import time
from contextlib import closing
from urllib.parse import urlsplit

from memory.base import images
from memory.errors import Unreadable
from memory.settings import MemorySettings, VisionSettings
from memory.store import extracted, jobs, passage_table
from memory.store.database import Database
from memory.store.extracted import Describer
from memory.store.jobs import VISION, Urgency
from memory.text import key_phrases
from workers.clock import Clock

PROMPT = "Describe this picture in one concrete sentence: the main things, their colours and the setting."
SENT_SIDE = 896
MAX_BYTES = 1 << 20
DESCRIPTION_CHARACTERS = 300
FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 2, 3600
# These say nothing of the picture, so it keeps its place in the queue.
OUTAGES = {
    401: "check vision.key",
    403: "check vision.key",
    404: "check that vision.url ends in /v1 and that the server has vision.model",
    429: "it is limiting the rate of requests, or the quota is used up",
    502: "it is not ready",
    503: "it is not ready",
}
_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


class VisionUnavailable(Exception):
    """The endpoint describes nothing at present."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class NoDescription(Exception):
    """It gave none for this picture."""


class VisionJobRunner:
    def __init__(self, settings: MemorySettings, database: Database, clock: Clock) -> None:
        self._settings = settings.vision
        self._home = settings.home.absolute()
        self._database = database
        self._clock = clock
        self._outage: str | None = None
        self._pause_seconds: float = FIRST_PAUSE_SECONDS
        self._not_before = 0.0

    def step(self) -> float | None:
        """Asks for one description. Returns the seconds until there is more, or None if that depends on others."""
        now = self._clock.uptime()
        if now < self._not_before:
            return self._not_before - now
        with self._database.read() as db:
            if not (due := jobs.next_jobs(db, [VISION], now, 1)):
                self._outage = None
                return jobs.seconds_until_due(db, [VISION], now)
            job = due[0]
            frames = extracted.frames(db, job.record)
            own, ingested = db.execute(
                "SELECT description, ingested FROM records WHERE seq = ?", (job.record,)
            ).fetchone()
        # The settings may have changed since it was queued.
        wanted = self._settings.url and frames and not own.strip() and (ingested or self._settings.captures)
        try:
            path = self._home / frames[len(frames) // 2][0] if wanted else None
            description = path and describe(self._settings, images.as_jpeg(path, SENT_SIDE))
        except VisionUnavailable as outage:
            self._outage = str(outage)
            self._not_before = self._clock.uptime() + max(self._pause_seconds, outage.retry_after)
            self._pause_seconds = min(self._pause_seconds * 2, MAX_PAUSE_SECONDS / 6)
            return 0
        except (NoDescription, Unreadable) as error:
            with self._database.write(synced=False) as db:
                jobs.fail(db, job, str(error), self._clock.uptime(), final=isinstance(error, Unreadable))
            return 0
        self._outage, self._pause_seconds = None, FIRST_PAUSE_SECONDS
        with self._database.write(synced=False) as db:
            if description and jobs.is_queued(db, job):
                extracted.set_description(db, job.record, description, [], Describer.VISION)
                passage_table.refresh(db, job.record, Urgency.BULK)
            jobs.finish(db, job)
        return 0

    def problems(self) -> list[str]:
        outage = self._outage
        return [f"The vision endpoint is not working: {outage}. It is tried again by itself."] if outage else []


def describe(settings: VisionSettings, jpeg: bytes) -> str:
    """One line. Raises Outage or NoDescription."""
    picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}}
    request = {
        "model": settings.model,
        "messages": [{"role": "user", "content": [{"type": "text", "text": PROMPT}, picture]}],
        "max_tokens": 1024,  # A model that thinks first spends most of these on that.
        "temperature": 0,
    }
    body = _post(settings, json.dumps(request).encode())
    try:
        content = json.loads(body)["choices"][0]["message"]["content"] or ""
        text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoDescription("the vision endpoint's answer is not a chat completion") from None
    if not (line := key_phrases.opening(_THINKING.sub("", text), DESCRIPTION_CHARACTERS)):
        raise NoDescription("the vision endpoint gave an empty description")
    return line.encode(errors="replace").decode()


def _post(settings: VisionSettings, request: bytes) -> bytes:
    # http.client follows no redirect and no proxy, so picture and key go to the named server alone.
    url = urlsplit(settings.url or "")
    path = url.path.rstrip("/").removesuffix("/chat/completions") if url.path.strip("/") else "/v1"
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    key = {"Authorization": f"Bearer {settings.key.get_secret_value()}"} if settings.key else {}
    deadline = time.monotonic() + settings.timeout_seconds
    with closing(connect(url.netloc, timeout=settings.timeout_seconds)) as connection:
        try:
            connection.connect()
        except (OSError, UnicodeError):
            raise VisionUnavailable(f"nothing answers at {url.netloc}") from None
        try:
            target = f"{path}/chat/completions?{url.query}".removesuffix("?")
            connection.request("POST", target, request, {"Content-Type": "application/json", **key})
            with connection.getresponse() as response:
                _require_success(response)
                body = b""
                while len(body) < MAX_BYTES and (piece := response.read1(1 << 16)):
                    body += piece
                    if time.monotonic() > deadline:
                        raise TimeoutError
                return body
        except TimeoutError:
            raise NoDescription(f"the vision endpoint did not answer within {settings.timeout_seconds:g} s") from None
        except (OSError, http.client.HTTPException):
            raise NoDescription("the vision endpoint hung up") from None


def _require_success(response: http.client.HTTPResponse) -> None:
    if response.status in OUTAGES:
        wait = response.getheader("Retry-After", "")
        seconds = min(float(wait), MAX_PAUSE_SECONDS) if wait.isdecimal() else 0
        raise VisionUnavailable(f"it answers with status {response.status}; {OUTAGES[response.status]}", seconds)
    if response.status != 200:
        raise NoDescription(
            f"the vision endpoint answered with status {response.status}; check that vision.model takes pictures"
        )
