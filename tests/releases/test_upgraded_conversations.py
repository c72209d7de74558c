"""Conversations across an upgrade, whichever of the laptop and the daemon goes first."""

from tests.support.waiting import until
from tests.support.window import Window, said

TODOS = [{"content": "Write the tests", "status": "pending"}, {"content": "Add the cart", "status": "completed"}]


def converse(window):
    for name in ("Prisma", "Redis", "Vite", "Caddy"):
        window.prompt(f"Do we take {name}?")
        window.reply(f"We decided to use {name} instead of the old one.")
    window.prompt("Build the cart")
    window.tool("TodoWrite", "Todos have been modified", todos=TODOS)
    window.tool("Edit", file_path=str(window.cwd / "cart.py"), new_string="x")
    window.tool("Bash", "[main 3fa91c2] Add the cart", command="git commit -am 'Add the cart'")
    window.refuse("Bash", "Never push on Fridays", command="git push")
    window.record("assistant", [{"type": "text", "text": "I will wait."}], gitBranch="cart")
    window.reply("Committed.")
    window.hook("SessionEnd", reason="other")
    window.delivered()


def upgraded(old, make_daemon, window):
    old.stop()
    new = make_daemon("--body", "none").start()
    window.environment["ENGRAM_URL"] = new.url
    until(lambda: new.search(tags="commit"))
    return new


def briefing(daemon, window):
    return daemon.get("/api/briefing", project=window.cwd.name)["context"]


def test_old_conversations_are_distilled_again_and_the_owners_changes_stay(
    released, make_daemon, models_folder, tmp_path
):
    old = released.daemon(tmp_path / "home", models_folder, "--body", "none").start()
    try:
        converse(window := released.window(tmp_path, old))
        until(lambda: len(old.search(type="observation")) >= 5)
        ids = {hit["description"].split()[4]: hit["id"] for hit in old.search(tags="decision")}
        old.json("update", ids["Prisma"], "--description", "The ORM is Prisma 6")
        old.json("update", ids["Redis"], "--pin")
        old.json("link", old.json("remember", "Vite is fast")["id"], "proves", ids["Vite"])
        new = upgraded(old, make_daemon, window)
    finally:
        old.stop()
    kept = {hit["id"] for hit in new.search(type="observation")}
    assert [name for name in ("Prisma", "Redis", "Vite", "Caddy") if ids[name] not in kept] == ["Caddy"]
    text = briefing(new, window)
    assert [part in text for part in ("The ORM is Prisma 6", "3fa91c2", "import --again", "Write the")] == [
        True
    ] * 3 + [False]
    assert "engram import --again" in new.run("status").stdout
    assert new.search(file="cart.py", type="summary")

    laptop = Window(tmp_path, new.url, new.token)
    laptop.json("import", "--again", window.transcript)
    text = briefing(new, window)
    assert [part in text for part in ("Write the tests", "Never push on Fridays", "import --again")] == [
        True,
        True,
        False,
    ]
    assert len(said(new, window)) == 12


def test_a_laptop_that_is_upgraded_first_loses_nothing(released, make_daemon, models_folder, tmp_path):
    old = released.daemon(tmp_path / "home", models_folder, "--body", "none").start()
    try:
        converse(window := Window(tmp_path, old.url, old.token))
        assert said(old, window)[-3:] == ["Never push on Fridays", "I will wait.", "Committed."]
        assert window.json("import", window.transcript)["problems"] == []
        window.transcript.unlink()
        new = upgraded(old, make_daemon, window)
    finally:
        old.stop()
    text = briefing(new, window)
    assert [part for part in ("Write the tests", "3fa91c2", "Never push on Fridays") if part not in text] == []
    assert len(said(new, window)) == 12
