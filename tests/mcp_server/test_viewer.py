"""The viewer in Chromium, against one real daemon: the body, access, and faults that can befall any view."""

import io
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from body.camera.default_scene import draw_desk
from tests.support.browser import DESKTOP, PHONE, axe_source, chromium, set_hidden
from tests.support.conversations import turn
from tests.support.viewer import (
    button,
    checked,
    fire,
    open_tab,
    pdf_of,
    press,
    start_again,
    store,
    swipe,
    upload,
    visit,
)
from tests.support.waiting import until

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def link(daemon):
    return daemon.json("viewer")["link"]


@pytest.fixture(scope="module")
def tab(browser, link):
    with open_tab(browser, link, reduced_motion="reduce", has_touch=True) as tab:
        yield tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size(DESKTOP)
    yield from checked(tab)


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
    expect(page.locator(".world")).to_contain_text("Temperature 30.0 °C")
    for part in (page.locator("#figure"), page.get_by_label("Humidity"), button(page, "Use the webcam")):
        expect(part).to_be_in_viewport(ratio=0.99)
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
    press(page, "Dismiss")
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
    press(page, "Forget")
    press(page, "Forget 1 memory")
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


def test_a_double_click_acts_once_and_a_cancel_can_be_undone(page, daemon):
    def standing():
        return [reminder["text"] for reminder in daemon.get("/api/reminders")["reminders"]]

    daemon.post("/api/reminders", {"text": "Bins", "at": "in 4 hours"})
    visit(page, "reminders")
    page.get_by_label("What to say").fill("Tea")
    page.get_by_role("textbox", name="When").fill("in 3 hours")
    button(page, "Set").dblclick()
    expect(page.get_by_label("What to say")).to_have_value("")
    assert standing() == ["Tea", "Bins"]

    # As slow as a hand: the next reminder's button is under the pointer by the second click.
    button(page, "Cancel: Tea").click()
    expect(button(page, "Cancel: Tea")).to_be_hidden()
    expect(page.locator("main .lines button:hover")).to_have_count(1)
    page.keyboard.press("Enter")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Undo")
    expect(button(page, "Cancel: Tea")).to_be_visible()
    assert standing() == ["Tea", "Bins"]
    press(page, "Cancel: Tea")
    press(page, "Cancel: Bins")
    expect(page.get_by_text("None is set.")).to_be_visible()

    page.get_by_label("Something to say").fill("Only once")
    page.evaluate("() => { const { form } = document.activeElement; form.requestSubmit(); form.requestSubmit() }")
    expect(page.get_by_label("Something to say")).to_have_value("")
    assert [hit["description"] for hit in daemon.search(type="speech")].count("Only once") == 1


def test_a_draft_outlasts_a_pin_a_change_and_leaving_and_fields_can_be_emptied(page, daemon):
    picture = upload(daemon, draw_desk().rotate(180), description="Upside down", tags="odd")
    visit(page, f"memory?id={picture}")
    press(page, "Edit")
    page.get_by_label("Description").fill("")
    page.get_by_label("Tags").fill("half a thou")
    daemon.http.patch(f"/api/memories/{picture}", json={"place": "Attic"}).raise_for_status()
    expect(page.get_by_label("Place")).to_have_value("Attic")
    expect(page.get_by_label("Tags")).to_be_focused()
    press(page, "Pin")
    expect(button(page, "Unpin")).to_be_focused()
    page.get_by_role("link", name="Stream").click()
    page.go_back()
    page.reload()
    expect(page.get_by_label("Tags")).to_have_value("half a thou")
    page.get_by_label("Tags").fill("")
    press(page, "Save")
    expect(page.get_by_label("Tags")).to_be_hidden()
    record = daemon.get(f"/api/memories/{picture}")
    assert ("Upside down" in record["description"], "odd" in record["tags"], record["place"]) == (False, False, "Attic")

    daemon.post("/api/forget", {"ids": [picture]})
    expect(page.get_by_text("This memory has been forgotten")).to_be_visible()


def test_saving_the_working_memory_keeps_what_claude_changed_meanwhile(page, daemon):
    daemon.post("/api/notes", {"project": "garden", "replace": "Sow peas\nBuy twine"})
    visit(page, "projects?name=garden")
    page.get_by_label("Working memory").fill("Sow peas\nBuy twine\nMend the gate")
    daemon.post("/api/notes", {"project": "garden", "replace": "Peas are sown\nBuy twine", "status": "waiting"})
    button(page, "Save").dblclick()
    expect(page.get_by_label("Working memory")).to_have_value("Buy twine\nMend the gate\nPeas are sown")
    expect(page.get_by_role("textbox", name="Status")).to_have_value("waiting")
    assert daemon.get("/api/notes", project="garden")["status"] == "waiting"


