"""The connection to the broker. Only its own threads wait for the network, and nothing queues while it is away."""

import json
import logging
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from body import Body, BodyError, Touch
from creature.home_assistant.discovery import announcement
from creature.home_assistant.ring import RingLight
from creature.privacy import Privacy
from creature.settings import HomeAssistantSettings
from memory import BadInput, StorageFull
from memory.errors import STORAGE_ERRORS
from workers.loop import Loop

REPORT_SECONDS = 1.0
KEEPALIVE_SECONDS = 30
FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 1, 30
GOODBYE_SECONDS = 1.0
MAX_COMMAND_BYTES, MAX_WAITING_SPEECH = 10_000, 16
REFUSALS = (ValueError, BodyError, BadInput, StorageFull)
log = logging.getLogger(__name__)


class HomeAssistantLink:
    def __init__(
        self, body: Body, privacy: Privacy, speak: Callable[[str], object], settings: HomeAssistantSettings
    ) -> None:
        self.problem: str | None = None
        self._body, self._privacy, self._speak, self._settings = body, privacy, speak, settings
        self._ring = RingLight(body)
        self._commands = {"privacy/set": self._set_privacy, "ring/set": self._ring.set, "speech/set": self._queue}
        self._birth_topic = f"{settings.discovery_prefix}/status"
        self._speech: deque[str] = deque()
        # Held while the ring's light is read or set, and while a state is compared and sent.
        self._lock = threading.RLock()
        self._reported: dict[str, str] = {}
        self._closed = self._was_refused = False
        self._reporter = Loop("home-assistant", self._report)
        # Speech waits for the voice, and privacy must not wait behind it.
        self._speaker = Loop("home-assistant-speech", self._say_next, unlogged=STORAGE_ERRORS)
        self._client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id=f"engram-{settings.id}")
        body.on_touch(self._touched)

    def start(self) -> None:
        client, settings = self._client, self._settings
        if settings.tls:
            try:
                client.tls_set(str(settings.ca_file) if settings.ca_file else None)
            except OSError as error:
                self.problem = f"home_assistant.ca_file cannot be used ({error.strerror}). Correct it, and restart."
                return
        if settings.username:
            client.username_pw_set(settings.username, settings.password.get_secret_value() or None)
        client.will_set(settings.topic("status"), "offline", qos=1, retain=True)
        client.reconnect_delay_set(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
        client.suppress_exceptions = True  # Or an error in a callback would end the library's thread for good.
        client.on_connect, client.on_disconnect, client.on_message = self._connected, self._lost, self._received
        # The library calls this while it handles the error, and passes none.
        client.on_connect_fail = lambda *_: self._failed(f"cannot be reached ({_cause(sys.exception())})")
        client.connect_async(settings.host, settings.broker_port, KEEPALIVE_SECONDS)
        client.loop_start()
        self._reporter.start()
        self._speaker.start()

    def close(self) -> None:
        """The library's thread is not joined, since it may be waiting for a name or a connection."""
        self._closed = True
        self._reporter.stop()
        self._speaker.stop()
        if self._client.is_connected():
            # A clean disconnection sends no will.
            with suppress(RuntimeError, ValueError):
                goodbye = self._client.publish(self._settings.topic("status"), "offline", qos=1, retain=True)
                goodbye.wait_for_publish(GOODBYE_SECONDS)
        self._client.disconnect()

    def _connected(self, client: mqtt.Client, _data: object, _flags: object, reason: ReasonCode, _: object) -> None:
        if self._closed:
            client.disconnect()
        elif reason.is_failure:
            self._was_refused = True
            self._failed(f"refuses the login ({str(reason).lower()})")
        else:
            self.problem = None
            client.subscribe([(topic, 0) for topic in (self._birth_topic, *map(self._settings.topic, self._commands))])
            self._announce()

    def _lost(self, *_: object) -> None:
        if not self._was_refused:
            self._failed("hung up, or does not speak MQTT")
        self._was_refused = False

    def _failed(self, cause: str) -> None:
        problem = (
            f"Home Assistant's MQTT broker at {self._settings.host} port {self._settings.broker_port} {cause}. Check "
            "[home_assistant] in the settings. It is tried again by itself."
        )
        if problem != self.problem and not self._closed:
            log.warning("%s", problem)
            self.problem = problem

    def _announce(self) -> None:
        settings = self._settings
        topic = f"{settings.discovery_prefix}/device/engram_{settings.id}/config"
        self._client.publish(topic, json.dumps(announcement(self._body, settings)), retain=True)
        with self._lock:
            self._reported.clear()
            self._report()
        # Last, so that the states of an earlier run are never shown as current.
        self._client.publish(settings.topic("status"), "online", retain=True)

    def _report(self) -> float:
        """Sends the states that have changed."""
        with self._lock:
            reading = self._body.climate()
            climate = {"temperature": reading and reading.temperature_c, "humidity": reading and reading.humidity_pct}
            states = {
                "privacy": "ON" if self._privacy.private_by else "OFF",
                "climate": json.dumps(climate | {"simulated": self._body.simulated}),
                "ring": json.dumps(self._ring.state()),
            }
            for name, state in states.items():
                if state != self._reported.get(name) and self._client.is_connected():
                    self._client.publish(self._settings.topic(name), state, retain=True)
                    self._reported[name] = state
        return REPORT_SECONDS

    def _touched(self, touch: Touch) -> None:
        if self._client.is_connected():
            event = {"event_type": touch.gesture, "seconds": round(touch.seconds, 2), "simulated": touch.simulated}
            self._client.publish(self._settings.topic("touch"), json.dumps(event))

    def _received(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        if message.topic == self._birth_topic:
            if message.payload == b"online":
                self._announce()
            return
        if message.retain:  # An old command, which would be carried out again at every connection.
            return
        name = message.topic.removeprefix(self._settings.topic(""))
        with self._lock:
            try:
                if len(message.payload) > MAX_COMMAND_BYTES:
                    raise BadInput(f"it has over {MAX_COMMAND_BYTES} bytes")
                self._commands[name](bytes(message.payload))
            except REFUSALS as error:
                _log_refusal(name, error)
            # Also if nothing changed, so that a control that was moved in vain goes back.
            self._reported.pop(name.removesuffix("/set"), None)
            self._report()

    def _set_privacy(self, payload: bytes) -> None:
        if payload != b"ON":
            raise BadInput("it may switch privacy on, but not off")
        self._privacy.set_privacy(True, "command")

    def _queue(self, payload: bytes) -> None:
        if len(self._speech) >= MAX_WAITING_SPEECH:
            raise BadInput(f"{MAX_WAITING_SPEECH} things are already waiting to be said")
        self._speech.append(payload.decode())
        self._speaker.wake()

    def _say_next(self) -> float | None:
        if not self._speech:
            return None
        try:
            self._speak(self._speech.popleft())
        except REFUSALS as error:
            _log_refusal("speech/set", error)
        return 0


def _log_refusal(name: str, error: Exception) -> None:
    is_ours = isinstance(error, BodyError | BadInput | StorageFull)  # Other errors quote the payload.
    log.warning("Home Assistant's %s was refused: %s", name, error if is_ours else "it is not of the expected form")


def _cause(error: BaseException | None) -> str:
    return str(getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error).lower()
