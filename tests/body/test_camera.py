import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from body import BadCommand, CameraSettings, PartUnavailable
from body.camera.part import RECHECK_SECONDS
from body.camera.picture import photo_from_file


def encode(image, kind="JPEG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def grey(level, size=(80, 60), kind="JPEG"):
    return encode(Image.new("L", size, level), kind)


def level_at(capture, point=(5, 5)):
    return Image.open(io.BytesIO(capture.jpeg)).convert("L").getpixel(point)


def marked(**options):
    """Black and 80 by 40, with a white top left corner."""
    image = Image.new("RGB", (80, 40))
    image.paste("white", (0, 0, 16, 16))
    return encode(image, **options)


def test_with_no_source_it_sees_a_drawn_desk(body):
    capture = body.capture()
    image = Image.open(io.BytesIO(capture.jpeg))
    assert (image.format, image.size, capture.simulated) == ("JPEG", (capture.width, capture.height), True)
    assert image.entropy() > 5


def test_a_folder_is_shown_in_name_order_and_again(make_body, tmp_path):
    files = {"b.PNG": grey(100, kind="PNG"), "a.JPG": grey(50), "c.jpeg": grey(150), "._a.jpg": grey(9)}
    for name, content in (files | {"ab.jpg": b"broken", "notes.txt": b"words"}).items():
        (tmp_path / name).write_bytes(content)
    body = make_body(camera_source=tmp_path)
    captures = [body.capture() for _ in range(4)]
    assert [level_at(capture) for capture in captures] == [50, 100, 150, 50]
    assert captures[0].jpeg == files["a.JPG"]


def test_a_posted_picture_stays_in_front_of_the_source(make_body, tmp_path):
    (tmp_path / "a.jpg").write_bytes(grey(50))
    body = make_body(camera_source=tmp_path / "a.jpg")
    assert level_at(body.capture()) == 50
    body.sim.show(grey(200))
    assert [body.capture().jpeg for _ in range(2)] == [grey(200)] * 2


def test_the_metadata_of_a_posted_picture_stays_in_the_worker(make_body):
    (exif := Image.Exif())[ExifTags.Base.Make] = "Canary"
    body = make_body()
    body.sim.show(marked(exif=exif, comment=b"Canary", icc_profile=b"Canary", xmp=b"Canary") + b"Canary")
    assert b"Canary" not in (capture := body.capture()).jpeg
    assert level_at(capture, (2, 2)) > 200


def test_a_missing_source_is_a_state_that_passes(make_body, clock, tmp_path):
    body = make_body(camera_source=tmp_path / "later")
    assert "does not exist" in body.problems()[0]
    (tmp_path / "later").mkdir()
    with pytest.raises(PartUnavailable, match="no readable pictures"):
        body.capture()
    (tmp_path / "later" / "a.jpg").write_bytes(grey(50))
    clock.advance(RECHECK_SECONDS)
    assert body.problems() == []


def test_a_video_moves_on_a_second_at_each_capture(make_body, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tmp_path / "room.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=5, width=64, height=48)
        for index in range(15):
            video.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), (index * 16,) * 3))))
        video.mux(stream.encode())
    body = make_body(camera_source=tmp_path / "room.mp4")
    assert [level_at(body.capture()) for _ in range(4)] == pytest.approx([0, 80, 160, 0], abs=6)


def test_a_file_that_is_no_video_is_named(make_body, tmp_path):
    pytest.importorskip("av")
    (tmp_path / "room.mp4").write_bytes(b"not a video")
    with pytest.raises(PartUnavailable, match="cannot be read as a video"):
        make_body(camera_source=tmp_path / "room.mp4").capture()


@pytest.mark.parametrize(
    ("options", "size", "corner"),
    [
        ({"rotation": 90}, (40, 80), (37, 2)),
        ({"rotation": 180}, (80, 40), (77, 37)),
        ({"flip_horizontal": True}, (80, 40), (77, 2)),
        ({"flip_vertical": True}, (80, 40), (2, 37)),
        ({"width": 64, "height": 64}, (64, 32), (2, 2)),
        ({"width": 64, "height": 64, "rotation": 270}, (32, 64), (2, 61)),
    ],
)
def test_pictures_are_turned_flipped_and_shrunk_in_proportion(options, size, corner):
    capture = photo_from_file(marked(), CameraSettings(**options))
    assert (capture.width, capture.height) == size
    assert level_at(capture, corner) > 200


def test_a_photo_taken_sideways_is_put_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    capture = photo_from_file(marked(exif=exif), CameraSettings())
    assert (capture.width, level_at(capture, (37, 2)) > 200) == (40, True)


@pytest.mark.parametrize(("mode", "fill", "level"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 25_700, 100), ("1", 1, 255)])
def test_unusual_pixels_keep_their_look(mode, fill, level):
    assert level_at(photo_from_file(encode(Image.new(mode, (20, 20), fill), "PNG"), CameraSettings())) == level


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from([marked(), marked(kind="PNG")]), st.integers(0, 700), st.binary(max_size=20))
def test_a_damaged_picture_is_refused_or_gives_a_whole_jpeg(picture, length, junk):
    try:
        capture = photo_from_file(picture[:length] + junk, CameraSettings())
    except BadCommand:
        return
    assert Image.open(io.BytesIO(capture.jpeg)).convert("RGB").size == (capture.width, capture.height)