def test_a_search_stays_current_shows_its_filters_and_back_returns_to_it(page, daemon):
    (kettle, _) = store(
        daemon, {"description": "Descaled the kettle", "tags": ["kitchen"]}, {"description": "Oiled a hinge"}
    )
    visit(page, "search")
    found, box = page.locator(".strong .card .gist"), page.get_by_role("searchbox")
    for words, hit in (("kettle", "Descaled the kettle"), ("hinge", "Oiled a hinge")):
        box.fill(words)
        expect(found.first).to_have_text(hit)
    page.go_back()
    expect(box).to_have_value("kettle")
    page.get_by_text("Filters").click()
    page.get_by_label("Tags").fill("kitchen")
    page.get_by_text("Filters").click()
    expect(button(page, "Remove Tags: kitchen")).to_be_visible()
    daemon.http.post("/api/files", params={"filename": "a.txt", "tags": "kitchen"}, content="The kettle has a warranty")
    expect(found).to_have_count(2)  # Only once the file has been read.
    daemon.post("/api/forget", {"ids": [kettle]})
    expect(found).to_have_text(["The kettle has a warranty"])
    press(page, "Remove Tags: kitchen")
    expect(page).to_have_url(re.compile(r"search\?q=kettle$"))

    page.locator(".strong .card", has_text="warranty").click()
    page.get_by_role("link", name="More like this").click()
    expect(page.locator("main").get_by_role("status")).to_contain_text("The most like The kettle has a warranty")
    expect(page.locator("main")).not_to_contain_text("good match")


def test_an_id_with_a_stem_finds_that_memory_to_link(page, daemon):
    picture = upload(daemon, draw_desk().rotate(90), filename="desk-on-its-side.jpg", timestamp="2020-02-02")
    (note,) = store(daemon, {"description": "An image of the desk on its side"})
    visit(page, f"memory?id={note}")
    page.get_by_text("Add or remove a link").click()
    page.get_by_label("To: words").fill(picture)
    press(page, "Find")
    candidate = page.locator("details .card")
    expect(candidate).to_contain_text(["desk-on-its-side.jpg"])
    expect(candidate).to_contain_text("2020-02-02")
    expect(candidate.locator("img")).to_have_js_property("naturalWidth", 320)


