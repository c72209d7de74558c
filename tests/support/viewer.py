"""Using the viewer as its owner does, and putting things into the memory for it to show."""

import io
import re
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.waiting import until

# The page may ask for a picture before it has been read, and for a memory just after it was forgotten.
# Playwright's own script, which has no URL, cannot cancel a tap while a swipe still scrolls the page.
HARMLESS = re.compile(
    r"status of 4(04|22).*/(thumbnail|picture)|status of 404.*_[0-9a-f]{12}|attempt to cancel a touch.*'url': ''"
)
expect.set_options(timeout=60_000)


@contextmanager
def open_tab(browser, link, **options):
    """Its `errors` are those of the console."""
    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.errors = errors = []
        tab.on("console", lambda message: message.type == "error" and errors.append(f"{message} {message.location}"))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.goto(link)
        expect(tab.get_by_role("heading", level=1)).to_be_visible()
        yield tab


def checked(tab):
    """For a fixture: the tab at the stream, with no notice left. The test fails if the console shows an error."""
    tab.evaluate("document.getElementById('notices').replaceChildren()")
    visit(tab, f"stream?fresh={uuid.uuid4()}")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Stream")
    yield tab
    errors, tab.errors[:] = [error for error in tab.errors if not HARMLESS.search(error)], []
    assert not errors, errors


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def visit(page, view):
    """Returns once the view before it has gone."""
    page.evaluate(
        "view => { document.querySelector('main').replaceChildren(); location.hash = `#/${view}` }",
        view,
    )


def swipe(page, element, start, end):
    """With a finger, in Chromium. The ends are shares of the element's width and height."""
    box, browser = element.bounding_box(), page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (first + (last - first) * step / 5 for first, last in zip(start, end, strict=True))
        point = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        browser.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    browser.detach()


def store(daemon, *records):
    return daemon.post("/api/memories", list(records))["ids"]


def upload(daemon, content, **fields):
    """Bytes, or a Pillow image."""
    if not isinstance(content, bytes):
        content.save(encoded := io.BytesIO(), "JPEG")
        content = encoded.getvalue()
    return daemon.http.post("/api/files", params=fields, content=content).raise_for_status().json()["id"]


def fire(daemon, text):
    daemon.post("/api/reminders", {"text": text, "at": "in 1 second"})
    until(lambda: text in [alert["text"] for alert in daemon.get("/api/alerts")["alerts"]])


def start_again(daemon):
    """On the port that it had."""
    daemon.arguments = (*daemon.arguments, "--port", str(urlsplit(daemon.url).port))
    daemon.start()


def pdf_of(*pages):
    """A PDF with one line of text on each page. Readers rebuild the table of offsets that it lacks."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 420 595] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for text in pages:
        drawing = f"BT /F 14 Tf 40 540 Td ({text}) Tj ET"
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R /Resources << /Font << /F 3 0 R >> >> >>"
        )
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()
