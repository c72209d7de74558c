"""A memory with something of everything in it, and ways to compare and to harm one."""

import io
import json
import sqlite3
import tarfile
from contextlib import closing

from memory import Draft
from memory.backup import archive
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.store import integrity
from tests.support.conversations import tool, turn
from tests.support.memory import capture, drawing, note, upload


def furnish(memory):
    key = note(memory, "The spare key is under the blue pot", tags=["Home"], pinned=True, lat=45.76, lon=4.83)
    plan = note(memory, "Repot the fig in spring", ref="plan-1", timestamp="2025-03-01T09:00+09:00")
    memory.links.set(plan.id, "led_to", key.id)
    capture(memory, drawing("circle", "red"))
    upload(memory, drawing("square", "blue", "PNG"), filename="Tile.png", extracted_text="bathroom tile")
    upload(memory, "Boiler manual: bleed the radiators in Zürich every October.".encode(), filename="boiler.txt")
    memory.readings.add(21.5, 40, simulated=True)
    memory.reminders.add(Draft(type="reminder", description="Water the fig"), "when_touched", "", None)
    memory.switches.set("privacy", "command")
    steps = tool("Edit", "src/db.ts"), "We decided to use Prisma as the ORM, because it has migrations."
    memory.conversations.take(turn("Which ORM should we use?", *steps))
    memory.conversations.scratchpads.apply(WorkingMemoryEdit(project="shop", append="Next: seed data", status="paused"))
    memory.catch_up()
    return memory


def contents(memory):
    """All that an owner can see of it."""
    records = {entry["id"]: entry for entry in memory.records.page(0, 10_000)[0]}
    for memory_id, entry in records.items():
        if entry.pop("asset_path"):
            record = memory.records.get(memory_id)
            entry |= {"bytes": memory.file_of(record).read_bytes(), "picture": memory.picture_of(record)}
    return {
        "records": records,
        "reminders": memory.reminders.standing(),
        "readings": memory.status()["readings"],
        "projects": memory.conversations.projects.all(),
        "scratchpad": memory.conversations.scratchpads.apply(WorkingMemoryEdit(project="shop")),
    }


def snapshot(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


def packed(memory):
    with memory.backups.pack() as chunks:
        return b"".join(chunks)


def members(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as opened:
        return {member.name: opened.extractfile(member).read() for member in opened if member.name != archive.SEAL}


def sealed(files):
    """An archive whose checksum is right, whatever it holds."""
    writer = archive.Writer(0)
    return b"".join([*(piece for name, data in files.items() for piece in writer.member(name, len(data), [data]))]) + (
        writer.seal()
    )


def with_sql(content, script, scratch):
    files = members(content)
    (path := scratch / "edited.db").write_bytes(files["metadata.db"])
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return sealed(files | {"metadata.db": path.read_bytes()})


def with_manifest(content, **changes):
    files = members(content)
    manifest = json.loads(files[archive.MANIFEST]) | changes
    return sealed(files | {archive.MANIFEST: json.dumps(manifest).encode()})


def spoil_page_holding(path, needle):
    """Overwrites the page of `records` that holds these bytes, as a failing card might."""
    with closing(integrity.read_only(path)) as db:
        (size,) = db.execute("PRAGMA page_size").fetchone()
    content = bytearray(path.read_bytes())
    start = content.index(needle) // size * size
    content[start : start + size] = b"\xff" * size
    path.write_bytes(content)
