"""Files that the last release kept as markup or misread are read again, and keep what is the owner's."""

import json

from tests.memory.readers.test_everyday_formats import EVENT, EVENT_TEXT, RTF, calendar, mailbox
from tests.support.memory import found
from tests.support.waiting import until

FILES = {
    "invite.ics": calendar(EVENT).encode(),
    "letter 2001-02-03.rtf": RTF,
    "inbox.mbox": mailbox("The hut key", "The minibus").encode(),
    "export": json.dumps({"town": "Gräfenberg"}).encode(),
    "corrected.json": json.dumps({"pin": "1234 ä"}).encode(),
    "emptied.json": json.dumps({"pin": "5678 ä"}).encode(),
}
# Its picture made it a file of no known format.
NEVER_READ = rb"{\rtf1 The boiler{\pict\bin3000 " + bytes(range(8)) * 375 + b"} is serviced}"
KEPT = ("id", "timestamp", "asset_path")


def test_files_are_read_again_and_keep_their_ids_dates_and_corrections(released, open_memory, tmp_path):
    old = released.daemon(tmp_path / "home", tmp_path / "no-models", "--body", "none", ENGRAM_MODELS__FETCH="false")
    old.start()
    try:
        sent = (old.http.post("/api/files", params={"filename": name}, content=FILES[name]) for name in FILES)
        paths = [f"/api/memories/{answer.json()['id']}" for answer in sent]
        until(lambda: all(old.get(path)["extracted_text"] for path in paths))
        unknown = old.http.post("/api/files", params={"filename": "note.rtf"}, content=NEVER_READ).json()
        paths.append(f"/api/memories/{unknown['id']}")
        old.http.patch(paths[0], json={"description": "Mine", "tags": ["teeth"], "timestamp": "2020-01-02"})
        old.http.patch(paths[4], json={"extracted_text": "No pin"})
        old.http.patch(paths[5], json={"extracted_text": ""})
        before = [old.get(path) for path in paths]
    finally:
        old.stop()
    memory = open_memory()
    memory.catch_up()
    after = [memory.records.get(record["id"]).to_json() for record in before]
    assert [[each[name] for name in KEPT] for each in after] == [[each[name] for name in KEPT] for each in before]
    invite, letter, inbox, export, corrected, emptied, note = after
    assert (unknown["type"], note["extracted_text"]) == ("file", "The boiler is serviced")
    assert found(memory, "boiler") == [note["id"]]
    assert (invite["extracted_text"], invite["description"], invite["tags"]) == (EVENT_TEXT, "Mine", ["teeth"])
    assert "Kündigung" in letter["description"]
    assert "Subject: No 2\nDate: Sat" in inbox["extracted_text"]
    assert export["extracted_text"] == '{"town": "Gräfenberg"}'
    assert (corrected["extracted_text"], emptied["extracted_text"]) == ("No pin", None)
