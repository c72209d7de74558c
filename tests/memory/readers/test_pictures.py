import sys

import numpy as np
import pytest
from PIL import Image

from memory.errors import Unreadable
from memory.readers import seems_to_hold_text
from tests.memory.readers.samples import encoded, lettered, places


def frame(reading):
    return Image.open(reading.frames[0].path)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP"])
def test_a_picture_gives_a_frame_and_a_thumbnail(reading_of, format):
    reading = reading_of(encoded(Image.new("RGB", (2000, 1000), "red"), format), ocr=False)
    assert (frame(reading).size, Image.open(reading.thumbnail).size) == ((1568, 784), (320, 160))
    assert frame(reading).getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=5)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_picture_is_turned_once(reading_of, format):
    image, exif = Image.new("RGB", (80, 40)), Image.Exif()
    image.paste("white", (0, 0, 20, 20))
    exif[0x0112] = 6
    upright = frame(reading_of(encoded(image, format, exif=exif.tobytes()), ocr=False))
    assert upright.size == (40, 80)
    assert upright.getpixel((35, 5))[0] > 200


def test_sixteen_bits_are_not_clipped(reading_of):
    ramp = Image.fromarray(np.tile(np.arange(0, 65_536, 256, dtype=np.uint16), (16, 1)))
    assert frame(reading_of(encoded(ramp, "PNG"), ocr=False)).getpixel((128, 8))[0] == pytest.approx(128, abs=4)


def test_each_page_of_a_tiff_is_read(reading_of):
    tiff = encoded(lettered("First sheet").convert("1"), "TIFF", save_all=True, append_images=[lettered("Boiler")])
    assert places(reading_of(tiff)) == [("page 1", "First sheet"), ("page 2", "Boiler")]


def test_a_scrolling_screenshot_is_read_once_across_its_strips(reading_of):
    tall = lettered("Order 48213", size=(400, 3000), at=(20, 1480))
    assert places(reading_of(encoded(tall, "PNG"))) == [(None, "Order 48213")]


def test_white_letters_on_nothing_are_read(reading_of):
    logo = lettered("Night market", ink="white", ground=(255, 255, 255, 0), mode="RGBA")
    assert places(reading_of(encoded(logo, "PNG"))) == [(None, "Night market")]


@pytest.mark.parametrize("size", [(1, 1), (3000, 20), (9, 3000)])
def test_a_sliver_is_a_picture_too(reading_of, size):
    reading = reading_of(encoded(Image.new("RGB", size), "PNG"))
    assert (len(reading.frames), reading.sections, reading.problem) == (1, [], None)
    assert not seems_to_hold_text(Image.new("RGB", size))


def test_a_cut_off_jpeg_says_so(reading_of):
    with pytest.raises(Unreadable, match="cut off"):
        reading_of(encoded(lettered("Half"), "JPEG")[:1500])


def test_a_label_held_up_seems_to_hold_text():
    room = Image.linear_gradient("L").resize((1280, 960)).convert("RGB")
    assert not seems_to_hold_text(room)
    room.paste(lettered("Router password\nblue-kitchen-48213", size=(500, 160)).rotate(5), (400, 300))
    assert seems_to_hold_text(room)


def test_a_drawing_is_rendered_without_the_files_that_it_names(reading_of, tmp_path):
    Image.new("RGB", (9, 9), "red").save(private := tmp_path / "private.png")
    reading = reading_of(
        f"""<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]><svg xmlns="&ns;" width="10cm" height="5cm">
        <rect width="100%" height="100%" fill="blue"/><image href="{private}" width="200" height="200"/>
        <text x="300" y="170">Fuse<tspan dy="9">box</tspan></text></svg>""".encode()
    )
    assert places(reading) == [(None, "Fuse box")]
    assert frame(reading).getpixel((200, 200)) == pytest.approx((0, 0, 255), abs=5)
    assert frame(reading).size == pytest.approx((1568, 784), abs=2)


@pytest.mark.parametrize("entities", ['<!ENTITY a "ha"><!ENTITY b "&a;&a;">', '<!ENTITY b SYSTEM "private.txt">'])
def test_a_drawing_with_multiplying_or_outside_entities_is_not_read(reading_of, entities):
    with pytest.raises(Unreadable, match="entities"):
        reading_of(f"<!DOCTYPE svg [{entities}]><svg><text>&b;</text></svg>".encode())


def test_a_missing_extra_is_named(reading_of, monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    monkeypatch.delitem(sys.modules, "memory.readers.images.svg", raising=False)
    with pytest.raises(Unreadable, match=r"engram-pi\[media\]"):
        reading_of(b"<svg/>")
