"""Descriptions from an OpenAI-compatible vision endpoint. Each replaces the one that was made from the tags."""

import base64
import io
import re
from urllib.parse import urlsplit

from memory.base import images
from memory.errors import Unreadable
from memory.models import EndpointFailed
from memory.models.remote.openai_api import chat_completion, complaint
from memory.settings import MemorySettings, VisionSettings
from memory.store import extracted, jobs, passage_table
from memory.store.database import Database
from memory.store.extracted import Describer
from memory.store.jobs import VISION, Urgency
from memory.text import key_phrases
from workers.backoff import BackOff
from workers.clock import Clock
from workers.http import BadStatus, HttpFailed

PROMPT = "Describe this picture in one concrete sentence: the main things, their colours and the setting."
SENT_SIDE, BLANK_SIDE = 896, 224
# A model that thinks first spends most of its tokens on that. OpenAI's take neither of the usual options.
USUAL_OPTIONS, NEWER_OPTIONS = {"max_tokens": 1024, "temperature": 0}, {"max_completion_tokens": 4096}
DESCRIPTION_CHARACTERS = 300
FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 2, 600
# These statuses are not caused by the picture, so its job keeps its place in the queue.
OUTAGES = {
    401: "check vision.key",
    403: "check vision.key",
    404: "check that vision.url ends in /v1 and that the server has vision.model",
    429: "it is limiting the rate of requests, or the quota is used up",
    502: "it is not ready",
    503: "it is not ready",
}
_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


class NoDescription(Exception):
    """The endpoint gave no description of this picture."""


class VisionJobRunner:
    def __init__(self, settings: MemorySettings, database: Database, clock: Clock) -> None:
        self._settings = settings.vision
        self._endpoint = VisionEndpoint(settings.vision)
        self._home = settings.home.absolute()
        self._database = database
        self._clock = clock
        self._outage: str | None = None
        self._back_off = BackOff(FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS, clock.uptime)

    def step(self) -> float | None:
        """Asks for one description. Returns the seconds until there is more, or None if that depends on others."""
        if pause := self._back_off.seconds_left():
            return pause
        now = self._clock.uptime()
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
            description = path and self._endpoint.describe(images.as_jpeg(path, SENT_SIDE))
        except EndpointFailed as outage:
            self._outage = str(outage)
            self._back_off.fail(outage.retry_after)
            return 0
        except (NoDescription, Unreadable) as error:
            with self._database.write(synced=False) as db:
                jobs.fail(db, job, str(error), self._clock.uptime(), final=isinstance(error, Unreadable))
            return 0
        self._outage = None
        self._back_off.reset()
        with self._database.write(synced=False) as db:
            if description and jobs.is_queued(db, job):
                extracted.set_description(db, job.record, description, [], Describer.VISION)
                passage_table.refresh(db, job.record, Urgency.BULK)
            jobs.finish(db, job)
        return 0

    def problems(self) -> list[str]:
        outage = self._outage
        return [f"The vision endpoint is not working: {outage}. It is tried again by itself."] if outage else []


class VisionEndpoint:
    def __init__(self, settings: VisionSettings) -> None:
        self._settings = settings
        self._options = USUAL_OPTIONS

    def describe(self, jpeg: bytes) -> str:
        """One line. Raises EndpointFailed or NoDescription."""
        try:
            try:
                text = self._ask(jpeg)
            except BadStatus as error:
                if error.status not in OUTAGES:
                    self._require_working()
                raise
        except BadStatus as error:
            if error.status in OUTAGES:
                raise EndpointFailed(f"{error}; {OUTAGES[error.status]}", retry_after=error.retry_after) from None
            raise NoDescription(f"the vision endpoint refused this picture with status {error.status}") from None
        except HttpFailed as error:
            if not error.connected:
                raise EndpointFailed(f"nothing answers at {urlsplit(self._settings.url or '').netloc}") from None
            raise NoDescription(f"the vision endpoint failed: {error}") from None
        if not (line := key_phrases.opening(_THINKING.sub("", text), DESCRIPTION_CHARACTERS)):
            raise NoDescription("the vision endpoint gave an empty description")
        return line.encode(errors="replace").decode()

    def _require_working(self) -> None:
        """Some servers answer 400 for a wrong key or model. If a blank picture fails too, no picture is to blame."""
        from PIL import Image

        blank = io.BytesIO()
        Image.new("RGB", (BLANK_SIDE, BLANK_SIDE), "grey").save(blank, "JPEG")
        try:
            self._ask(blank.getvalue())
        except BadStatus as error:
            said = complaint(error, self._settings.url, self._settings.key)
            remedy = OUTAGES.get(error.status, "check vision.key, and that vision.model takes pictures")
            raise EndpointFailed(f"{said}; {remedy}", retry_after=error.retry_after) from None

    def _ask(self, jpeg: bytes) -> str:
        settings, address = self._settings, f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        content = [{"type": "text", "text": PROMPT}, {"type": "image_url", "image_url": {"url": address}}]
        request = {"model": settings.model, "messages": [{"role": "user", "content": content}], **self._options}
        try:
            return chat_completion(settings.url, settings.key, request, settings.timeout_seconds)
        except BadStatus as error:
            if self._options is NEWER_OPTIONS or error.status != 400 or b"max_completion_tokens" not in error.body:
                raise
        self._options = NEWER_OPTIONS
        return self._ask(jpeg)
