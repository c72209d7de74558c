import shutil
from contextlib import closing

import pytest

from memory.base.heavy_worker import heavy_worker
from memory.models import PICTURE_MODEL, TEXT_MODELS, ModelCache, PictureEncoder, load_text_encoder
from memory.models.picture_gate import PictureGate
from tests.support.memory import capture, drawing, found, note

ABOUT_TEXT = "Why did we postpone the migration of the billing service?"


@pytest.fixture
def asked(monkeypatch):
    """What the picture model was asked."""
    texts, query = [], PictureEncoder.query
    monkeypatch.setattr(PictureEncoder, "query", lambda encoder, text: texts.append(text) or query(encoder, text))
    return texts


def filled(memory):
    capture(memory, drawing(), project="drawings")
    note(memory, "The migration waits for the audit")
    memory.catch_up()
    return memory


def test_only_a_question_about_text_skips_the_picture_model(open_memory, models_folder, asked):
    memory = filled(open_memory(models_folder))
    assert found(memory, ABOUT_TEXT)
    assert asked == []
    searches = [
        ("a large red circle on a white background", {}),
        ("Did you see why we postponed the migration?", {}),
        ("billing migration", {}),
        (ABOUT_TEXT, {"type": "image,note"}),
        (ABOUT_TEXT, {"project": "drawings"}),
    ]
    for count, (query, filters) in enumerate(searches, 1):
        found(memory, query, **filters)
        assert len(asked) == count, (query, filters)


def test_everything_passes_until_a_missing_or_damaged_gate_is_fitted_again(open_memory, models_folder, tmp_path, asked):
    copy = tmp_path / "models"
    shutil.copytree(models_folder / "minilm", copy / "minilm")
    (copy / PICTURE_MODEL.name).symlink_to(models_folder / PICTURE_MODEL.name)
    filled(open_memory(copy))
    for file in (copy / "minilm").glob("picture_gate_*"):
        file.write_bytes(file.read_bytes()[:500])
    memory = open_memory(copy)
    found(memory, ABOUT_TEXT)
    assert len(asked) == 1
    memory.catch_up()
    found(memory, ABOUT_TEXT)
    assert len(asked) == 1


@pytest.mark.parametrize("model", TEXT_MODELS.values(), ids=TEXT_MODELS)
def test_each_text_model_gets_a_gate_of_its_own(text_models_folder, model):
    with closing(heavy_worker()) as heavy:
        ModelCache(text_models_folder, heavy).add_picture_gate(model)
    folder = text_models_folder / model.name
    gate, encoder = PictureGate.load(folder), load_text_encoder(model, folder)
    assert gate.passes(encoder.query("Three goats stand on a pile of hay."))
    assert not gate.passes(encoder.query(ABOUT_TEXT))
