"""Keeps a small data folder and a backup of this release, for all later ones to open: `python -m tests.releases.keep`.

Run it for each release that adds a step to the schema. What it has written is never changed afterwards.
"""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

from body.camera.default_scene import draw_desk
from engram import __version__
from memory import Memory, MemorySettings
from memory.api import Teaching
from tests.support.backups import furnish, packed
from tests.support.memory import MovedClock, capture, note, upload
from tests.support.models import MODELS_FOLDER


def seen(memory):
    records = memory.records.page(0, 1000)[0]
    for record in records:
        if record["asset_path"]:
            record["sha256"] = hashlib.sha256(memory.file_of(memory.records.get(record["id"])).read_bytes()).hexdigest()
    return records


def add_the_rest(memory):
    """What `furnish` leaves out: statements, a file's versions, detections and a taught thing."""
    note(memory, "Never commit on main", kind="rule", project="shop")
    note(memory, "Order the tiles", kind="task", done=True)
    for text in (b"Buy flour", b"Buy flour and yeast"):
        upload(memory, text, {"origin": "shopping"}, filename="Shopping 2026-03-01.txt")
    draw_desk().resize((640, 480)).save(jpeg := io.BytesIO(), "JPEG")
    desk = capture(memory, jpeg.getvalue())
    memory.catch_up()
    memory.things.teach(Teaching(name="my mug", id=desk.id))


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main():
    (target := Path(__file__).with_name(__version__)).mkdir()
    with tempfile.TemporaryDirectory() as home:
        memory = Memory(MemorySettings(home=home, models_folder=MODELS_FOLDER), clock=MovedClock())
        memory.days.step()
        furnish(memory).forget([note(memory, "A forgotten note", ref="forgotten").id])
        add_the_rest(memory)
        memory.clock.advance(86_400)
        memory.days.step()
        memory.catch_up()
        (target / "records.json").write_text(json.dumps(seen(memory), indent=1) + "\n")
        (target / "backup.tar.gz").write_bytes(gzip.compress(packed(memory)))
        memory.close()
        shutil.rmtree(Path(home, "chroma"))  # Any release can rebuild it, and its files hold uninitialised memory.
        with tarfile.open(target / "home.tar.gz", "w:gz") as archive:
            archive.add(home, "home", filter=without_owner)


if __name__ == "__main__":
    main()
