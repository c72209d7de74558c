import base64
import json
import os
import random

import pytest

from engram.client.errors import Refused
from engram.client.files import allowed_paths, upload
from engram.client.files.batch import FileBatch
from engram.client.http import DaemonClient
from tests.support.daemon import call, text_of
from tests.support.files import film, pdf
from tests.support.memory import drawing

LARGE = random.Random(1).randbytes(300_000)


def test_a_folder_goes_in_past_its_bad_files_resumes_and_comes_out_again(daemon, tmp_path):
    folder = tmp_path / "papers"
    (folder / "inner").mkdir(parents=True)
    files = {"a.txt": b"Quince jam", "empty": b"", "inner/b.dat": LARGE, "id_rsa": b"fake", ".hidden": b"x"}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    os.mkfifo(folder / "pipe")
    done = daemon.run("ingest", folder, tmp_path / "missing.png", "--tags", "a", "--json")
    first = json.loads(done.stdout)
    assert (done.returncode, first["stored"], first["skipped"]) == (1, 2, 1)
    assert [failure["path"].rpartition("/")[2] for failure in first["failures"]] == ["empty", "pipe", "missing.png"]
    jam, large = first["results"]

    daemon.json("forget", jam["id"])
    assert "0 stored, 1 duplicate, 2 failed, 2 skipped" in daemon.run("ingest", folder, "--tags", "b").stdout
    assert daemon.json("ingest", folder / "a.txt")["stored"] == 1

    note = daemon.json("remember", "Line\u2028breaks")
    daemon.json("link", note["id"], "proves", large["id"])
    out = tmp_path / "out"
    assert daemon.json("export", out)["failures"] == daemon.json("export", out)["failures"] == []
    index = {record["id"]: record for record in map(json.loads, (out / "index.jsonl").read_text().splitlines())}
    exported = out / index[large["id"]]["asset_path"]
    assert (exported.suffix, exported.read_bytes()) == (".dat", LARGE)
    assert json.loads(exported.with_name(exported.name + ".json").read_text())["tags"] == ["a", "b"]
    assert index[note["id"]]["links"] == [{"relation": "proves", "to_id": large["id"]}]
    assert "holds other files" in daemon.run("export", folder).stderr


def test_known_bytes_are_not_sent_again_and_a_long_description_arrives(daemon, tmp_path):
    (path := tmp_path / "big").write_bytes(LARGE[::-1])
    client, sent = DaemonClient(daemon.url, daemon.token), []
    first = upload.send_file(client, path, {"description": "長い " * 30_000})
    again = upload.send_file(client, path, {}, on_progress=sent.append)
    assert (again["id"], again["duplicate"], again["description"], sent) == (first["id"], True, "長い " * 30_000, [])


