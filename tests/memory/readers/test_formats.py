import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import memory
from engram.client.capture.media import MEDIA
from memory.readers.formats import FORMATS

TOY_ROW = """    Format("toy", "document", "documents.toy", rb"TOY\\x00"),\n"""
TOY_READER = """
def read(path, extension, builder):
    builder.add_text(path.read_bytes()[4:][::-1].decode(), "side 1")
"""
INGEST_AND_SEARCH = """
from memory import Draft, Memory, MemorySettings, Query

memory = Memory(MemorySettings(home="home", models_folder="no-models", models={"fetch": False}))
with memory.receive(18) as upload:
    upload.write(b"TOY\\0" + b"a spinning top"[::-1])
    memory.records.add_file(upload, Draft())
memory.catch_up()
(hit,) = memory.search(Query(query="spinning")).hits
print(hit.record.type, memory.file_of(hit.record).suffix, hit.where, hit.record.extracted_text, sep="|")
memory.close()
"""


def test_every_known_format_has_a_reader():
    for row in FORMATS.values():
        assert row.type == "file" or importlib.import_module(f"memory.readers.{row.reader}").read


def test_a_new_format_is_one_reader_and_one_row(tmp_path):
    """In a copy of the package, because the reader runs in another process."""
    readers = shutil.copytree(Path(memory.__file__).parent, tmp_path / "memory") / "readers"
    (readers / "documents" / "toy.py").write_text(TOY_READER)
    table = readers / "formats.py"
    table.write_text(table.read_text().replace("_ROWS = (\n", "_ROWS = (\n" + TOY_ROW))
    (tmp_path / "ingest.py").write_text(INGEST_AND_SEARCH)
    printed = subprocess.check_output([sys.executable, tmp_path / "ingest.py"], cwd=tmp_path, text=True)
    assert printed == "document|.toy|side 1|a spinning top\n"


def test_the_client_captures_the_media_of_the_table():
    captured = {{".jpeg": "jpg", ".tif": "tiff"}.get(suffix, suffix[1:]) for suffix in MEDIA}
    media = {row.extension for row in FORMATS.values() if row.type in ("image", "audio", "video")}
    assert captured <= {row.extension for row in FORMATS.values() if row.reader}
    assert media - captured == {"aac", "aiff", "amr", "avi", "ogv", "opus", "weba"}
