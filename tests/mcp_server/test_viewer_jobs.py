"""The everyday jobs in the viewer: in Chromium on a desktop and as a phone, and in Firefox."""

import io
import re
import wave

import av
import pytest
from playwright.sync_api import expect

from body.camera.default_scene import draw_desk
from tests.support.browser import DESKTOP, PHONE, chromium, firefox
from tests.support.conversations import tool, turn
from tests.support.daemon import Daemon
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

BROWSERS = {
    "desktop": (chromium, {"viewport": DESKTOP, "reduced_motion": "reduce"}),
    "phone": (chromium, {"viewport": PHONE, "reduced_motion": "reduce", "has_touch": True, "is_mobile": True}),
    "firefox": (firefox, {"viewport": DESKTOP}),
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, detectors_folder):
    home = tmp_path_factory.mktemp("daemon") / "home"
    shared = Daemon(home, detectors_folder, "--body", "sim", ENGRAM_DETECTION__DETR="true")
    try:
        yield shared.start()
    finally:
        shared.stop()


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request, daemon):
    """On an empty memory."""
    everything = {"since": "1990-01-01"}
    until(lambda: daemon.http.post("/api/forget", json=everything | {"confirm": count(daemon, everything)}).is_success)
    launch, options = BROWSERS[request.param]
    with launch() as browser, open_tab(browser, f"{daemon.url}/#token={daemon.token}", **options) as tab:
        tab.kind = request.param
        yield tab


@pytest.fixture
def page(tab):
    yield from checked(tab)


def count(daemon, filters):
    return daemon.post("/api/forget", filters)["count"]


def record(daemon, memory_id):
    return daemon.get(f"/api/memories/{memory_id}")


def test_a_note_is_written_from_any_view_and_replaces_an_earlier_one(page, daemon):
    (old,) = store(daemon, {"description": "The bike lock code is 4471", "project": "bike"})
    visit(page, "climate")
    press(page, "Write")
    expect(page.get_by_label("Note", exact=True)).to_be_focused()
    page.keyboard.type("The bike lock code is now 9032")
    press(page, "Close")
    press(page, "Write")
    expect(page.get_by_label("Note", exact=True)).to_have_value("The bike lock code is now 9032")
    daemon.settle()
    button(page, "Save").dblclick()
    expect(page.locator("dialog .card")).to_contain_text(["4471"])
    press(page, "Keep both")

    visit(page, "search?q=bike+lock+code")
    later = page.locator("li", has_text="4471").get_by_role("link", name=re.compile("^Later.*9032"))
    later.click()
    press(page, "Replace")
    expect(page.locator(".graph")).to_contain_text("supersedes")
    new = record(daemon, record(daemon, old)["superseded_by"])
    assert (new["description"], new["project"]) == ("The bike lock code is now 9032", "bike")
    assert count(daemon, {"type": "note"}) == 2


def test_some_memories_and_then_all_results_are_forgotten(page, daemon):
    ids = store(daemon, *({"description": f"Junk {n}", "project": "junk", "pinned": n == 49} for n in range(50)))
    daemon.post("/api/notes", {"project": "junk", "append": "Throw it out"})
    visit(page, "search?project=junk")
    press(page, "Select")
    for number in (49, 47):
        page.locator("label.card", has_text=f"Junk {number}").click()
    expect(page.locator(".selection")).to_contain_text("2 selected")
    press(page, "Forget…")
    expect(page.locator("dialog li")).to_have_text(["1 pinned memory leaves Claude's briefing."])
    press(page, "Forget 2 memories")
    expect(page.locator(".card").first).to_contain_text("Junk 48")
    assert {hit["id"] for hit in daemon.search(project="junk", limit=50)} == {*ids[:47], ids[48]}

    press(page, "Select")
    press(page, "Select all")
    press(page, "Forget…")
    expect(page.locator("dialog")).to_contain_text("the project's working memory")
    press(page, "Forget 48 memories")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    assert (count(daemon, {"project": "junk"}), daemon.get("/api/notes", project="junk")["text"]) == (0, "")


