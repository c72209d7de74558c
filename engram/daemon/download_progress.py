"""Shows how far the models have been fetched: as bars in a terminal, and as a few lines in a log."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Fractions = Callable[[], dict[str, float]]
POLL_SECONDS = 0.5
log = logging.getLogger(__name__)


@contextmanager
def showing_downloads(fractions: Fractions) -> Iterator[None]:
    """`fractions` gives the part done of each download under way, by title."""
    ended = threading.Event()
    show = _show_bars if sys.stderr.isatty() else _log_tenths

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            if fractions():
                show(fractions, ended)

    thread = threading.Thread(target=watch, name="downloads", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _show_bars(fractions: Fractions, ended: threading.Event) -> None:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("Fetching", total=1)
        while (current := fractions()) and not ended.wait(POLL_SECONDS):
            title, fraction = next(iter(current.items()))
            progress.update(bar, description=f"Fetching the {title}", completed=fraction)


def _log_tenths(fractions: Fractions, ended: threading.Event) -> None:
    logged: dict[str, int] = {}
    while not ended.wait(POLL_SECONDS) and (current := fractions()):
        for title, fraction in current.items():
            if logged.get(title) != (tenths := int(fraction * 10)):
                logged[title] = tenths
                log.info("Fetching the %s: %d%%", title, tenths * 10)
