"""What each release stored still opens, whole."""

import gzip
import json
import tarfile
from pathlib import Path

import pytest

from memory import Draft, Memory, MemorySettings
from memory.conversations.working_memory import WorkingMemoryEdit
from tests.releases.keep import seen
from tests.support.memory import NO_DETECTION, hits

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/records.json"))


def test_there_are_some():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("kept_as", ["folder", "backup"])
def test_it_opens_whole_and_needs_no_indexing(release, kept_as, tmp_path, models_folder):
    if kept_as == "folder":
        with tarfile.open(release / "home.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
            archive.extractall(tmp_path)
    memory = Memory(MemorySettings(home=tmp_path / "home", models_folder=models_folder, detection=NO_DETECTION))
    try:
        if kept_as == "backup":
            memory.backups.merge([gzip.decompress((release / "backup.tar.gz").read_bytes())])
        else:
            assert memory.switches.get("privacy")
        then, now = json.loads((release / "records.json").read_text()), json.loads(json.dumps(seen(memory)))
        assert [{field: record[field] for field in old} for old, record in zip(then, now, strict=True)] == then
        # A merge checks each picture for the things that were taught.
        is_checked = kept_as == "backup" and any(record.get("taught") for record in then)
        pictures = sum(record["type"] == "image" for record in then)
        assert (memory.status()["pending"], memory.status()["readings"]) == (pictures if is_checked else 0, 1)
        assert [reminder.text for reminder in memory.reminders.standing()] == ["Water the fig"]
        assert memory.conversations.scratchpads.apply(WorkingMemoryEdit(project="shop")).text == "Next: seed data"
        assert memory.records.add([Draft(description="Back again", ref="forgotten")]) == []
        memory.catch_up()
        assert [problem for problem in memory.status()["problems"] if "has been rebuilt" not in problem] == []
        assert "spare key" in hits(memory, "what unlocks the door?", mode="semantic")[0].record.description
        tile = hits(memory, "a blue square", type="image")[0].record
        assert (tile.filename, bool(memory.picture_of(tile))) == ("Tile.png", True)
    finally:
        memory.close()
