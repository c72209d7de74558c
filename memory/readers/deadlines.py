"""How long reading a file may take, estimated in the daemon beforehand."""

from pathlib import Path

from memory.readers import formats, limits
from memory.readers.recordings import mp4_headers

# All for a Pi 4 that is also doing other things.
START_SECONDS = 300.0
SECONDS_PER_OCR_PAGE = 60.0
SECONDS_PER_SECOND_OF_SPEECH = 4.0
SECONDS_PER_MEGABYTE = 10.0
SECONDS_PER_KEY_FRAME = 30.0

MIN_SCANNED_PAGE_BYTES = 10_000
MIN_BYTES_PER_SECOND = {"wav": 4000, "aiff": 4000, "flac": 4000, "mp3": 2000}
MIN_BYTES_PER_SECOND_OTHERWISE = 750


def needs_speech(extension: str) -> bool:
    return extension in formats.AUDIO or extension in formats.VIDEO


def deadline_seconds(path: Path, extension: str) -> float:
    """How long a reader may take before it counts as hung."""
    try:
        size = path.stat().st_size
        if needs_speech(extension):
            speech = min(_max_duration(path, extension, size), limits.SPEECH_SECONDS) * SECONDS_PER_SECOND_OF_SPEECH
            frames = limits.KEY_FRAMES * SECONDS_PER_KEY_FRAME if extension in formats.VIDEO else 0
            return START_SECONDS + speech + frames
    except OSError:
        return START_SECONDS
    scans = min(size // MIN_SCANNED_PAGE_BYTES, limits.OCR_PAGES) if extension in ("pdf", "tiff", "eml") else 0
    return START_SECONDS + scans * SECONDS_PER_OCR_PAGE + size / 1e6 * SECONDS_PER_MEGABYTE


def _max_duration(path: Path, extension: str, size: int) -> float:
    if extension in ("mp4", "mov", "m4a"):
        with path.open("rb") as file:
            if seconds := mp4_headers.seconds(file):
                return seconds
    return size / MIN_BYTES_PER_SECOND.get(extension, MIN_BYTES_PER_SECOND_OTHERWISE)