def test_a_conversation_is_read_in_order_and_in_full(page, daemon):
    where = {"session": f"talk in {page.kind}", "project": {"key": page.kind, "name": page.kind}}
    long_reply = "It has three causes. " * 150 + "That is the last of them."
    commit = tool("Bash", 'git commit -m "Mend the cart"', "[main 3fa91c2] Mend the cart")
    first = turn("Why is the cart empty?", f"## In `cart.py`\n{long_reply}", **where)
    events = [*first, *turn("Mend it and commit", commit, "Committed.", **where)]
    daemon.post("/api/conversations/events", {"events": events})
    upload(
        daemon, draw_desk().resize((64, 48)), session=where["session"], timestamp=first[0]["at"], source="screenshot"
    )
    visit(page, f"projects?name={page.kind}")
    page.get_by_role("link", name="Read the conversation").click()
    expect(page.locator("main .panel").first).to_contain_text(re.compile("Summary.*Mend the cart"))
    entries = page.locator(".chat > [data-key]")
    expect(entries).to_contain_text(
        ["Why is the cart", "", long_reply, "Mend it and commit", "as 3fa91c2", "Committed."]
    )
    expect(entries.nth(2).locator("strong")).to_have_text("In cart.py")
    entries.nth(1).scroll_into_view_if_needed()
    expect(entries.nth(1).locator("img")).to_have_js_property("naturalWidth", 64)
    page.get_by_role("link", name="its source").click()
    source = page.locator(".chat > [aria-current=true]")
    expect(source).to_contain_text("Mend it and commit")
    expect(source).to_be_in_viewport()


def test_a_projects_tasks_rules_and_decisions_are_kept_true(page, daemon):
    said = {"task": "Order the oak", "rule": "Measure twise", "decision": "Glue the joints"}
    store(daemon, *({"description": text, "kind": kind, "project": "desk"} for kind, text in said.items()))
    visit(page, "projects?name=desk")
    page.get_by_role("checkbox", name="Order the oak").check()
    expect(page.locator(".statement.done")).to_contain_text("Order the oak")
    page.get_by_label("A new task").fill("Sand the top")
    page.keyboard.press("Enter")
    expect(page.get_by_role("checkbox", name="Sand the top")).not_to_be_checked()
    for action, text in (("Correct: Measure twise", "Measure twice"), ("Replace: Glue the joints", "Screw the joints")):
        press(page, action)
        page.locator(".statement textarea").fill(text)
        page.locator(".statement").get_by_role("button", name="Save").click()
        expect(page.get_by_role("link", name=text)).to_be_visible()
        expect(page.locator(".statement textarea")).to_be_hidden()
    briefing = daemon.get("/api/briefing", project="desk")["context"]
    assert re.findall(r"^- (.+) \(note", briefing, re.MULTILINE) == [
        "Sand the top",
        "Measure twice",
        "Screw the joints",
    ]

    press(page, "Retire: Measure twice")
    expect(page.get_by_role("link", name="Measure twice")).to_be_hidden()
    assert "Measure" not in daemon.get("/api/briefing", project="desk")["context"]
    press(page, "Undo")
    expect(page.get_by_role("link", name="Measure twice")).to_be_visible()


def test_things_are_taught_by_a_tap_and_by_a_drawn_box(page, daemon):
    look = daemon.post("/api/look")["id"]
    visit(page, "things")
    page.locator(f".tile[href*={look}]").click()
    press(page, "Teach: cup")
    page.get_by_label("What do you call this?").fill("my <b>mug")
    press(page, "Teach")
    expect(page.locator(".box.taught")).to_have_text("<b>mug")
    press(page, "Dismiss")

    picture, corners = page.locator("img.media"), [(0.79, 0.38), (0.98, 0.74)]
    press(page, "Draw a box")
    expect(page.locator(".picture.drawing")).to_be_visible()
    if page.kind == "phone":
        swipe(page, picture, *corners)
    else:
        frame = picture.bounding_box()
        for (x, y), then in zip(corners, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"], steps=2)
            then()
    page.get_by_label("What do you call this?").fill("the fern")
    press(page, "Teach")
    page.locator(".box.taught", has_text="fern").wait_for()
    page.get_by_role("link", name="See things").click()
    expect(page.locator(".thing h2")).to_have_text(["<b>mug", "fern"])
    expect(page.locator(".thing").first).to_contain_text(re.compile("Last seen .* on the right"))
    (example,) = daemon.get("/api/things")["things"][1]["examples"]
    assert example["box"] == pytest.approx([*corners[0], *corners[1]], abs=0.01)
    button(page, "Forget the name").last.click()
    press(page, "Forget it")
    expect(page.locator(".thing h2")).to_have_text(["<b>mug"])


def test_a_fired_reminder_stays_on_every_view_until_it_is_answered(page, daemon):
    fire(daemon, "Tea")
    alert = page.get_by_role("alert").locator(".alert")
    expect(page).to_have_title("⏰ Tea · Engram")
    visit(page, "reminders")
    expect(page.locator("main .card").first).to_contain_text("Tea")
    page.keyboard.press("End")
    expect(alert).to_be_in_viewport(ratio=1)
    button(page, "Snooze").dblclick()
    expect(page).to_have_title("Reminders · Engram")
    (snoozed,) = daemon.get("/api/reminders")["reminders"]
    daemon.post("/api/reminders", {"cancel": snoozed["id"]})
    fire(daemon, "Bins")
    press(page, "Done")
    expect(alert).to_be_hidden()
    assert (daemon.get("/api/alerts")["alerts"], daemon.get("/api/reminders")["reminders"]) == ([], [])


def test_it_answers_what_is_typed_to_it(page, daemon):
    page.get_by_role("link", name="Talk").click()
    for number, words in enumerate(
        ["Remember that the spare key is with the neighbours", "Where is the spare key?"], 1
    ):
        page.get_by_label("Say to the creature").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator(".said")).to_have_count(2 * number)
    expect(page.locator(".said").last).to_contain_text("the spare key is with the neighbours")
    expect(page.locator(".said").last).to_be_in_viewport()
    expect(page.get_by_label("Say to the creature")).to_have_value("")
    (note,) = daemon.search(type="note", limit=1)
    assert note["source"] == "user"
    daemon.post("/api/forget", {"ids": [note["id"]]})
    expect(page.locator("main")).not_to_contain_text("neighbours")


