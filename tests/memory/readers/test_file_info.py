import struct
import subprocess
import sys
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from memory.readers import deadline_seconds, identify
from memory.readers.formats import format_of
from tests.memory.readers.samples import docx, encoded, film

PICTURE = Image.new("RGB", (16, 16))


@pytest.mark.parametrize(
    ("content", "name", "extension"),
    [
        (b"a,b\n1,2\n", "TABLE.CSV", "csv"),
        (b"BM is how this note begins", "x.bmp", "txt"),
        (b"print(1)", "../../x.p/y", "txt"),
        (b"<!-- saved -->\n<!DOCTYPE html><p>hi", "page", "html"),
        (b"<p align=center>Title</p>\n# Hi", "README.md", "md"),
        (b"From: me\nSubject: a plan\n\nhello", "memo.txt", "txt"),
        (b"From: a@example.org\nMessage-ID: <1@example.org>\n\nhello", "1234", "eml"),
        ("sixteen bits".encode("utf-16"), "", "txt"),
        (("x" + "é" * 40_000).encode(), "", "txt"),
        (bytes(range(256)) * 4, "notes.txt", "bin"),
        (b"", "empty.txt", "bin"),
        (docx("<p/>" * 100)[:-30], "", "docx"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_name_only_chooses_among_text_formats(saved, content, name, extension):
    assert identify(saved(content), name).extension == extension


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_an_offset_and_a_southern_position_are_read(saved, format):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {0x9003: "2024:02:29 23:50:00", 0x9011: "-03:30"}
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 0.0)}
    kind = identify(saved(encoded(PICTURE, format, exif=exif.tobytes())), "")
    assert (kind.taken_at.isoformat(), kind.lat, kind.lon) == ("2024-02-29T23:50:00-03:30", -33.5, -70.25)


def test_an_unset_clock_and_no_fix_give_nothing(saved):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {0x9003: "0000:00:00 00:00:00"}
    exif[ExifTags.IFD.GPSInfo] = {2: (0.0, 0.0, 0.0), 4: (0.0, 0.0, 0.0)}
    kind = identify(saved(encoded(PICTURE, "JPEG", exif=exif)), "")
    assert (kind.type, kind.taken_at, kind.lat) == ("image", None, None)


def test_headers_past_a_limit_are_refused_but_a_200_megapixel_photo_is_not(saved):
    png = bytearray(encoded(PICTURE, "PNG"))
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    assert "50,000 × 50,000 pixels" in identify(saved(png), "").refusal

    jpeg = bytearray(encoded(PICTURE, "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 12_240, 16_320)
    assert identify(saved(jpeg), "").refusal is None

    assert "20,000 pages" in identify(saved(b"%PDF-1.4\n1 0 obj<</Count 20000/Type/Pages>>endobj"), "").refusal

    bomb = bytearray(docx(""))
    struct.pack_into("<I", bomb, bomb.rindex(b"PK\x01\x02") + 24, 4_000_000_000)
    assert "unpacks to 4,000 MB" in identify(saved(bomb), "").refusal
    assert "cannot be limited" in identify(saved(docx("", method=zipfile.ZIP_BZIP2)), "").refusal


def test_a_longer_recording_gets_a_longer_deadline(saved):
    short, long = (deadline_seconds(saved(film(["red"], seconds_each=length)), "mp4") for length in (1, 61))
    assert long - short == pytest.approx(240)


SEEDS = [*(encoded(PICTURE, name) for name in ("JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP")), docx(""), film(["red"])]


@given(st.sampled_from(SEEDS), st.integers(0, 400), st.binary(max_size=30), st.booleans())
def test_damage_never_raises(tmp_path_factory, seed, at, damage, cut):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(seed[:at] + damage + (b"" if cut else seed[at + len(damage) :]))
    kind = identify(path, "")
    assert kind.type == format_of(kind.extension).type
    assert deadline_seconds(path, kind.extension) > 0


def test_the_daemon_imports_no_heavy_library():
    heavy = "{'av', 'ctranslate2', 'cv2', 'onnxruntime', 'openpyxl', 'pypdfium2'}"
    program = f"import sys, memory.readers; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