def test_a_swipe_from_the_creature_scrolls_and_a_tap_pats(page, daemon):
    store(daemon, *({"description": f"Filler {number}"} for number in range(10)))
    page.set_viewport_size(PHONE)
    expect(page.get_by_text("Filler 9", exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator("#figure")).to_be_in_viewport(ratio=1)
    pats = []
    page.on("request", lambda request: request.url.endswith("/sim/touch") and pats.append(request))
    swipe(page, button(page, "Pat the creature"), (0.5, 0.9), (0.5, -0.5))
    page.wait_for_function("() => scrollY > 0")
    assert pats == []
    with page.expect_request("**/sim/touch"):
        button(page, "Pat the creature").tap()


def test_a_picture_shown_to_the_camera_is_stored_by_one_look_and_dropped_under_privacy(page, daemon, data):
    def show(path):
        with page.expect_file_chooser() as chooser:
            press(page, "Show it a picture")
        chooser.value.set_files(path)

    page.locator(".world").evaluate("fold => fold.open = true")
    before = len(daemon.search(source="camera"))
    show(data / "formats/phone-1.HEIC")
    press(page, "Look at it")
    expect(page.get_by_alt_text("The latest picture")).to_be_visible()
    (look, *earlier) = daemon.search(source="camera")
    assert len(earlier) == before
    daemon.post("/api/privacy", {"on": True})
    show(data / "formats/phone.jpg")
    expect(page.get_by_text("the picture was not shown")).to_be_visible()
    daemon.post("/api/privacy", {"on": False})
    assert daemon.post("/api/look")["asset_path"] == look["asset_path"]


def test_a_spike_is_drawn_and_a_trigger_says_that_it_cools_down(page, daemon):
    daemon.post("/api/reminders", {"text": "Open a window", "when_climate": "temperature > 33"})
    for degrees in (20, 20, 36, 20, 20):
        daemon.post("/sim/climate", {"temperature_c": degrees, "humidity_pct": 50})
    page.set_viewport_size(PHONE)
    visit(page, "climate?from=30+days+ago")
    expect(page.locator(".figures")).to_contain_text("20.0 °C")
    chart = page.locator(".chart.temperature_c")
    band, line = (chart.locator(part).last.evaluate("path => path.getBBox().y") for part in (".range", ".course"))
    assert (
        band == pytest.approx(22.5, abs=0.2) != line
    )  # The axis reaches a tenth past the highest, from y = 10 to 160.
    press(page, "Done")
    visit(page, "reminders")
    expect(page.get_by_text("It has fired, and is cooling down for")).to_be_visible()
    press(page, "Cancel: Open a window")


def test_a_long_utterance_is_whole_and_large_text_fits(page, daemon):
    words = "A rather long thing to say, which goes on. " * 8 + "The end."
    daemon.post("/api/speak", {"text": words, "interrupt": True})
    expect(page.locator("#bubble")).to_have_text(words)
    assert page.locator("#bubble").evaluate("bubble => bubble.scrollHeight <= bubble.clientHeight")
    daemon.post("/api/speak", {"text": "Done.", "interrupt": True})
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    for size in (DESKTOP, {"width": 600, "height": 720}, PHONE):
        page.set_viewport_size(size)
        assert page.locator(".brand span").evaluate("name => name.offsetHeight") < 60  # One line.
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.evaluate("document.documentElement.style.fontSize = ''")


def test_the_stream_pages_back_through_the_years(page, daemon):
    times = [datetime(2019, 1, 1, tzinfo=UTC) + timedelta(days=200 * (number // 30)) for number in range(90)]
    store(daemon, *({"description": f"Old {n}", "timestamp": time.isoformat()} for n, time in enumerate(times)))
    old = page.locator(".gist", has_text=re.compile(r"^Old \d"))
    until(lambda: page.evaluate("void scrollTo(0, 1e6)") or old.count() == 90, what="every page to be scrolled in")
    expect(old).to_have_text([f"Old {number}" for number in reversed(range(90))])
    expect(page.locator(".day").last).to_have_text(re.compile("Tuesday,? 1 January 2019"))

    row = page.get_by_role("link", name=re.compile("^Old 5 "))
    top = row.evaluate("""row => {
        row.scrollIntoView({ block: "center" });
        row.focus();
        return row.getBoundingClientRect().top;
    }""")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("note")
    store(daemon, {"description": "Arrived meanwhile, at the top"})
    page.go_back()
    expect(row).to_be_focused()
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)

    page.set_viewport_size(PHONE)
    visit(page, "stream?to=2020-12-31")
    page.get_by_label("Go back to").focus()
    page.keyboard.type("0")
    page.keyboard.type("7")
    expect(page).to_have_url(re.compile("to=2020-07-31"))  # A pause does not cost the field its place.
    page.keyboard.type("252019", delay=30)
    expect(page.locator(".day").first).to_have_text(re.compile("20 July 2019"))
    expect(page.get_by_text("Old 59", exact=True)).to_be_in_viewport()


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


def test_markup_stays_text_in_conversations_statements_alerts_and_talk(page, daemon):
    def shows(selector, count=1):
        expect(page.locator(selector, has_text=MARKUP)).to_have_count(count)
        assert page.locator("b, img[src=x]").count() == 0

    where = {"session": MARKUP, "project": {"key": "markup", "name": MARKUP}}
    daemon.post("/api/conversations/events", {"events": turn(MARKUP, f"**{MARKUP}**\n```\n{MARKUP}\n```", **where)})
    store(daemon, {"description": MARKUP, "kind": "rule", "project": MARKUP})
    visit(page, "projects")
    page.get_by_role("link", name=MARKUP).click()
    shows("h1, .statement", 2)
    page.get_by_role("link", name="Read the conversation").click()
    shows(".said.own, .said strong, .said pre", 3)
    visit(page, "talk")
    page.get_by_label("Say to the creature").fill(f"Remember that {MARKUP}")
    press(page, "Send")
    shows(".said.own")
    fire(daemon, MARKUP)
    shows(".alert")
    press(page, "Done")


@pytest.mark.parametrize(("size", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_every_view_fits_and_axe_finds_nothing_serious(page, daemon, size, scheme):
    axe = axe_source()
    one, other = store(daemon, *[{"description": "x" * 300, "project": "shed", "tags": ["a"], "pinned": True}] * 2)
    daemon.post("/api/links", {"from_id": one, "relation": "proves", "to_id": other})
    shed = {"session": "shed", "project": {"key": "shed", "name": "shed"}}
    daemon.post("/api/conversations/events", {"events": turn("Never use nails", "Use `screws`.", **shed)})
    store(daemon, {"description": "y" * 300, "project": "shed", "kind": "task"})
    picture, pdf = upload(daemon, draw_desk().rotate(5)), upload(daemon, pdf_of("One", "Two"), filename="a.pdf")
    fire(daemon, "z" * 100)
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    page.evaluate(axe)

    def check(name, sign):
        expect(page.locator(sign).first).to_be_visible()
        # The frame is the same everywhere, and takes axe as long as a view does.
        scope = "document" if name == "stream" else "dialog" if sign == "dialog" else "main"
        found = page.evaluate(
            """scope => axe.run(scope == "document" ? document : scope, { preload: false, resultTypes: ["violations"] })
                .then(all => all.violations)""",
            scope,
        )
        assert [(rule["id"], rule["nodes"][0]) for rule in found if rule["impact"] in ("serious", "critical")] == [], (
            name
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name

    views = {
        "stream": ".alert",
        f"memory?id={one}": ".graph",
        f"memory?id={picture}&box=0.2,0.2,0.6,0.6": ".box",
        f"memory?id={pdf}": ".sheet",
        "projects?name=shed": ".statement",
        "conversation?session=shed": ".said",
        "things": ".tile",
        "talk": ".talk",
        "climate": ".chart",
        "reminders": "[name=rule]",
        "status": ".figures",
        "search?tags=a": ".strong .card",
    }
    for view, sign in views.items():
        visit(page, view)
        check(view, sign)
    press(page, "Select")
    press(page, "Select all")
    check("selecting", ":checked[type=checkbox]")
    for opener in ("Forget…", "Write"):
        press(page, opener)
        check(opener, "dialog")
        press(page, "Close")
    press(page, "Done")


def test_a_hidden_tab_asks_only_for_reminders_and_catches_up(page, daemon):
    set_hidden(page, True)
    asked = []
    page.on("request", lambda request: request.url.endswith("/api/alerts") or asked.append(request.url))
    until(lambda: asked.clear() or page.wait_for_timeout(1500) or not asked, what="the page to fall silent")
    store(daemon, {"description": "While nobody looked"})
    fire(daemon, "Stretch")
    expect(page).to_have_title("⏰ Stretch · Engram")
    assert asked == []
    set_hidden(page, False)
    expect(page.get_by_text("While nobody looked", exact=True)).to_be_visible()
    press(page, "Done")


def test_a_problem_is_marked_in_the_header(page, daemon):
    upload(daemon, b"%PDF-1.4 and no more", filename="cut.pdf")
    until(lambda: daemon.get("/api/status")["failed"])
    page.reload()  # It would take up to ten seconds otherwise.
    page.get_by_role("link", name=re.compile(r"Status: \d+ problem")).click()
    expect(page.locator("main .lines").first).to_contain_text("_cut")


def test_the_token_is_hidden_and_a_new_one_ends_the_cookie(browser, daemon, link):
    stranger = browser.new_page(reduced_motion="reduce")
    locked = stranger.get_by_role("heading", name="This page needs its link")
    policy = stranger.goto(daemon.url).headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    expect(locked).to_be_visible()
    expect(stranger.locator("main")).to_contain_text("engram viewer")
    assert stranger.goto(f"{daemon.url}/?token=wrong").status == 401
    expect(stranger.get_by_text("The token in that link is not the present one.")).to_be_visible()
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


def test_a_token_that_changed_while_the_daemon_was_down_brings_the_form(browser, daemon, link):
    with open_tab(browser, link) as page:
        daemon.stop()
        expect(page.locator("#offline")).to_be_visible()
        daemon.json("token", "--rotate")
        start_again(daemon)
        expect(page.get_by_role("heading", name="This page needs its link")).to_be_visible()
        expect(page.locator("#offline")).to_be_hidden()
        page.get_by_label("Or paste").fill(daemon.token)
        press(page, "Open")
        expect(page.get_by_role("heading", name="Stream")).to_be_visible()
