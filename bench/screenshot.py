"""Makes the README's picture of the viewer, from the simulated camera's drawing and a few invented memories.

python -m bench.screenshot [FOLDER]     With a folder, also puts every view there, at desktop and phone size.
"""

import io
import sys
from pathlib import Path

from PIL import Image, ImageOps

from bench.common import fresh_daemon
from tests.support.browser import DESKTOP, PHONE, chromium
from tests.support.conversations import tool, turn
from tests.support.viewer import fire, open_tab, pdf_of, press, store, upload, visit

PICTURE = Path(__file__).parents[1] / "docs" / "viewer.webp"
GAP, BORDER, INK = 24, 2, "#cbbfae"
TAIL = {"session": "tail", "project": {"key": "tail", "name": "tail"}}
COMMIT = tool("Bash", 'git commit -m "Let the servo go at rest"', "[main 3fa91c2] Let the servo go at rest")
TURNS = [
    ("The tail buzzes at rest. Why?", "The servo is still being held. `relax()` after each gesture would stop that."),
    ("Do that, and commit it", COMMIT, "Done. The buzz is gone, and it draws no current at rest."),
]
NOTES = [
    {"description": "Sand the tail's hinge", "kind": "task", "project": "tail", "timestamp": "4 days ago"},
    {"description": "Never hold the servo at rest", "kind": "rule", "project": "tail", "timestamp": "4 days ago"},
    {"description": "The spare key is under the blue pot", "tags": ["home"], "timestamp": "25 hours ago"},
    {"description": "The spare key is now with the neighbours", "tags": ["home"], "timestamp": "2 minutes ago"},
]


def furnish(daemon):
    """Returns each view's address by a name."""
    daemon.post("/api/conversations/events", {"events": [event for said in TURNS for event in turn(*said, **TAIL)]})
    ids = store(daemon, *NOTES)
    pdf = upload(daemon, pdf_of("Wiring", "The servo takes 5 V"), filename="wiring.pdf", timestamp="5 days ago")
    look = daemon.post("/api/look", {"note": "The desk in the morning: a laptop, a red mug and the plant"})["id"]
    daemon.post("/api/things", {"name": "my mug", "id": look})
    daemon.settle()
    return {name: name for name in ("stream", "things", "talk", "reminders", "climate", "status")} | {
        "search": "search?q=where+is+the+spare+key",
        "note": f"memory?id={ids[2]}",
        "picture": f"memory?id={look}",
        "pdf": f"memory?id={pdf}&page=2",
        "project": "projects?name=tail",
        "conversation": "conversation?session=tail",
    }


def photograph(page, view):
    visit(page, view)
    page.get_by_role("heading", level=1).wait_for()
    page.wait_for_timeout(2000)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def side_by_side(*pictures):
    framed = [ImageOps.expand(picture, BORDER, INK) for picture in pictures]
    sheet = Image.new("RGBA", (sum(one.width + GAP for one in framed) - GAP, max(one.height for one in framed)))
    left = 0
    for one in framed:
        sheet.paste(one, (left, (sheet.height - one.height) // 2))
        left += one.width + GAP
    return sheet


def main(folder=None):
    with fresh_daemon("--body", "sim", ENGRAM_DETECTION__DETR="true") as daemon, chromium() as browser:
        views, link = furnish(daemon), f"{daemon.url}/#token={daemon.token}"
        with open_tab(browser, link, viewport=DESKTOP) as desk, open_tab(browser, link, viewport=PHONE) as phone:
            press(desk, "excited")
            daemon.post("/api/speak", {"text": "There you are! I kept everything."})
            wide = photograph(desk, "stream?")
            fire(daemon, "Water the plant")
            side_by_side(wide, photograph(phone, views["picture"])).save(PICTURE, quality=88, method=6)
            press(phone, "Done")
            phone.emulate_media(color_scheme="dark")
            for name, view in views.items() if folder else ():
                side_by_side(photograph(desk, view), photograph(phone, view)).save(Path(folder) / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
