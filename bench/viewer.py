"""The viewer on a memory of 100,000: its first view, and what a tab costs the daemon.

python -m bench.viewer FOLDER     The data folder is FOLDER/home, which bench.large fills if it is not there.
"""

import sys
import time
from pathlib import Path

from bench import large
from bench.common import cpu_seconds, fresh_daemon, report, spread, wait_for_the_queue
from tests.support.browser import DESKTOP, chromium, set_hidden

LOADS, WATCHED_SECONDS = 7, 15
NOTE_THE_FIRST_VIEW = """new MutationObserver((_, observer) => {
    if (!document.querySelector(".card")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => (window.drawn = performance.now())));
}).observe(document, { childList: true, subtree: true })"""
BYTES = """performance.getEntries()
    .filter(entry => entry.transferSize && !entry.name.endsWith("/thumbnail"))
    .reduce((sum, entry) => sum + entry.transferSize, 0)"""


def first_view(browser, link):
    """From the start of navigation to the frame that shows the stream, with an empty cache."""
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.add_init_script(NOTE_THE_FIRST_VIEW)
        page.goto(link)
        page.locator(".card").first.wait_for()
        page.wait_for_timeout(1000)
        return page.evaluate("drawn") / 1000, page.evaluate(BYTES)


def load(daemon):
    time.sleep(2)
    before = cpu_seconds(daemon)
    time.sleep(WATCHED_SECONDS)
    return f"{(cpu_seconds(daemon) - before) / WATCHED_SECONDS:.1%} of a core"


def main(folder):
    if not (home := Path(folder).absolute() / "home").exists():
        large.grow(home, 1)
    with fresh_daemon("--body", "sim", folder=folder) as daemon, chromium() as browser:
        wait_for_the_queue(daemon)
        link = f"{daemon.url}/#token={daemon.token}"
        report("Memories", f"{sum(daemon.get('/api/status')['counts'].values()):,}")
        report("Daemon's CPU, no tab", load(daemon))
        seconds, sizes = zip(*(first_view(browser, link) for _ in range(LOADS)), strict=True)
        report("First view, by the wall clock", spread(seconds))
        report("First view, thumbnails aside", f"{max(sizes) / 1000:.0f} KB")
        page = browser.new_page(viewport=DESKTOP)
        page.goto(link)
        page.locator(".card").first.wait_for()
        report("Daemon's CPU, a tab in view", load(daemon))
        set_hidden(page, True)
        report("Daemon's CPU, a hidden tab", load(daemon))


if __name__ == "__main__":
    main(*sys.argv[1:])
