import shutil

import numpy as np
import pytest

from memory.models import TEXT_MODELS, ModelDamaged, load_text_encoder

PASSAGES = [
    "Der Ersatzschlüssel liegt unter dem blauen Topf.",
    "备用钥匙在蓝色花盆下面。",
    "The invoice is due on Friday.",
]
# What the transformers library gives in full precision: the start of the question's vector, and its cosines.
PUBLISHED = {
    "e5-small-v2": ([-0.091, 0.088, 0.056, 0.001, 0.006, 0.005], [0.746, 0.723, 0.688]),
    "multilingual-minilm": ([-0.035, 0.031, -0.006, -0.060, 0.005, 0.0], [0.642, 0.530, 0.129]),
}


@pytest.fixture(scope="module", params=PUBLISHED)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def encoder(name, text_models_folder):
    return load_text_encoder(TEXT_MODELS[name], text_models_folder / name)


def test_it_gives_the_publishers_vectors(name, encoder):
    question, (start, cosines) = encoder.query("Where is the spare key?"), PUBLISHED[name]
    assert question[:6] == pytest.approx(start, abs=0.01)
    assert [encoder.passage(text) @ question for text in PASSAGES] == pytest.approx(cosines, abs=0.025)


def test_its_cosines_are_comparable_with_minilms(encoder):
    passages = np.array([encoder.passage(text) for text in ("Our puppy chewed the couch.", PASSAGES[2])])
    related, unrelated = encoder.comparable(passages @ encoder.query("dog damaging furniture"))
    assert unrelated < 0.2 < 0.35 < related


def test_any_string_gives_a_unit_vector(encoder):
    for odd in ("", "\x00", "caf\udce9", "𓀀 🐈 قطة", "</s> [SEP]", "x" * 2_000_000, "tea " * 5000):
        assert np.linalg.norm(encoder.passage(odd)) == pytest.approx(1, abs=1e-5)


def test_a_damaged_token_table_is_noticed(text_models_folder, tmp_path):
    folder = shutil.copytree(text_models_folder / "e5-small-v2", tmp_path / "e5-small-v2")
    with (folder / "tokens.float16").open("r+b") as table:
        table.write(b"rot")
    with pytest.raises(ModelDamaged):
        load_text_encoder(TEXT_MODELS["e5-small-v2"], folder)
