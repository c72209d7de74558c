"""What a file is, and what it shows, says or contains.

Everything exported here is light enough for the daemon. `memory.readers.read:read` is for the heavy worker alone.
"""

from memory.models.catalogue import SPEECH_MODEL
from memory.readers.effort import deadline_seconds, needs_speech
from memory.readers.kinds import Kind, identify
from memory.readers.lettering import seems_to_hold_text
from memory.readers.reading import Frame, Reading, Section

__all__ = [
    "SPEECH_MODEL",
    "Frame",
    "Kind",
    "Reading",
    "Section",
    "deadline_seconds",
    "identify",
    "needs_speech",
    "seems_to_hold_text",
]
