"""Fitting a briefing's sections into a number of characters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

GAP = "\n[… `working_memory` has the rest …]\n"
# For a heading's marks and a count.
OVERHEAD = 12


class Line(NamedTuple):
    text: str
    seq: int | None = None  # the record that it shows in full, if any


@dataclass
class BriefingSection:
    """It is sure of `share` characters, and takes up to `limit` where other sections leave room."""

    title: str
    share: int
    limit: int
    lines: Sequence[Line]
    more: str = ""  # says how many were left out
    left_out: int = 0
    kept: list[Line] = field(default_factory=list)

    def fill(self, room: int) -> int:
        """Keeps the lines that fit, and returns the room taken."""
        self.kept, used = [], len(self.title) + len(self.more) + OVERHEAD
        for line in self.lines:
            if used + len(line.text) + 1 > min(room, self.limit):
                break
            self.kept.append(line)
            used += len(line.text) + 1
        return used if self.text() else 0

    def text(self) -> str:
        left = len(self.lines) - len(self.kept) + self.left_out
        lines = [*(line.text for line in self.kept), *([self.more.format(left)] if left and self.more else [])]
        return "\n".join([f"\n## {self.title}", *lines]) if lines else ""


class WorkingMemorySection(BriefingSection):
    """Of a long one, the start and the end: the plan tends to stand first, and the latest news last."""

    def __init__(self, title: str, text: str, share: int) -> None:
        super().__init__(title, share, share * 3, [])
        self._whole = text

    def fill(self, room: int) -> int:
        text, limit = self._whole, min(room, self.limit) - len(self.title) - OVERHEAD - 1
        if len(text) > limit:
            third = max(1, (limit - len(GAP)) // 3)
            text = text[:third] + GAP + text[-2 * third :]
        self.lines = [Line(text)] if text else []
        return super().fill(room)


def fit(sections: Sequence[BriefingSection], room: int) -> tuple[list[str], list[int]]:
    """The texts of those that are not empty, and the records that they show."""
    taken = []
    for section in sections:
        taken.append(section.fill(min(section.share, room)))
        room -= taken[-1]
    for section, used in zip(sections, taken, strict=True):
        room -= section.fill(used + room) - used
    texts = [text for section in sections if (text := section.text())]
    return texts, [line.seq for section in sections for line in section.kept if line.seq]
