"""How long reading a file may take, estimated in the daemon beforehand."""

from pathlib import Path

from memory.readers import limits
from memory.readers.formats import format_of
from memory.readers.recordings import mp4_headers

# All for a Pi 4 that is also doing other things.
START_SECONDS = 300.0
SECONDS_PER_OCR_PAGE = 60.0
SECONDS_PER_SECOND_OF_SPEECH = 4.0
SECONDS_PER_MEGABYTE = 10.0
SECONDS_PER_KEY_FRAME = 30.0

MIN_SCANNED_PAGE_BYTES = 10_000


def needs_speech(extension: str) -> bool:
    return format_of(extension).type in ("audio", "video")


def deadline_seconds(path: Path, extension: str) -> float:
    """How long a reader may take before it counts as hung."""
    try:
        size = path.stat().st_size
        if needs_speech(extension):
            speech = min(_max_duration(path, extension, size), limits.SPEECH_SECONDS) * SECONDS_PER_SECOND_OF_SPEECH
            frames = limits.KEY_FRAMES * SECONDS_PER_KEY_FRAME if format_of(extension).type == "video" else 0
            return START_SECONDS + speech + frames
    except OSError:
        return START_SECONDS
    scans = min(size // MIN_SCANNED_PAGE_BYTES, limits.OCR_PAGES) if format_of(extension).has_scans else 0
    return START_SECONDS + scans * SECONDS_PER_OCR_PAGE + size / 1e6 * SECONDS_PER_MEGABYTE


def _max_duration(path: Path, extension: str, size: int) -> float:
    if format_of(extension).decoder == "mov":
        with path.open("rb") as file:
            if seconds := mp4_headers.seconds(file):
                return seconds
    return size / format_of(extension).min_bytes_per_second
