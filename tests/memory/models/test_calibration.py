import numpy as np
import pytest

from memory.models import TEXT_MODELS, load_text_encoder
from memory.models.calibration import ANSWERS, QUESTIONS, calibrate

COSINES = np.array([-0.1, 0.2, 0.9], np.float32)


@pytest.fixture(scope="module")
def minilm(models_folder):
    return load_text_encoder(TEXT_MODELS["minilm"], models_folder / "minilm")


def test_minilm_is_the_scale(minilm):
    assert np.array_equal(minilm.comparable(COSINES), COSINES)
    measured = calibrate([minilm.query(text) for text in QUESTIONS], [minilm.passage(text) for text in ANSWERS])
    assert measured(COSINES) == pytest.approx(COSINES, abs=0.02)


def test_cosines_that_are_squeezed_together_are_spread_out_again(minilm):
    def squeezed(texts):
        return [np.append(minilm.passage(text) * 0.2**0.5, 0.8**0.5) for text in texts]

    assert calibrate(squeezed(QUESTIONS), squeezed(ANSWERS))(0.8 + 0.2 * COSINES) == pytest.approx(COSINES, abs=0.02)


@pytest.mark.parametrize("vectors", [np.random.default_rng(0).normal(size=(40, 64)) / 8, np.ones((40, 64)) / 8])
def test_vectors_without_meaning_are_refused(vectors):
    with pytest.raises(ValueError, match="do not tell"):
        calibrate(list(vectors[:20]), list(vectors[20:]))
