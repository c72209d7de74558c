"""A bar on a terminal, and nothing elsewhere."""

import sys

BAR_WIDTH = 30


class Progress:
    def __init__(self, total_bytes: int) -> None:
        self._total, self.done, self._shown = max(total_bytes, 1), 0, -1

    def advance(self, size: int) -> None:
        self.done += size
        percent = min(100, 100 * self.done // self._total)
        if percent != self._shown and sys.stderr.isatty():
            bar = "#" * (BAR_WIDTH * percent // 100)
            print(f"\rImporting [{bar:-<{BAR_WIDTH}}] {percent:3}%", end="", file=sys.stderr, flush=True)
        self._shown = percent

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r" + " " * (BAR_WIDTH + 20) + "\r", end="", file=sys.stderr, flush=True)
