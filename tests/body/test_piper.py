import wave
from contextlib import closing

import numpy as np
import pytest

from body import PartUnavailable, VoiceSettings
from body.voice.synthesizers import Piper
from memory.base.heavy_worker import heavy_worker
from memory.models import ModelCache
from memory.models.catalogue import VOICE_MODEL

pytest.importorskip("piper", reason="needs the piper extra")


@pytest.fixture(scope="module")
def model(models_folder):
    with closing(heavy_worker()) as heavy:
        return ModelCache(models_folder, heavy).fetch(VOICE_MODEL) / "model.onnx"


def test_piper_speaks_at_the_volume_that_is_set(model, tmp_path):
    piper = Piper(VoiceSettings(piper_model=model))
    piper.write_wav("...", str(tmp_path / "speech.wav"), 0.25)
    piper.write_wav("Tea is [[ready]]", str(tmp_path / "speech.wav"), 0.25)
    with wave.open(str(tmp_path / "speech.wav")) as speech:
        samples = np.frombuffer(speech.readframes(speech.getnframes()), np.int16)
        assert len(samples) > speech.getframerate() / 2
    assert 0.2 < np.abs(samples).max() / 32768 <= 0.25


def test_the_body_speaks_through_piper_and_a_missing_voice_is_named(make_body, model, tmp_path):
    assert make_body(voice={"driver": "piper", "piper_model": model}).speak("Hello").wait(120)
    body = make_body(voice={"driver": "piper", "piper_model": tmp_path / "gone.onnx"})
    with pytest.raises(PartUnavailable, match=r"gone\.onnx.*engram models"):
        body.speak("Hello").wait(120)