def test_a_pdf_opens_at_the_hit(page, daemon):
    upload(daemon, pdf_of("Terms of the lease", "The deposit is held in escrow", "Signatures"), filename="lease.pdf")
    visit(page, "search?q=escrow")
    page.locator(".strong .card", has_text="page 2").click()
    expect(page.get_by_alt_text("Page 2")).to_have_js_property("naturalHeight", 1568)
    expect(page.get_by_alt_text("Page 2")).to_be_in_viewport()
    press(page, "Next page")
    expect(page.get_by_alt_text("Page 3")).to_have_attribute("src", re.compile("number=3"))
    expect(page.locator(".pager")).to_contain_text("of 3")


def test_a_dropped_folders_files_are_one_click_away_whatever_their_dates(page, daemon, tmp_path):
    names = ["2019-03-04 minutes.txt", "inner/2018-05-06 letter.txt", ".hidden.txt"]
    (tmp_path / "inner").mkdir()
    for name in names:
        (tmp_path / name).write_text(f"Words of {name} in {page.kind}")
    if page.kind == "firefox":  # Nothing can make it drop a folder.
        with page.expect_file_chooser() as chooser:
            press(page, "Add files")
        chooser.value.set_files([tmp_path / name for name in names[:2]])
    else:
        browser = page.context.new_cdp_session(page)
        dragged = {"x": 200, "y": 400, "data": {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}}
        for step in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": step, **dragged})
    expect(page.get_by_text("Remembered 2 files.")).to_be_visible()
    page.get_by_role("link", name="Show them").click()
    for day in ("2019-03-04", "2018-05-06"):
        expect(page.locator(".strong .card time", has_text=day)).to_be_in_viewport()


def silence():
    with wave.open(content := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 20))
    return content.getvalue()


def film():
    with av.open(content := io.BytesIO(), "w", "webm") as container:
        stream = container.add_stream("libvpx", rate=1, width=64, height=48)
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_image(draw_desk().resize((64, 48)))))
        container.mux(stream.encode())
    return content.getvalue()


@pytest.mark.parametrize(("tag", "make"), [("audio", silence), ("video", film)])
def test_a_player_starts_at_the_hit_and_is_not_disturbed_by_a_change(page, daemon, tag, make):
    recording = upload(daemon, make(), text="Nothing is said")
    visit(page, f"memory?id={recording}&t=5")
    player = page.locator(tag)
    expect(player).to_have_js_property("currentTime", 5)
    expect(player).to_have_js_property("duration", 20)
    player.evaluate("player => { player.currentTime = 9 }")
    daemon.http.patch(f"/api/memories/{recording}", json={"description": "Renamed meanwhile"}).raise_for_status()
    expect(page.locator("article")).to_contain_text("Renamed meanwhile")
    expect(player).to_have_js_property("currentTime", 9)


def test_it_tells_once_of_an_outage_and_carries_on_after_a_restart(page, daemon):
    visit(page, "reminders")
    page.get_by_label("What to say").fill("Water the fern")
    page.get_by_role("textbox", name="When").fill("in 3 hours")
    daemon.stop()
    expect(page.locator("#offline")).to_contain_text("engram serve")
    expect(page.get_by_role("link", name="Status: offline")).to_be_visible()
    for _ in range(3):
        press(page, "Set")
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_role("link", name="Status: offline").click()
    expect(page.locator("main")).to_contain_text("The daemon does not answer")
    start_again(daemon)
    expect(page.locator(".figures")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()
    page.go_back()
    press(page, "Set")
    press(page, "Cancel: Water the fern")
    expect(page.get_by_text("None is set.")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "net::ERR" not in error]
