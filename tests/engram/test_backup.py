"""Backup and restore as their owner does them: by the command, against real daemons."""

import fcntl
import json
import os
import random
import socket
import stat
import subprocess
import sys
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.memory import drawing, files_holding
from tests.support.waiting import until

WITHOUT_PACKAGES = [sys.executable, "-S", "-m", "engram"]
ROOT = Path(__file__).parents[2]


def from_a_laptop(daemon, folder, *arguments):
    """With nothing installed but Python."""
    place = {"ENGRAM_HOME": str(folder / "laptop"), "ENGRAM_URL": daemon.url, "ENGRAM_TOKEN": daemon.token}
    command = [*WITHOUT_PACKAGES, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | place, cwd=ROOT, capture_output=True, text=True)


def notes(daemon):
    return sorted(hit["description"] for hit in daemon.search(type="note", limit=1000))


@pytest.fixture(scope="module")
def backup(daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    daemon.post("/api/memories", {"description": "The spare key is under the blue pot"})
    daemon.http.post("/api/files", params={"filename": "dot.jpg", "text": "a dot"}, content=drawing())
    assert "Last backup: never" in daemon.run("status").stdout
    done = from_a_laptop(daemon, folder, "backup", folder)
    assert done.returncode == 0, done.stderr
    (path,) = folder.glob("engram-*.tar")
    return path


def test_a_laptop_pulls_a_private_archive_and_status_shows_its_age(daemon, backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert daemon.token.encode() not in backup.read_bytes()
    with tarfile.open(backup) as archive:
        assert drawing() in [archive.extractfile(member).read() for member in archive]
    assert daemon.get("/api/status")["last_backup"]["age_seconds"] >= 0
    assert " ago" in daemon.run("status").stdout
    assert daemon.json("backup", "--check", str(backup))["files"] == 1


def test_a_file_that_is_no_backup_is_neither_replaced_nor_restored(daemon, tmp_path):
    (letter := tmp_path / "letter.txt").write_text("Dear all")
    for arguments in (["backup", letter], ["restore", letter], ["restore", letter, "--merge"]):
        done = daemon.run(*map(str, arguments))
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert "not a backup" in done.stderr
    assert letter.read_text() == "Dear all"
    for route in ("/api/merge", "/api/restore?overwrite=true"):
        answer = daemon.http.post(route, content=random.Random(0).randbytes(100_000))
        assert (answer.status_code, "not a backup" in answer.json()["error"]) == (400, True)
    assert daemon.run("restore", str(letter), "--merge", "--overwrite").returncode == 2


def test_restoring_starts_no_daemon_and_overwrites_a_running_one_only_when_told(make_daemon, backup, tmp_path):
    new = make_daemon("--body", "none")
    assert new.json("restore", str(backup))["files"] == 1
    assert not (new.home / "address.json").exists()
    new.start().post("/api/memories", {"description": "Added later"})
    assert notes(new) == ["Added later", "The spare key is under the blue pot"]

    refused = new.run("restore", str(backup))
    assert (refused.returncode, "--overwrite" in refused.stderr, len(notes(new))) == (1, True, 2)
    merged = from_a_laptop(new, tmp_path, "restore", backup, "--merge", "--json")
    assert (json.loads(merged.stdout)["added"], len(notes(new))) == (0, 2)

    aside = Path(new.json("restore", str(backup), "--overwrite")["set_aside"])
    assert notes(new) == ["The spare key is under the blue pot"]
    assert files_holding(aside, b"Added later")
    (picture,) = new.search(type="image")
    assert new.http.get(f"/api/memories/{picture['id']}/asset").content == drawing()
    with (new.home / "background.lock").open() as claim, pytest.raises(BlockingIOError):
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)  # As a client would that came during the restart.


def test_a_download_that_is_broken_off_holds_nothing_back(daemon, backup, tmp_path):
    content = random.Random(1).randbytes(30_000_000)
    large = daemon.http.post("/api/files", params={"filename": "zebracanary.bin"}, content=content).json()
    address = urlsplit(daemon.url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"GET /api/backup HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
        connection.sendall(head.encode())
        assert b"200 OK" in connection.recv(100)
        assert daemon.http.delete(f"/api/memories/{large['id']}").status_code == 200
        assert (daemon.home / large["asset_path"]).exists()
    until(lambda: not (daemon.home / large["asset_path"]).exists())
    until(lambda: not files_holding(daemon.home, b"zebracanary"))
    assert daemon.json("backup", str(tmp_path / "next.tar"))["files"] == 1


def test_an_empty_memory_does_not_replace_a_good_backup_and_settings_lose_their_secrets(make_daemon, backup, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    timed = make_daemon("--body", "none")
    settings = {"backup.folder": "stick", "timezone": "Asia/Tokyo", "models.endpoint_key": "fakeCanary1"}
    settings |= {"outreach.webhook_url": "http://127.0.0.1:9/fakeCanary2", "outreach.webhook_token": "fakeCanary3"}
    timed.json("config", "set", *(word for pair in settings.items() for word in pair))
    timed.start()
    until(lambda: timed.get("/api/status")["last_backup"])
    (path,) = stick.iterdir()
    assert b"fakeCanary" not in path.read_bytes()
    assert timed.json("restore", str(path), ENGRAM_HOME=str(tmp_path / "new"))["settings"]
    assert "Asia/Tokyo" in (tmp_path / "new" / "config.restored.toml").read_text()

    (nightly := tmp_path / "nightly.tar").write_bytes(backup.read_bytes())
    assert "is kept as" in timed.run("backup", str(nightly)).stdout
    assert next(tmp_path.glob("nightly.before-*.tar")).read_bytes() == backup.read_bytes()
    assert "There is no folder" in timed.run("backup", "unmounted/").stderr


def test_an_encrypted_backup_restores_only_whole_and_with_its_key(daemon, backup, make_daemon, tmp_path):
    key, other, archive, cut = (tmp_path / name for name in ("key", "other", "all.tar.age", "cut.tar.age"))
    for path in (key, other):
        daemon.json("backup", "--new-key", path)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert "left alone" in daemon.run("backup", "--new-key", key).stderr
    assert daemon.json("backup", archive, "--key", key)["encrypted"]
    assert (b"blue pot" in backup.read_bytes(), b"blue pot" in archive.read_bytes()) == (True, False)
    assert "left alone" in daemon.run("backup", archive).stderr
    assert "only a client" in from_a_laptop(daemon, tmp_path, "backup", tmp_path / "new", "--key", key).stderr
    cut.write_bytes(archive.read_bytes()[:-1000])
    fresh = make_daemon("--body", "none")
    for arguments, reason in [
        ([archive], "Name its key file"),
        ([archive, "--key", other], "does not open"),
        ([archive, "--key", tmp_path / "lost"], "cannot be read"),
        ([archive, "--key", backup], "not a key file"),
        ([cut, "--key", key], "cut short"),
    ]:
        done = fresh.run("restore", *arguments)
        assert (done.returncode, reason in done.stderr, done.stderr.count("\n")) == (1, True, 1), done.stderr
    fresh.json("config", "set", "backup.key_file", key)
    fresh.json("restore", archive)
    assert notes(fresh.start()) == notes(daemon)
    assert fresh.json("restore", archive, "--merge")["added"] == 0
    assert fresh.json("restore", backup, "--merge")["added"] == 0
    assert fresh.json("backup", tmp_path)["file"].endswith(".tar.age")
