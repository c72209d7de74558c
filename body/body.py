"""The parts as one body. Every method may be called from any thread."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from body import machine
from body.camera.part import Camera
from body.camera.picture import Photo
from body.climate.part import Climate, ClimateReading
from body.device import RETRY_SECONDS
from body.errors import BadCommand, DriverError, PartUnavailable, check_seconds, choose
from body.health import Health
from body.microphone.part import ECHO_SECONDS, Level, Microphone, Recording
from body.microphone.part import PRIVATE as MICROPHONE_CLOSED
from body.part import Part, PartContext
from body.parts import PARTS
from body.ring.colors import parse_color, to_hex
from body.ring.moods import CUSTOM, MOODS, Mood
from body.ring.part import Layer, Ring
from body.ring.patterns import PATTERNS
from body.settings import BodySettings
from body.simulation import Simulation
from body.tail.gestures import GESTURES, MAX_WAG_SECONDS
from body.tail.part import Pose, Tail, Wag
from body.touch.part import TouchSensor
from body.touch.recognizer import HoldStage, Touch
from body.voice.part import Utterance, Voice
from workers.clock import AdaptedClock, Clock
from workers.loop import Loop

CLOSE_SECONDS = 5.0
MAX_GLOW_SECONDS = 3600.0
# A newly set mood hides the activity light for this long.
NEW_MOOD_SECONDS = 600.0
WATCHING_MARK, RECORDING_MARK, PRIVACY_MARK = "#00c8ff", "#00ff50", "#ff3c00"
PRIVATE = "Privacy is on, so the camera is off. Only the owner can lift it."
NO_BODY = "This daemon has no body; run `engram serve` on the Pi, or with --body sim for a simulated one."


@dataclass(frozen=True)
class BodyState:
    simulated: bool
    mood: str
    tail_angle: float
    ring: list[str]
    last_spoken: str | None
    speaking: bool
    private: bool
    watching: bool
    quiet: bool
    parts: dict[str, str]


class Body:
    """Actions raise BadCommand for a wrong request, and PartUnavailable for a part that is absent, off or broken."""

    def __init__(self, settings: BodySettings, *, clock: Clock | None = None) -> None:
        self.settings: BodySettings = settings
        self.present = settings.mode != "none"
        self.simulated = settings.mode == "sim" or (settings.mode == "auto" and not machine.is_raspberry_pi())
        self.moods = MOODS | settings.moods
        self.gestures = GESTURES | settings.gestures

        self._clock = clock if isinstance(clock, Clock) else AdaptedClock(clock) if clock else Clock()
        simulated = self.simulated
        self._health = {
            name: Health(name, row.title, enabled=getattr(settings, name).is_on(simulated=simulated), tried=simulated)
            for name, row in PARTS.items()
        }
        self._listed = [name for name in PARTS if getattr(settings, name).is_listed(simulated=simulated)]
        self.has_microphone = self.present and self._health["microphone"].enabled
        self._simulated_drivers: dict[str, Any] = {}
        self.parts: dict[str, Any] = {name: self._build(name) for name in PARTS}
        self._camera: Camera = self.parts["camera"]
        self._tail: Tail = self.parts["tail"]
        self._ring: Ring = self.parts["ring"]
        self._touch: TouchSensor = self.parts["touch"]
        self._climate: Climate = self.parts["climate"]
        self._voice: Voice = self.parts["voice"]
        self._microphone: Microphone = self.parts["microphone"]
        self.sim = Simulation(self._simulated_drivers, self._climate, self._health) if self.simulated else None

        self.mood_light: tuple[str, Mood] = ("off", MOODS["off"])  # The mood that was last set, by name.
        self._private = self._watching = self._quiet = self._recording = False
        self._lock = threading.RLock()
        self._running: list[Loop] = []
        self._device_lock: socket.socket | None = None
        self._refusal: str | None = "The body has not been started." if self.present else NO_BODY
        self._locked_out: str | None = None
        self._closed = False

    def on_contact(self, listener: Callable[[], object]) -> None:
        """Called at the first edge of a touch, at most five times a second. It must not block."""
        self._touch.contact_listeners.append(listener)

    def on_hold(self, listener: Callable[[HoldStage], object]) -> None:
        """Called when a held touch starts counting, becomes a long hold, and ends. It must not block."""
        self._touch.hold_listeners.append(listener)

    def on_touch(self, listener: Callable[[Touch], object]) -> None:
        """Called with each gesture once it is over. It may block."""
        self._touch.gestures.listeners.append(listener)

    def on_reading(self, listener: Callable[[ClimateReading], object]) -> None:
        """Called with each good climate reading. It may block."""
        self._climate.readings.listeners.append(listener)

    def start(self) -> None:
        """Returns at once. The parts come up on their own threads, and what fails shows in `state`."""
        with self._lock:
            if not self.present or self._closed or self._running:
                return
            if self.simulated:
                self._start_parts()
            elif self._claim_devices() is not None:
                self._run(Loop("body-claim", self._claim_devices, clock=self._clock))

    def close(self) -> None:
        """Leaves the ring dark, the tail relaxed and the voice silent, within a few seconds."""
        with self._lock:
            if self._closed or not self.present:
                return
            self._closed, self._refusal = True, "The body has been shut down."
        deadline = time.monotonic() + CLOSE_SECONDS
        for loop in self._running:
            loop.stop()
        closers = [threading.Thread(target=part.close, daemon=True) for part in self.parts.values()]
        for closer in closers:
            closer.start()
        for thread in (*self._running, *closers):
            if thread is not threading.current_thread():
                thread.join(max(0.0, deadline - time.monotonic()))
        if self._device_lock:
            self._device_lock.close()

    def capture(self, *, glance: bool = False) -> Photo:
        """Takes a picture, under a deadline. `glance` marks a periodic frame, for which the ring does not flash."""
        self._require_body()
        capture = None if self._private else self._camera.capture(flash=not (glance and self._watching))
        if capture is None or self._private:  # Privacy may have come on meanwhile.
            raise PartUnavailable(PRIVATE)
        return capture

    def require_microphone(self) -> None:
        """Raises if the microphone may not be opened."""
        self._require_body()
        self._health["microphone"].require_enabled()
        if self._private:
            raise PartUnavailable(MICROPHONE_CLOSED)

    def record(self) -> contextlib.AbstractContextManager[Recording]:
        """Opens the microphone for the block. The ring shows it from the first sample."""
        self.require_microphone()
        return self._microphone.record()

    def sound_level(self, seconds: float) -> Level:
        self.require_microphone()
        return self._microphone.level(seconds)

    def show_recording(self, recording: bool) -> None:
        self._recording = recording
        self._update_marks()

    def set_private(self, private: bool) -> None:
        self._private = private
        self._microphone.set_private(private)
        self._update_marks()

    def set_watching(self, watching: bool) -> None:
        self._watching = watching
        self._update_marks()

    def set_quiet(self, quiet: bool) -> None:
        """While quiet, the tail is still, the voice only replies, and the ring shows only what concerns privacy."""
        if quiet != self._quiet:
            self._quiet = quiet
            self._ring.set_quiet(quiet)

    def show(self, layer: Layer, light: Mood | None, seconds: float | None = None) -> None:
        """Sets or clears one of the ring's layers. It never fails: a broken ring shows it once it recovers."""
        self._ring.show(layer, light, seconds)

    def wag(self, style: str = "happy", seconds: float | None = None) -> Wag:
        """Queues a gesture, by default for its own length."""
        self._require_body()
        style, gesture = choose("wag style", style, self.gestures)
        seconds = gesture.seconds if seconds is None else seconds
        check_seconds(seconds, MAX_WAG_SECONDS)
        self._require_not_quiet("the tail stays still")
        self._tail.play(gesture, seconds)
        return Wag(style, seconds)

    def pose_tail(self, angle: float | None = None) -> Pose:
        """For calibration: turns the tail to any angle, also beyond its limits; by default to rest."""
        self._require_body()
        tail = self.settings.tail
        angle = tail.rest_angle if angle is None else angle
        if not -90 <= angle <= 90:
            raise BadCommand(f"angle must lie between -90 and 90 degrees, not {angle:g}.")
        return Pose(angle, self._tail.pose(angle), tail.min_angle, tail.rest_angle, tail.max_angle, self.simulated)

    def set_mood(self, name: str) -> Mood:
        """Lights the ring and plays the mood's gesture. It fails only if neither can be done."""
        self._require_body()
        name, mood = choose("mood", name, self.moods)
        wagged = False
        if mood.gesture:
            with contextlib.suppress(PartUnavailable, BadCommand):
                wagged = bool(self.wag(mood.gesture))
        if not wagged:
            self._health["ring"].require_working()
        self._show_mood(name, mood)
        return mood

    def set_light(self, color: str, pattern: str = "solid") -> Mood:
        """Shows a CSS colour or #rrggbb in place of the mood, which then reads "custom"."""
        self._require_body()
        light = Mood(color=to_hex(parse_color(color)), pattern=choose("pattern", pattern, PATTERNS)[0])
        self._health["ring"].require_working()
        self._show_mood(CUSTOM, light)
        return light

    def glow(self, mood_name: str, seconds: float) -> None:
        """Shows a mood's light for a while, without its gesture. Then the mood that was set returns."""
        self._require_body()
        _, mood = choose("mood", mood_name, self.moods)
        check_seconds(seconds, MAX_GLOW_SECONDS)
        self._health["ring"].require_working()
        self._ring.show(Layer.GLOW, mood, seconds)

    def speak(self, text: str, *, interrupt: bool = False, reply: bool = False) -> Utterance:
        """Queues the text. `interrupt` first drops whatever is being said or waiting.

        A `reply` to someone goes ahead of what is waiting, and is said in quiet hours too, softly.
        """
        self._require_body()
        if not reply:
            self._require_not_quiet("the voice stays silent")
        return self._voice.say(text, interrupt=interrupt, reply=reply, softly=self._quiet)

    def expecting_to_reply(self) -> contextlib.AbstractContextManager[None]:
        """Within the block the voice is made ready, and begins nothing but a reply."""
        return self._voice.expecting_to_reply()

    def hush_reply(self) -> None:
        """Falls silent if a reply is being said. Other speech goes on."""
        self._voice.hush_reply()

    @property
    def is_audible(self) -> bool:
        """Whether the voice may be making a sound."""
        return self._voice.is_audible

    def wait_for_silence(self, seconds: float) -> bool:
        """Waits until all that is queued has been said and its echo has faded. False if that takes longer."""
        return self._voice.wait_until_silent(seconds, 0 if self.simulated else ECHO_SECONDS)

    def withdraw_speech(self, text: str) -> None:
        """Drops the text from the queue and from `last_spoken`, and falls silent if it is being said."""
        self._voice.withdraw(text)

    def hush(self) -> None:
        self._require_body()
        self._voice.hush()

    def climate(self) -> ClimateReading | None:
        """The current reading, or None if there is no fresh and plausible one."""
        return self._climate.current()

    def state(self) -> BodyState:
        absence = self._locked_out if self.present else "this daemon has no body"
        return BodyState(
            simulated=self.simulated,
            mood=self.mood_light[0],
            tail_angle=round(self._tail.angle, 2),
            ring=[to_hex(color) for color in self._ring.frame()] if self.present else [],
            last_spoken=self._voice.last_spoken,
            speaking=self._voice.speaking,
            private=self._private,
            watching=self._watching and not self._private,
            quiet=self._quiet,
            parts={part: absence or self._health[part].status for part in self._listed},
        )

    def problems(self) -> list[str]:
        """A sentence for each broken part. Parts that are switched off are not among them."""
        if self._locked_out and self._refusal:
            return [self._refusal]
        return [problem for health in self._health.values() if (problem := health.problem)]

    def _build(self, name: str) -> Part[Any]:
        row = PARTS[name]
        context = PartContext(getattr(self.settings, name), self._health[name], self._clock, self)
        if not self.simulated:
            return row.build(context, partial(row.pi_driver, context.settings, self._clock))
        driver = self._simulated_drivers[name] = row.simulated_driver(context)
        return row.build(context, lambda: driver)

    def _require_body(self) -> None:
        if refusal := self._refusal:
            raise PartUnavailable(refusal)

    def _show_mood(self, name: str, mood: Mood) -> None:
        with self._lock:
            self.mood_light = (name, mood)
            self._ring.show(Layer.MOOD, mood)
            self.show(Layer.NEW_MOOD, None if name == "off" else mood, NEW_MOOD_SECONDS)

    def _update_marks(self) -> None:
        with self._lock:
            if self._private:
                self._ring.mark(*[PRIVACY_MARK] * 4)
            else:
                self._ring.mark(WATCHING_MARK if self._watching else None, RECORDING_MARK if self._recording else None)

    def _require_not_quiet(self, consequence: str) -> None:
        if self._quiet:
            raise PartUnavailable(f"It is quiet hours, so {consequence}.")

    def _claim_devices(self) -> float | None:
        """Starts the parts if the machine's devices are free. Otherwise returns the seconds until the next try."""
        with self._lock:
            if self._closed or self._device_lock:
                return None
            try:
                self._device_lock = machine.lock_devices()
            except DriverError as error:
                self._locked_out, self._refusal = str(error), f"The body is out of reach: {error}."
                return RETRY_SECONDS
            self._start_parts()
            return None

    def _start_parts(self) -> None:
        self._locked_out = self._refusal = None
        for name, part in self.parts.items():
            if self._health[name].enabled:
                part.before_start()
                self._run(*part.loops)
                if driver_loop := getattr(self._simulated_drivers.get(name), "loop", None):
                    self._run(driver_loop)

    def _run(self, *loops: Loop) -> None:
        for loop in loops:
            self._running.append(loop)
            loop.start()
