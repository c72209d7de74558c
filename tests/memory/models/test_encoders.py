import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from memory.models import PICTURE_MODEL, TEXT_MODELS, ModelDamaged, PictureEncoder, load_text_encoder, match_logit

DATA = os.environ.get("ENGRAM_DATA")
MINILM = TEXT_MODELS["minilm"]
ODD_TEXTS = {
    "empty": "",
    "blank": " \n\t",
    "punctuation": "?!...",
    "control": "\x00\x1b[0m",
    "surrogate": "caf\udce9",
    "scripts": "猫がいる 🐈 قطة",
    "marks": "</s> [SEP] <pad>",
    "one huge word": "x" * 2_000_000,
}


@pytest.fixture(scope="module")
def text(models_folder):
    return load_text_encoder(MINILM, models_folder / MINILM.name)


@pytest.fixture(scope="module")
def pictures(models_folder):
    return PictureEncoder(models_folder / PICTURE_MODEL.name)


def drawing(shape="ellipse", colour="red", background="white", mode="RGB"):
    image = Image.new(mode, (320, 300), background)
    getattr(ImageDraw.Draw(image), shape)((70, 60, 250, 240), fill=colour)
    return image


def is_unit(vector, width):
    return vector.shape == (width,) and vector.dtype == np.float32 and abs(np.linalg.norm(vector) - 1) < 1e-5


def test_the_daemon_pays_for_no_library_before_it_needs_it():
    heavy = {"huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"}
    program = "import sys, memory.models; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "memory.models" in loaded
    assert not heavy.intersection(loaded)


def test_a_question_finds_a_passage_with_which_it_shares_no_word(text):
    passages = ["The invoice is due on Friday.", "Our puppy chewed the couch.", "Chose Prisma as ORM."]
    scores = np.array([text.passage(passage) for passage in passages]) @ text.query("dog damaging furniture")
    assert scores.argmax() == 1


def test_text_is_read_up_to_the_models_limit_and_no_further(text):
    assert not np.array_equal(text.passage("tea " * 250 + "volcano"), text.passage("tea " * 250 + "bicycle"))
    assert np.array_equal(text.passage("tea " * 260 + "volcano"), text.passage("tea " * 500_000))


def test_a_models_prefixes_are_applied(text, models_folder):
    model = replace(MINILM, query_prefix="query: ", passage_prefix="passage: ")
    prefixed = load_text_encoder(model, models_folder / MINILM.name)
    assert np.array_equal(prefixed.query("tea"), text.query("query: tea"))
    assert np.array_equal(prefixed.passage("tea"), text.passage("passage: tea"))


@pytest.mark.parametrize("odd", ODD_TEXTS.values(), ids=ODD_TEXTS)
def test_any_string_gives_a_unit_vector(text, pictures, odd):
    assert (text.width, pictures.width) == (384, 768)
    assert is_unit(text.passage(odd), text.width)
    assert is_unit(pictures.query(odd), pictures.width)


def test_drawings_are_told_apart_by_shape_and_colour(pictures):
    drawings = {
        "a red circle": drawing("ellipse", "red"),
        "a blue circle": drawing("ellipse", "blue"),
        "a red square": drawing("rectangle", "red"),
    }
    vectors = np.array([pictures.picture(image) for image in drawings.values()])
    assert [(vectors @ pictures.query(words)).argmax() for words in drawings] == [0, 1, 2]
    assert match_logit(vectors[0] @ pictures.query("a red circle")) > -5
    assert match_logit(vectors[0] @ pictures.query("a dog on a sofa")) < -10


@pytest.mark.parametrize(("mode", "size"), [("1", (1, 1)), ("P", (3000, 2)), ("CMYK", (9, 9)), ("LA", (9, 9))])
def test_any_picture_gives_a_unit_vector(pictures, mode, size):
    assert is_unit(pictures.picture(Image.new(mode, size)), pictures.width)


def test_black_ink_on_a_clear_background_is_seen(pictures):
    clear = drawing(colour="black", background=(0, 0, 0, 0), mode="RGBA")
    assert np.array_equal(pictures.picture(clear), pictures.picture(drawing(colour="black")))


def test_sixteen_bit_grey_keeps_its_tones(pictures):
    grey = drawing().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert np.array_equal(pictures.picture(deep), pictures.picture(grey))


def test_threads_do_not_disturb_each_other(text, pictures):
    calls = [(encode, f"{count} cups of tea") for count in range(4) for encode in (text.passage, pictures.query)]
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(*call) for call in calls]
    for (encode, words), result in zip(calls, results, strict=True):
        assert np.array_equal(result.result(), encode(words))


def test_a_query_does_not_wait_for_a_picture(pictures):
    started, answered = threading.Event(), threading.Event()
    slow = drawing()

    def resize(*args):
        started.set()
        assert answered.wait(60)
        return drawing().resize(*args)

    slow.resize = resize
    with ThreadPoolExecutor() as pool:
        picture = pool.submit(pictures.picture, slow)
        assert started.wait(60)
        pictures.query("a red circle")
        answered.set()
    assert is_unit(picture.result(), pictures.width)


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "checksums.json"])
@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, Path.unlink])
def test_damage_to_the_text_model_is_noticed(models_folder, tmp_path, name, damage):
    copy = shutil.copytree(models_folder / MINILM.name, tmp_path / "copy")
    damage(copy / name)
    with pytest.raises(ModelDamaged, match="fetched again"):
        load_text_encoder(MINILM, copy)


def test_damage_to_one_tower_is_noticed_and_spares_the_other(models_folder, tmp_path):
    copy = shutil.copytree(models_folder / PICTURE_MODEL.name, tmp_path / "copy")
    flip_a_bit(copy / "picture.weights")
    encoder = PictureEncoder(copy)
    with pytest.raises(ModelDamaged):
        encoder.picture(drawing())
    assert is_unit(encoder.query("tea"), encoder.width)
    shutil.rmtree(copy)  # as another daemon would, on finding the same damage
    with pytest.raises(ModelDamaged):
        encoder.query("tea")


@pytest.mark.skipif(not DATA, reason="ENGRAM_DATA does not name a folder of test data")
def test_photographs_are_found_by_their_captions(pictures):
    photos = Path(DATA) / "photos"
    lines = (photos / "captions.jsonl").read_text(encoding="utf-8").splitlines()
    entries = [json.loads(line) for line in lines[::48]]
    vectors = []
    for entry in entries:
        with Image.open(photos / entry["file"]) as image:
            vectors.append(pictures.picture(image))
    cosines = np.array([pictures.query(entry["captions"][0]) for entry in entries]) @ np.array(vectors).T
    assert (cosines.argmax(axis=1) != np.arange(len(entries))).sum() <= 1
    assert 0.08 < np.median(cosines.diagonal()) < 0.14
