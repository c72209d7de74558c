"""Uploads are identified outside the process that owns the memory."""

import os
import signal

import pytest
from PIL import Image

from memory.errors import Unreadable
from memory.readers import file_info, header_worker
from tests.support.memory import drawing, found, upload


def test_no_parser_sees_an_upload_in_this_process(open_memory, monkeypatch):
    memory, exif = open_memory(), Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2019:07:14 10:30:00"
    Image.new("RGB", (8, 8)).save(photo := memory.settings.home / "photo.webp", exif=exif.tobytes())
    monkeypatch.setattr(file_info, "with_headers", lambda *_: pytest.fail("parsed in the daemon"))
    record, _ = upload(memory, photo.read_bytes())
    assert (record.type, f"{record.timestamp:%Y-%m-%d}") == ("image", "2019-07-14")


def test_a_parser_that_hangs_or_crashes_costs_only_that_upload(open_memory, monkeypatch):
    memory = open_memory()
    first, _ = upload(memory, drawing())
    with monkeypatch.context() as patch:
        patch.setattr(header_worker, "DEADLINE_SECONDS", 0.3)
        os.kill(memory._headers._worker.pid, signal.SIGSTOP)
        with pytest.raises(Unreadable, match=r"not stored.*no answer"):
            upload(memory, drawing(colour="blue"))
    for _ in range(3):
        worker = memory._headers._worker
        monkeypatch.setattr(worker, "_startup", ("os:_exit", (139,), *worker._startup[2:]))
        with pytest.raises(Unreadable, match=r"not stored.*status 139"):
            upload(memory, drawing(colour="blue"))
    second, _ = upload(memory, drawing(colour="blue"))
    assert set(found(memory)) == {first.id, second.id}
    assert not list((memory.settings.home / "incoming").iterdir())