@pytest.mark.anyio
async def test_the_tool_takes_a_path_through_the_bridge_and_get_shows_the_frame(daemon, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(film(("circle", "green"), ("square", "yellow")))
    (tmp_path / ".env").write_text("KEY=fake")
    async with daemon.client("stdio") as client:
        memory_id = (await call(client, "ingest", path=str(tmp_path / "clip.mp4"), tags=["clip"])).split()[2][:-1]
        assert "never stored" in text_of(await client.call_tool("ingest", {"path": str(tmp_path / ".env")}))
        assert "pinned is unknown" in text_of(await client.call_tool("ingest", {"path": "x", "pinned": True}))
        daemon.settle()
        assert "at 0:1" in await call(client, "search", query="a yellow square", tags=["clip"])
        assert "The frame at 0:1" in await call(client, "get", ids=[memory_id])
        async with daemon.client("stdio") as other_window:
            await call(other_window, "search", query="a green circle", tags=["clip"])
            assert "The frame at 0:0" in await call(other_window, "get", ids=[memory_id])
        assert "The frame at 0:1" in await call(client, "get", ids=[memory_id])
        assert "The frame at 0:0" in await call(client, "get", ids=[f"{memory_id}@0:01"])
    for route in ("thumbnail", "picture?seconds=12"):
        assert daemon.http.get(f"/api/memories/{memory_id}/{route}").content.startswith(b"\xff\xd8")


@pytest.mark.anyio
async def test_over_http_the_tool_takes_data_and_no_path(daemon):
    data = base64.b64encode(pdf([["Cover"], ["The marmalade sets overnight"]])).decode()
    async with daemon.client() as client:
        assert "cannot open a path" in text_of(await client.call_tool("ingest", {"path": "x"}))
        assert "not base64" in text_of(await client.call_tool("ingest", {"data": "?", "filename": "x"}))
        assert "Stored as document_" in await call(client, "ingest", data=data, filename="jam.pdf")
        daemon.settle()
        assert "[page 2]" in await call(client, "search", query="marmalade")


def test_only_the_named_folders_are_in_reach_and_no_secret_in_them(tmp_path, monkeypatch):
    project, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    for folder in (project, elsewhere):
        folder.mkdir()
        (folder / "notes.txt").write_text("fine")
    (project / "link.txt").symlink_to(elsewhere / "notes.txt")
    (project / ".env.local").write_text("KEY=fake")
    (project / "innocent.txt").symlink_to(project / ".env.local")
    (project / "renamed.txt").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\nfake")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    monkeypatch.setenv("TMPDIR", str(project))
    monkeypatch.setattr("tempfile.tempdir", None)
    assert allowed_paths.allowed("notes.txt") == project / "notes.txt"
    for path in ("link.txt", "../elsewhere/notes.txt"):
        with pytest.raises(upload.BadFile, match="outside"):
            allowed_paths.allowed(path)
    for path in (".env.local", "innocent.txt", "renamed.txt"):
        with pytest.raises(upload.BadFile, match="never stored"):
            allowed_paths.allowed(path)
    monkeypatch.setenv("ENGRAM_FOLDERS", str(elsewhere))
    assert allowed_paths.allowed("link.txt") == elsewhere / "notes.txt"


@pytest.mark.anyio
async def test_a_file_of_secrets_is_refused_as_data_and_a_key_in_a_note_is_stored_with_a_warning(daemon):
    key, pem = "gh" + "p_" + "quokka12" * 5, b"-----BEGIN " + b"PRIVATE KEY-----"
    async with daemon.client() as client:
        for name, content in [(".env", b"A=1"), ("app\\Prod.ENV", b"A=1"), (".aws/config", b"A=1"), ("a.txt", pem)]:
            given = {"data": base64.b64encode(content).decode(), "filename": name}
            assert "never stored" in text_of(await client.call_tool("ingest", given))
        assert "Warning" in await call(client, "remember", text=f"The deploy key is {key}")
        assert "Warning" in await call(client, "working_memory", project="shop", append=key)
        assert "Warning" not in await call(client, "remember", text="The deploy key is in the safe")
        assert key in await call(client, "search", query="deploy key", mode="metadata")
    assert "Warning" in daemon.run("remember", key).stderr


def test_a_sidecar_dates_and_describes_its_picture_and_is_no_document(daemon, tmp_path):
    sidecar = {
        "description": "Picnic by the weir",
        "photoTakenTime": {"timestamp": "1500120000"},
        "geoData": {"latitude": 45.764, "longitude": 4.8357},
        "people": [{"name": "Grandmother"}],
    }
    (folder := tmp_path / "album").mkdir()
    for name, colour in [("picnic", "olive"), ("binned", "navy"), ("plain", "teal")]:
        (folder / f"{name}.jpg").write_bytes(drawing(colour=colour))
        os.utime(folder / f"{name}.jpg", (0, 1_600_000_000))
    for name, content in [("picnic.jpg", sidecar), ("binned.jpg", sidecar | {"trashed": True}), ("lost.jpg", sidecar)]:
        (folder / f"{name}.json").write_text(json.dumps(content))
    (folder / "metadata.json").write_text('{"title": "Summer, 2017"}')
    (folder / "recipe.json").write_text('{"title": "Tart", "eggs": 3}')
    done = daemon.json("ingest", folder, "--tags", "mine")
    picnic, plain, recipe = done["results"]
    assert (done["skipped"], recipe["filename"]) == (2, "recipe.json")
    assert [(one["timestamp"][:10], one["date_from"]) for one in (picnic, plain)] == [
        ("2017-07-15", "sidecar"),
        ("2020-09-13", "modified"),
    ]
    assert (picnic["description"], picnic["tags"]) == ("Picnic by the weir", ["mine", "Summer 2017", "Grandmother"])
    assert "Lyon" in picnic["place"]
    (named,) = daemon.json("ingest", *folder.glob("binned*"), "--at", "2001-02-03", "--description", "Mine")["results"]
    assert (named["timestamp"][:10], named["description"], named["lat"]) == ("2001-02-03", "Mine", 45.764)


def test_an_edited_file_replaces_its_earlier_version_only_from_the_same_machine(daemon, tmp_path, monkeypatch):
    client, path = DaemonClient(daemon.url, daemon.token), tmp_path / "rota.dat"

    def send(content, machine):
        monkeypatch.setenv("ENGRAM_HOME", str(tmp_path / machine))
        path.write_bytes(LARGE + content)
        batch = FileBatch()
        batch.gather([path])
        batch.send(client, {})
        return batch.results[0]["id"], batch.report(1)

    first, _ = send(b"1", "laptop")
    assert "replaces" not in send(b"2", "desktop")[1]
    edited, report = send(b"3", "laptop")
    assert f"It replaces {first}" in report
    assert f"It replaces {edited}" in send(b"1", "laptop")[1]  # The bytes are known, and not sent again.


def test_a_daemon_that_knows_no_hints_still_gets_the_file(tmp_path):
    class Released:
        def upload(self, path, chunks, size):
            if "modified=" in path or "origin=" in path:
                raise Refused("modified is unknown; origin is unknown", 400)
            return {"content": b"".join(chunks)}

    (tmp_path / "a.txt").write_text("Quince")
    assert upload.send_file(Released(), tmp_path / "a.txt", {}) == {"content": b"Quince"}


def test_a_takeout_folder_is_one_dated_and_placed_picture(daemon, data):
    (picnic,) = daemon.json("ingest", data / "inputs/takeout")["results"]
    assert (picnic["timestamp"][:10], picnic["place"]) == ("2017-07-15", "Lyon, France")
    assert (picnic["filename"], picnic["description"]) == ("picnic.jpg", "Picnic by the weir")
