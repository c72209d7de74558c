"""The body. Its parts are listed in `parts.py`, and each has a Pi driver and a simulated one."""

from body.body import Body, BodyState
from body.camera.picture import Photo
from body.climate.part import ClimateReading
from body.errors import BadCommand, BodyError, PartUnavailable
from body.part_settings import CameraSettings, ClimateSettings, RingSettings, TailSettings, TouchSettings, VoiceSettings
from body.ring.moods import Mood
from body.ring.part import Layer
from body.ring.patterns import PATTERNS
from body.settings import BodySettings
from body.tail.gestures import Gesture
from body.tail.part import Wag
from body.touch.recognizer import HoldStage, Touch
from body.voice.part import Utterance
from workers.clock import MonotonicClock as Clock

# The names that 0.1.0 exported.
Capture = Photo
Reading = ClimateReading

__all__ = [
    "PATTERNS",
    "BadCommand",
    "Body",
    "BodyError",
    "BodySettings",
    "BodyState",
    "CameraSettings",
    "Capture",
    "ClimateReading",
    "ClimateSettings",
    "Clock",
    "Gesture",
    "HoldStage",
    "Layer",
    "Mood",
    "PartUnavailable",
    "Photo",
    "Reading",
    "RingSettings",
    "TailSettings",
    "Touch",
    "TouchSettings",
    "Utterance",
    "VoiceSettings",
    "Wag",
]
