"""The viewer in a real browser, against one real daemon."""

import io
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from body.camera.default_scene import draw_desk
from tests.support.browser import DESKTOP, PHONE, axe_source, chromium, set_hidden
from tests.support.waiting import until

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def link(daemon):
    return daemon.json("viewer")["link"]


@pytest.fixture(scope="module")
def tab(browser, link):
    """Opened by the link, once."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.errors = errors = []
        tab.on("console", lambda message: message.type == "error" and errors.append(f"{message} {message.location}"))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.goto(link)
        yield tab


@pytest.fixture
def page(tab):
    """At the stream. The test fails if the console shows an error."""
    tab.set_viewport_size(DESKTOP)
    visit(tab, "stream")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Stream")
    yield tab
    errors, tab.errors[:] = list(tab.errors), []
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, view):
    page.evaluate("view => { location.hash = `#/${view}` }", view)


def store(daemon, *records):
    return daemon.post("/api/memories", list(records))["ids"]


def test_a_pat_wags_the_tail_and_arrives_in_the_stream(page):
    expect(page.get_by_text("Simulated body")).to_be_visible()
    page.evaluate("""() => {
        const tail = document.getElementById("tail");
        const note = () => Math.abs(parseFloat(tail.style.rotate)) > 5 && (document.body.dataset.wagged = "yes");
        new MutationObserver(note).observe(tail, { attributes: true });
    }""")
    press(page, "Pat the creature")
    expect(page.locator("body")).to_have_attribute("data-wagged", "yes")
    expect(page.locator("main .card .icon.touch").first).to_be_visible()


def test_the_controls_reach_the_body(page, daemon):
    daemon.post("/api/mood", {"color": "#123456"})
    expect(page.locator("#ring circle").first).to_have_attribute("fill", "#123456")
    press(page, "calm")
    expect(page.locator("#doing")).to_contain_text("feeling calm")
    press(page, "off")
    page.get_by_label("Something to say").fill("Good morning")
    page.keyboard.press("Enter")
    expect(page.locator("#bubble")).to_have_text("Good morning")
    page.get_by_text("Its simulated world").click()
    page.get_by_label("Temperature").fill("30")
    expect(page.locator("#room")).to_contain_text("30.0 °C")
    with page.expect_response("**/sim/scene") as shown:
        press(page, "Use the webcam")
    assert shown.value.ok
    page.get_by_role("switch", name="Privacy").click()
    expect(page.get_by_role("button", name="Use the webcam")).to_have_attribute("aria-pressed", "false")
    assert daemon.get("/api/privacy")["on"]
    daemon.post("/api/privacy", {"on": False})
    expect(page.get_by_role("switch", name="Privacy")).not_to_be_checked()


def test_a_dropped_picture_is_found_by_what_it_shows_and_forgotten(page, daemon):
    draw_desk().save(picture := io.BytesIO(), "JPEG")
    page.evaluate(
        """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "0001.jpg"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }""",
        list(picture.getvalue()),
    )
    expect(page.get_by_text("Remembered 1 file.")).to_be_visible()
    daemon.settle()
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_role("searchbox").fill("a laptop on a desk")
    expect(page.locator("main").get_by_role("status")).to_contain_text("good match")
    page.locator(".strong .tile").click()
    expect(page.locator("img.media")).to_have_js_property("naturalWidth", 640)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a laptop on a desk")
    page.go_forward()
    expect(page.locator("img.media")).to_have_js_property("naturalWidth", 640)
    # A picture that is still on its way when it is forgotten would be a 404.
    expect(page.locator(".card[aria-current] img")).to_have_js_property("complete", True)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Forget")
    expect(page.get_by_text("Forgotten.")).to_be_visible()
    assert daemon.search(type="image") == []


def test_a_memory_is_marked_edited_pinned_and_linked(page, daemon):
    filler = "Nothing much happened that day. " * 20
    store(
        daemon,
        {"description": f"{filler}The boiler valve sticks in frost. {filler}", "project": "house"},
        {"description": "Rang the plumber"},
    )
    visit(page, "search?q=boiler+valve")
    page.locator(".strong .card").first.click()
    expect(page.locator("mark")).to_contain_text("The boiler valve sticks")
    press(page, "Edit")
    page.get_by_label("Tags").fill("heating, winter")
    press(page, "Save")
    expect(page.locator("article .tag")).to_have_text(["heating", "winter"])
    press(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    page.get_by_text("Add or remove a link").click()
    page.get_by_label("To: words").fill("plumber")
    press(page, "Find")
    page.get_by_role("button", name="Link", exact=True).first.click()
    expect(page.locator(".graph a")).to_have_text("Rang the plumber")

    page.get_by_role("link", name="house", exact=True).click()
    page.get_by_label("Working memory").fill("Bleed the radiators")
    daemon.post("/api/notes", {"project": "house", "append": "Added meanwhile"})
    press(page, "Save")
    expect(page.locator("pre")).to_contain_text("Bleed the radiators\nAdded meanwhile")
    expect(page.locator("main .card")).to_have_count(1)
    arrival = {"session": "next", "project": {"key": "/house", "name": "house"}}
    given = daemon.post("/api/conversations/context", arrival)["context"]
    assert page.locator("pre").text_content().partition("## ")[2] == given.partition("## ")[2] != ""


def test_a_reminder_is_set_and_cancelled(page, daemon):
    visit(page, "reminders")
    page.get_by_label("What to say").fill("Tea")
    page.get_by_role("textbox", name="When").fill("in 3 hours")
    press(page, "Set")
    press(page, "Cancel: Tea")
    expect(page.get_by_text("None is set.")).to_be_visible()
    assert daemon.get("/api/reminders")["reminders"] == []


def test_the_stream_pages_back_through_the_years(page, daemon):
    times = [datetime(2019, 1, 1, tzinfo=UTC) + timedelta(days=200 * (number // 30)) for number in range(90)]
    store(daemon, *({"description": f"Old {n}", "timestamp": time.isoformat()} for n, time in enumerate(times)))
    old = page.locator(".gist", has_text=re.compile(r"^Old \d"))
    until(lambda: page.keyboard.press("End") or old.count() == 90, what="every page to be scrolled in")
    expect(old).to_have_text([f"Old {number}" for number in reversed(range(90))])
    expect(page.locator(".day").last).to_have_text(re.compile("Tuesday,? 1 January 2019"))


def test_a_cursor_outlives_its_record_and_a_page_stays_small(daemon):
    same = {"timestamp": "2015-05-05T05:05:05.123456Z", "tags": ["cursor"], "extracted_text": "long " * 400}
    ids = store(daemon, *({"description": f"Tied {number}"} | same for number in range(4)))
    first = daemon.get("/api/stream", tag="cursor", limit=2)
    assert len(json.dumps(first)) < 2000

    def rest():
        return [hit["id"] for hit in daemon.get("/api/stream", tag="cursor", before=first["before"])["results"]]

    assert rest() == [ids[1], ids[0]]
    daemon.post("/api/forget", {"ids": [ids[2]]})
    assert rest()[-2:] == [ids[1], ids[0]]
    for bad in ({"before": "nan~x"}, {"before": first["before"], "q": "tied"}):
        assert daemon.http.get("/api/stream", params=bad).status_code == 400


def test_markup_stays_text_and_a_stored_page_runs_no_script(page, daemon):
    script = "<script>localStorage.ran = 'yes'; document.documentElement.id = 'ran'</script>"
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{script}</svg>'
    fields = {"filename": "<b onclick=alert(1)>.html", "description": MARKUP, "tags": MARKUP}
    html = daemon.http.post("/api/files", params=fields, content=f"<!doctype html>{script}").json()
    expect(page.locator(".card").first).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*<b onclick.*<img"))
    page.locator(".card").first.click()
    expect(page.locator("article .tag")).to_have_text(MARKUP)
    assert page.locator("main b, main img[src=x]").count() == 0
    svg = daemon.http.post("/api/files", params={"filename": "a.svg"}, content=drawing).json()
    tab = page.context.new_page()
    for record in (html, svg):
        assert tab.goto(f"{daemon.url}/api/memories/{record['id']}/asset").ok
        assert tab.evaluate("[document.documentElement.id, origin]") == ["", "null"]
    tab.close()
    assert page.evaluate("localStorage.ran") is None
    daemon.post("/api/forget", {"ids": [html["id"], svg["id"]]})


@pytest.mark.parametrize(("size", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_every_view_fits_and_axe_finds_nothing_serious(page, daemon, size, scheme):
    axe = axe_source()
    one, other = store(daemon, *[{"description": "x" * 300, "project": "shed", "tags": ["a"], "pinned": True}] * 2)
    daemon.post("/api/links", {"from_id": one, "relation": "proves", "to_id": other})
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    page.evaluate(axe)
    views = {
        "search?tags=a": ".strong .card",
        f"memory?id={one}": ".graph",
        "projects?name=shed": "pre",
        "climate": ".chart",
        "reminders": "[name=rule]",
        "status": ".figures",
        "stream": "[type=date]",
    }
    for view, sign in views.items():
        visit(page, view)
        expect(page.locator(sign).first).to_be_visible()
        found = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] }).then(all => all.violations)")
        serious = [(rule["id"], rule["nodes"][0]) for rule in found if rule["impact"] in ("serious", "critical")]
        assert serious == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], view


def test_a_hidden_tab_asks_for_nothing_and_catches_up(page, daemon):
    set_hidden(page, True)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    until(lambda: asked.clear() or page.wait_for_timeout(2000) or not asked, what="the page to fall silent")
    store(daemon, {"description": "While nobody looked"})
    page.wait_for_timeout(1500)
    assert asked == []
    set_hidden(page, False)
    expect(page.get_by_text("While nobody looked")).to_be_visible()


def test_it_tells_of_an_outage_and_reconnects(page, daemon):
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("engram serve")
    store(daemon, {"description": "During the outage"})
    page.context.set_offline(False)
    expect(page.get_by_text("During the outage")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.errors[:] = [error for error in page.errors if "net::ERR" not in error]


def test_the_token_is_hidden_and_a_new_one_ends_the_cookie(browser, daemon, link):
    stranger = browser.new_page(reduced_motion="reduce")
    locked = stranger.get_by_role("heading", name="This page needs its link")
    policy = stranger.goto(daemon.url).headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    expect(locked).to_be_visible()
    expect(stranger.locator("main")).to_contain_text("engram viewer")
    stranger.get_by_label("Or paste").fill(link)
    press(stranger, "Open")
    expect(stranger.get_by_role("heading", name="Stream")).to_be_visible()
    for address in (link, link.replace("#", "?")):
        stranger.goto("about:blank")
        stranger.context.clear_cookies()
        stranger.goto(address)
        expect(stranger.get_by_role("heading", name="Stream")).to_be_visible()
        assert daemon.token not in stranger.url
    (cookie,) = stranger.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert f"{daemon.url}/#token=TOKEN" in daemon.log.read_text()
    assert daemon.token not in stranger.url + cookie["value"] + daemon.log.read_text()
    try:
        daemon.json("token", "--rotate")
        expect(locked).to_be_visible()
    finally:
        stranger.close()
        (daemon.home / "token").write_text(daemon.token)
