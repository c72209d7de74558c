"""Turns a pad's edges into gestures. It has no thread and no clock: times are handed in."""

from dataclasses import dataclass
from typing import Literal

HOLD_SECONDS = 1.0
LONG_HOLD_SECONDS = 5.0
MAX_HOLD_SECONDS = 10.0
STUCK_SECONDS = 10.5
STROKE_GAP_SECONDS = 0.6
MAX_PETTING_SECONDS = 20.0
RUBBING_BOUNCES = 12

GestureName = Literal["tap", "double_tap", "petting", "hold", "long_hold"]
HoldStage = Literal["none", "counting", "long"]
_STAGES: tuple[tuple[HoldStage, float], ...] = (
    ("none", HOLD_SECONDS),
    ("counting", LONG_HOLD_SECONDS),
    ("long", MAX_HOLD_SECONDS),
)


@dataclass(frozen=True)
class Touch:
    gesture: GestureName
    seconds: float
    strokes: int
    simulated: bool


@dataclass
class _Contact:
    began: float
    counts: bool = True
    lifted: float | None = None  # unconfirmed, since it may be a bounce
    bounces: int = 0


class Recognizer:
    """A press counts at once; a release counts when it has lasted `debounce_seconds`. Results collect in `gestures`."""

    def __init__(self, debounce_seconds: float, *, simulated: bool) -> None:
        self.gestures: list[Touch] = []
        self.stuck = False
        self._debounce_seconds = debounce_seconds
        self._simulated = simulated
        self._contact: _Contact | None = None
        self._strokes: list[tuple[float, float]] = []

    def found_pressed(self, at: float) -> None:
        """The pad was already down at start-up, so this contact has no known length and is no gesture."""
        self._contact = _Contact(at, counts=False)

    def edge(self, pressed: bool, at: float) -> bool:
        """Takes one edge, and returns whether it begins a contact."""
        self.advance(at)
        contact = self._contact
        if contact is None:
            self._contact = _Contact(at) if pressed else None
            return pressed
        if pressed and contact.lifted is not None:
            contact.lifted = None
            contact.bounces += 1
        elif not pressed and contact.lifted is None:
            contact.lifted = at
        return False

    def due(self) -> float | None:
        """The time at which `advance` next has work, unless an edge comes first."""
        if self._contact is None:
            return self._strokes[-1][1] + STROKE_GAP_SECONDS if self._strokes else None
        if self._contact.lifted is not None:
            return self._contact.lifted + self._debounce_seconds
        return None if self.stuck else self._contact.began + STUCK_SECONDS

    def hold_stage(self, now: float) -> tuple[HoldStage, float | None]:
        """The current contact's progress towards a long hold, and when that next changes."""
        contact = self._contact
        if contact and contact.counts and contact.bounces < RUBBING_BOUNCES:
            for stage, ends_after in _STAGES:
                if now < contact.began + ends_after:
                    return stage, contact.began + ends_after
        return "none", None

    def advance(self, now: float) -> None:
        while (due := self.due()) is not None and due <= now:
            if self._contact is None:
                self._emit_strokes()
            elif self._contact.lifted is None:
                self._emit_strokes()
                self.stuck = True
            else:
                self._end(self._contact, self._contact.lifted)

    def _end(self, contact: _Contact, lifted: float) -> None:
        self._contact, self.stuck = None, False
        seconds = round(lifted - contact.began, 3)
        if contact.counts and seconds < HOLD_SECONDS:
            self._strokes.append((contact.began, lifted))
            if lifted - self._strokes[0][0] >= MAX_PETTING_SECONDS:
                self._emit_strokes()
            return
        self._emit_strokes()
        if not contact.counts or seconds > MAX_HOLD_SECONDS:
            return
        if contact.bounces >= RUBBING_BOUNCES:
            # A hold can switch privacy or wake Claude, so a flickering contact must never count as one.
            self._emit("petting", seconds, contact.bounces + 1)
        else:
            self._emit("hold" if seconds < LONG_HOLD_SECONDS else "long_hold", seconds, 1)

    def _emit_strokes(self) -> None:
        strokes, self._strokes = self._strokes, []
        if count := len(strokes):
            gesture: GestureName = "tap" if count == 1 else "double_tap" if count == 2 else "petting"
            self._emit(gesture, round(strokes[-1][1] - strokes[0][0], 3), count)

    def _emit(self, gesture: GestureName, seconds: float, strokes: int) -> None:
        self.gestures.append(Touch(gesture, seconds, strokes, self._simulated))
