"""What a file is, and what it shows, says or contains.

Everything exported here is light enough for the daemon. `memory.readers.read:read` is for the heavy worker alone,
and the daemon identifies uploads through `header_worker`.
"""

from memory.models.catalogue import SPEECH_MODEL
from memory.readers.deadlines import deadline_seconds, needs_speech
from memory.readers.file_info import FileInfo, identify
from memory.readers.images.has_text import seems_to_hold_text
from memory.readers.result import Frame, ReadResult, Section

# The names that 0.1.0 exported.
Kind = FileInfo
Reading = ReadResult

__all__ = [
    "SPEECH_MODEL",
    "FileInfo",
    "Frame",
    "Kind",
    "ReadResult",
    "Reading",
    "Section",
    "deadline_seconds",
    "identify",
    "needs_speech",
    "seems_to_hold_text",
]
