import shutil

import numpy as np
import pytest
from faster_whisper import decode_audio
from PIL import Image

from memory.errors import Unreadable
from memory.models import ModelDamaged
from memory.readers import identify
from tests.memory.readers.samples import film, sound


@pytest.fixture
def pangram(data):
    return decode_audio(str(data / "formats/pangram.ogg"))


@pytest.mark.parametrize(
    ("format", "codec", "extension"), [("mp3", "mp3", "mp3"), ("mp4", "aac", "m4a"), ("webm", "libopus", "weba")]
)
def test_speech_in_other_containers(saved, reading_of, speech_model, pangram, format, codec, extension):
    content = sound(pangram, format, codec)
    kind = identify(saved(content), "memo.mp4")
    assert (kind.type, kind.extension) == ("audio", extension)
    assert "quick brown fox" in reading_of(content, speech_model=speech_model).sections[0].text


def test_words_at_the_end_of_a_stretch_are_whole_and_timed(reading_of, speech_model, pangram):
    content = sound(np.concatenate([np.zeros(119 * 16_000, np.float32), pangram]), "flac", "flac")
    (section,) = reading_of(content, speech_model=speech_model).sections
    assert "quick brown fox jumps" in section.text
    assert section.seconds == pytest.approx(119, abs=1)
    assert section.where in ("1:58", "1:59")


def test_speech_without_its_model_or_with_a_damaged_one(reading_of, speech_model, pangram, tmp_path):
    content = sound(pangram, "wav", "pcm_s16le")
    with pytest.raises(Unreadable, match="speech model"):
        reading_of(content)
    damaged = shutil.copytree(speech_model, tmp_path / "model", ignore=shutil.ignore_patterns("model.bin"))
    with pytest.raises(ModelDamaged):
        reading_of(content, speech_model=damaged)


@pytest.mark.parametrize(
    "making",
    [
        {},
        {"seconds_each": 60},
        {"format": "mov"},
        {"format": "webm", "codec": "libvpx"},
        {"format": "webm", "codec": "libvpx", "options": {"live": "1"}},
    ],
    ids=str,
)
def test_each_scene_is_kept_once_with_its_time(reading_of, making):
    reading = reading_of(film(["red", "lime", "red", "blue"], **making))
    assert [np.argmax(Image.open(frame.path).getpixel((99, 50))) for frame in reading.frames] == [0, 1, 2]
    assert [frame.seconds // making.get("seconds_each", 3) for frame in reading.frames] == [0, 1, 3]
    assert reading.problem is None


def test_a_phone_video_is_upright_dated_and_placed(saved, reading_of):
    fields = {"creation_time": "2024-05-01T08:00:00Z", "location": "+48.8577+002.2950/"}
    content = film(["black"], "mov", rotation=-90, fields=fields)
    kind, reading = identify(saved(content), ""), reading_of(content)
    assert (kind.extension, kind.lat, kind.lon) == ("mov", 48.8577, 2.295)
    assert reading.taken_at.isoformat() == "2024-05-01T08:00:00+00:00"
    upright = Image.open(reading.frames[0].path)
    assert upright.size == (64, 128)
    assert upright.getpixel((58, 5))[0] > 200
