import os

import pytest

from engram.client.capture.privacy import PrivacyRules
from engram.client.importing.markdown_note import Note
from tests.support.memory import drawing, files_holding

KEY = "gh" + "p_" + "wombat34" * 5
BOILER = """---
created: 2020-08-21T10:30:00
tags: [house, "to do"]
fitter: "[[Heating firm]]"
location: [45.764, 4.8357]
---
Serviced in May #house/heating, see [[Rooms/Cellar#Shelf|the cellar]] and [[Nowhere]].
![[valve.jpg|100]] ![[gone.png]] [wifi](settings%20file.txt) [[secrets.json]]
- [ ] Always bleed the radiators
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(folder / name, (0, 1_600_000_000))
    return folder


def counts(result, *names):
    return [result[name] for name in names]


def by_name(daemon, folder):
    hits = daemon.search(limit=100)
    return {hit["filename"]: hit for hit in hits if str(folder) in hit["original_path"] and not hit["superseded_by"]}


def links(daemon, record):
    trace = daemon.get("/api/trace", from_id=record["id"])
    names = {one["id"]: one["filename"] for one in trace["records"]}
    return {(names[link["from_id"]], link["relation"], names[link["to_id"]]) for link in trace["links"]}


def test_a_vault_comes_with_its_dates_tags_links_and_pictures_and_follows_edits(daemon, run_import, tmp_path):
    files = {
        ".obsidian/templates.json": '{"folder": "Forms"}',
        ".obsidian/daily-notes.json": '{"format": "YYYY/DD-MM-YYYY ddd"}',
        ".trash/Old.md": "Thrown away",
        "Forms/Meeting.md": "{{date}}",
        "Boiler.md": BOILER,
        "Rooms/Cellar.md": f"The key is {KEY} <private>#hush [[Boiler]]</private>",
        "Other/Cellar.md": "Another cellar",
        "People/Firm.md": "---\naliases:\n  - Heating firm\nbroken: [: yaml\n---\nThey come on Tuesdays",
        "2021/03-04-2021 Sat.md": "Cold. [[boiler]]",
        "Empty.md": "",
        "files/valve.jpg": drawing(),
        "files/unused.jpg": drawing("square"),
        "settings file.txt": f"TOKEN={KEY}",
        "secrets.json": "{}",
    }
    vault = write(tmp_path / "vault", files)
    assert (run_import(vault, "--dry-run")["files"], by_name(daemon, vault)) == (7, {})
    done = run_import(vault)
    assert [done[name] for name in ("sources", "files", "absent", "withheld", "problems")] == [["vault"], 7, 1, 1, []]
    stored = by_name(daemon, vault)
    boiler, daily = stored["Boiler.md"], stored["03-04-2021 Sat.md"]
    assert (boiler["timestamp"][:16], boiler["date_from"]) == ("2020-08-21T10:30", "metadata")
    assert (daily["timestamp"][:10], stored["Firm.md"]["timestamp"][:10]) == ("2021-04-03", "2020-09-13")
    assert (boiler["tags"], boiler["kind"], boiler["lat"]) == (["house", "to do", "house/heating"], None, 45.764)
    assert daemon.http.get(f"/api/memories/{boiler['id']}/asset").text == BOILER
    linked = {
        ("Boiler.md", "links_to", "Cellar.md"),
        ("Boiler.md", "links_to", "Firm.md"),
        ("Boiler.md", "links_to", "settings file.txt"),
        ("Boiler.md", "embeds", "valve.jpg"),
        ("03-04-2021 Sat.md", "links_to", "Boiler.md"),
    }
    assert links(daemon, boiler) == linked
    assert files_holding(daemon.home, KEY.encode()) == files_holding(daemon.home, b"hush") == []
    assert counts(run_import(vault), "files", "known", "links") == [0, 0, 0]

    daemon.post("/api/forget", {"ids": [daily["id"]]})
    write(vault, {"Boiler.md": BOILER.replace("May", "June"), "2021/03-04-2021 Sat.md": "Very cold."})
    assert run_import(vault)["files"] == 1
    edited = by_name(daemon, vault)["Boiler.md"]
    assert daemon.get(f"/api/memories/{boiler['id']}")["superseded_by"] == edited["id"]
    assert links(daemon, edited) == {link for link in linked if link[0] == "Boiler.md"} | {
        ("Boiler.md", "supersedes", "Boiler.md")
    }


def test_plain_notes_come_from_a_zip_or_by_themselves_but_not_from_an_excluded_folder(run_import, make_zip, tmp_path):
    zipped = run_import(make_zip("notes.zip", {"notes/a.md": "See [[b]]", "notes/deep/b.md": "Here"}))
    assert (zipped["files"], zipped["links"]) == (2, 1)
    folder = write(tmp_path / "plain", {"one.md": "One", "work/two.md": "Two", "three.md": "Three"})
    assert run_import(folder / "one.md")["files"] == 1
    PrivacyRules().exclude(folder / "work")
    assert counts(run_import(folder), "files", "withheld") == [1, 1]


def test_a_note_keeps_its_encoding_its_zip_and_the_name_of_its_project(daemon, run_import, tmp_path, make_zip):
    old = "Crème brûlée #dessért #sweet [[plans.zip]]\npassword={}\n"
    files = {
        ".obsidian/app.json": "{}",
        "Old.md": old.format("walrus-Kettle-93").encode("cp1252"),
        "plans.zip": make_zip("plans.zip", {"lib/README.md": "No note of the owner's"}).read_bytes(),
        "Roof.md": '---\nproject: "[[Projects/House]]"\n---\nSlates',
        "Merger.md": "---\nproject: Secret work\n---\nNot for the memory",
    }
    PrivacyRules().exclude(tmp_path / "secret-work")
    vault = write(tmp_path / "odd", files)
    assert counts(run_import(vault), "files", "links", "withheld") == [3, 1, 1]
    stored = by_name(daemon, vault)
    assert (set(stored), stored["Roof.md"]["project"]) == ({"Old.md", "plans.zip", "Roof.md"}, "House")
    kept = daemon.http.get(f"/api/memories/{stored['Old.md']['id']}/asset").content
    assert (kept.decode("cp1252"), stored["Old.md"]["tags"]) == (old.format("[redacted]"), ["sweet"])


def test_a_note_is_described_by_its_words_and_not_by_its_markup(daemon, run_import, tmp_path):
    front = '---\ncategories:\n  - "[[Places]]"\ncreated: 2020-04-06\n{}---\n'
    files = {
        "a.md": front.format("") + "![[map.png]]\nWent to [[Cities/Algiers|Algiers]] by [ferry](https://example.org).",
        "b.md": (front.format("") + "\n# Boiler\nServiced by [[Firm]]").replace("\n", "\r\n"),
        "c.md": front.format('title: "Wiring"\n'),
    }
    run_import(vault := write(tmp_path / "described", files))
    daemon.settle()
    stored = by_name(daemon, vault)
    assert [stored[name]["description"] for name in files] == [
        "Went to Algiers by ferry.",
        "Boiler: Serviced by Firm",
        "Wiring",
    ]
    assert "categories" not in stored["a.md"]["tags"]
    assert stored["a.md"]["extracted_text"] == files["a.md"]


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ("date: 2020-08-21", "2020-08-21T00:00:00"),
        ("created: '2020-08-21 10:30:00 +0200'", "2020-08-21T10:30:00+02:00"),
        ('date: "[[2020-08-21]]"', "2020-08-21T00:00:00"),
        ("date created: Friday, August 21st 2020, 6:48:13 pm", "2020-08-21T18:48:13"),
        ("Date Created: Friday, 21. August 2020, 08:12", "2020-08-21T08:12:00"),
        ("created: 1598005800000", "2020-08-21T10:30:00+00:00"),
        ('{"date": "2020/8/21"}', "2020-08-21T00:00:00"),
        ("date: 21.08.2020", "2020-08-21T00:00:00"),
        ("date: 03/04/2020", None),
        ("date: {{date}}\nmodified: 2020-08-21", None),
        ("date: 2020-02-31", None),
        ("book:\n  date: 1851-10-18", None),
    ],
)
def test_a_notes_date(front, expected):
    date = Note(f"---\r\n{front}\r\n---\r\nText").date()
    assert (date and date.isoformat()) == expected


def test_code_comments_headings_and_addresses_hold_no_tags_or_links():
    note = Note(
        "---\ntag: old, older\n---\n# Title\n#real #1984 #ff0000 a#b `#code [[Code]]` %% #hidden\n[[Hidden]] %%\n"
        "````\n```\n#include [[Fenced]]\n````\n| [[Cell\\|label]] | [[#Own heading]] [[Page #part]] |\n"
        "[site](https://example.org/a.md#x) ![](<my pic.png>) [n](a%20(1).md#top)"
    )
    assert note.tags() == ["old", "older", "real"]
    assert [link.target for link in note.links()] == ["Cell", "Page", "my pic.png", "a (1).md"]
