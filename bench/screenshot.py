"""Makes the README's picture of the viewer, from the simulated camera's drawing and a few notes.

python -m bench.screenshot [FOLDER]     With a folder, also puts every view there, at desktop and phone width.
"""

import io
import sys
from pathlib import Path

from PIL import Image

from bench.common import fresh_daemon
from tests.support.browser import DESKTOP, PHONE, chromium

PICTURE = Path(__file__).parents[1] / "docs" / "viewer.webp"
NOTES = [
    {"description": "The spare key is under the blue pot", "tags": ["home"], "pinned": True, "timestamp": "3 days ago"},
    {"description": "The tail buzzes at rest when the servo is held", "project": "tail", "timestamp": "25 hours ago"},
    {
        "type": "observation",
        "description": "Let the servo go after each gesture. The buzz is gone, and it draws no current at rest.",
        "project": "tail",
        "timestamp": "24 hours ago",
    },
    {"description": "The plant on the desk wants water on Sundays", "tags": ["plants"], "timestamp": "2 minutes ago"},
]


def furnish(daemon):
    ids = daemon.post("/api/memories", NOTES)["ids"]
    daemon.post("/api/links", {"from_id": ids[1], "relation": "led_to", "to_id": ids[2]})
    daemon.post("/sim/touch")
    daemon.post("/api/look", {"note": "The desk in the morning: a laptop, a red mug and the plant"})
    daemon.settle()
    return ids


def every_view(page, daemon, ids, folder):
    views = ["stream", "search?q=a+mug", f"memory?id={ids[1]}", "projects?name=tail", "climate", "reminders", "status"]
    for name, size, scheme in (("desktop", DESKTOP, "light"), ("phone", PHONE, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for view in views:
            page.goto(f"{daemon.url}/#/{view}")
            page.wait_for_timeout(1200)
            page.screenshot(path=Path(folder) / f"{name}-{view.partition('?')[0]}.png", full_page=True)


def main(folder=None):
    with fresh_daemon("--body", "sim") as daemon, chromium() as browser:
        ids = furnish(daemon)
        page = browser.new_page(viewport={"width": 1180, "height": 900})
        page.goto(f"{daemon.url}/#token={daemon.token}")
        page.get_by_role("button", name="excited").click()
        daemon.post("/api/speak", {"text": "There you are! I kept everything."})
        page.locator(".card .icon.speech").wait_for()
        page.wait_for_timeout(2500)
        Image.open(io.BytesIO(page.screenshot())).save(PICTURE, quality=88, method=6)
        if folder:
            every_view(page, daemon, ids, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
