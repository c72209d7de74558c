"""What a reader finds, and the builder that collects it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from PIL import Image

from memory.readers import limits

CAPTION = "caption"
TITLE_CHARACTERS = 300
MAX_PROBLEMS_LISTED = 5
UNPRINTABLE = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff\u00ad]")


@dataclass(frozen=True)
class Section:
    """Text from one place, such as "page 3". In a recording, `seconds` is where it starts."""

    text: str
    where: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Frame:
    """An upright RGB JPEG."""

    path: Path
    seconds: float | None = None


@dataclass
class ReadResult:
    """`problem` says what was left unread, if anything was."""

    sections: list[Section] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    thumbnail: Path | None = None
    title: str | None = None
    taken_at: datetime | None = None
    problem: str | None = None
    encoding: str | None = None
    prose: str = ""  # what to describe it by, if its text is kept with markup


class TextLimitReached(Exception):
    """Stops a reader when the limit on text is reached."""


@dataclass
class ResultBuilder:
    """Collects a ReadResult, and carries the reader's options."""

    out: Path
    speech_model: Path | None
    ocr: bool
    encodings: Sequence[str]
    depth: int = 0

    def __post_init__(self) -> None:
        self.characters_left = limits.CHARACTERS
        self.result = ReadResult()
        self.caption = ""  # a picture's own, which becomes the last section
        self._problems: list[str] = []

    def add_text(self, text: str, where: str | None = None, seconds: float | None = None) -> None:
        """Raises `TextLimitReached` once it has had to cut, so a reader adds its frames and title first."""
        text = _printable(text)
        if kept := text[: self.characters_left]:
            self.result.sections.append(Section(kept, where and _printable(where)[:TITLE_CHARACTERS], seconds))
            self.characters_left -= len(kept)
        if len(kept) < len(text):
            self._problems.insert(0, f"only the first {limits.CHARACTERS:,} characters were read")
            raise TextLimitReached

    def add_frame(self, image: Image.Image, seconds: float | None = None) -> None:
        path = self._save(image, f"frame-{len(self.result.frames)}.jpg", limits.FRAME_SIDE)
        self.result.frames.append(Frame(path, seconds))
        if not self.result.thumbnail:
            self.set_thumbnail(image)

    def set_thumbnail(self, image: Image.Image) -> None:
        self.result.thumbnail = self._save(image, "thumbnail.jpg", limits.THUMBNAIL_SIDE)

    def set_title(self, title: str | None) -> None:
        self.result.title = " ".join(_printable(title or "").split())[:TITLE_CHARACTERS] or None

    def report(self, problem: str) -> None:
        if (problem := _printable(problem)) not in self._problems:
            self._problems.append(problem)

    def finish(self) -> ReadResult:
        if caption := _printable(self.caption):
            self.result.sections.append(Section(caption, CAPTION))
        named, others = self._problems[:MAX_PROBLEMS_LISTED], len(self._problems) - MAX_PROBLEMS_LISTED
        self.result.problem = "; ".join([*named, f"and {others} more"] if others > 0 else named) or None
        return self.result

    def _save(self, image: Image.Image, name: str, side: int) -> Path:
        small = image.convert("RGB")
        small.thumbnail((side, side))
        small.info.clear()
        self.out.mkdir(parents=True, exist_ok=True)
        small.save(self.out / name, "JPEG", quality=85)
        return self.out / name


def clock_time(seconds: float) -> str:
    """As a player shows it: 0:42, 1:02:03."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def _printable(text: str) -> str:
    return UNPRINTABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n").strip()
