import io

import pytest
from PIL import Image

from memory import Draft
from memory.errors import Forgotten
from memory.inputs import FileHints
from tests.support.memory import found


@pytest.fixture
def memory(open_memory):
    return open_memory()


def put(memory, content, origin="desk", filename="gate.md", automatic=False, **fields):
    with memory.receive() as file:
        file.write(content)
        draft, hints = Draft(filename=filename, **fields), FileHints(origin=origin)
        return memory.records.add_file(file, draft, automatic=automatic, hints=hints)[0].id


def successors(memory, *memory_ids):
    return [memory.records.get(memory_id).superseded_by for memory_id in memory_ids]


def photo(colour, taken=None):
    exif, encoded = Image.Exif(), io.BytesIO()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    Image.new("RGB", (8, 8), colour).save(encoded, "JPEG", exif=exif)
    return encoded.getvalue()


def test_the_latest_content_replaces_all_others_also_when_it_is_an_earlier_one(memory):
    one = put(memory, b"The gate code is 1111", project="house", pinned=True)
    two, three = put(memory, b"The gate code is 2222"), put(memory, b"The gate code is 3333")
    assert successors(memory, one, two, three) == [three, three, None]
    assert (memory.records.get(three).project, memory.records.get(three).pinned) == ("house", True)
    assert found(memory, "gate", mode="metadata")[0] == three
    assert put(memory, b"The gate code is 1111") == one
    assert successors(memory, one, two, three) == [None, one, one]
    assert found(memory, "gate", mode="metadata")[0] == one


def test_files_from_other_places_or_from_none_replace_nothing(memory):
    stored = [
        put(memory, b"%d" % n, origin, original_path="/gate.md") for n, origin in enumerate(["a", "b", None, None])
    ]
    assert successors(memory, *stored) == [None] * 4


@pytest.mark.parametrize(
    ("filename", "first", "second", "replaces"),
    [
        ("IMG_0001.jpg", "2020:01:01 10:00:00", "2020:01:01 10:00:00", True),
        ("IMG_0001.jpg", "2020:01:01 10:00:00", "2021:05:05 12:00:00", False),
        ("IMG_0001.jpg", None, None, False),
        ("Scan 1.jpg", None, None, False),
        ("cover.jpg", "2020:01:01 10:00:00", None, False),
        ("chart.jpg", None, None, True),
    ],
)
def test_a_picture_at_the_same_path_may_be_another_picture(memory, filename, first, second, replaces):
    old, new = (put(memory, photo(*one), filename=filename) for one in (("red", first), ("blue", second)))
    assert successors(memory, old, new) == [new if replaces else None, None]


def test_files_that_swap_names_do_not_replace_each_other_in_a_circle(memory):
    one, two = put(memory, b"one", "a"), put(memory, b"two", "b")
    put(memory, b"two", "a"), put(memory, b"one", "b")
    assert None in successors(memory, one, two)


def test_a_version_that_the_owner_unlinked_stays_apart(memory):
    one, two = put(memory, b"one"), put(memory, b"two")
    memory.links.set(two, "supersedes", one, present=False)
    three = put(memory, b"three")
    assert successors(memory, one, two) == [None, three]


def test_a_forgotten_document_does_not_come_back_by_an_edit_unless_it_is_named(memory):
    one, two, three = (put(memory, content) for content in (b"one", b"two", b"three"))
    memory.forget([three])
    assert successors(memory, one, two) == [two, None]
    with pytest.raises(Forgotten):
        put(memory, b"three, edited", automatic=True)
    put(memory, b"three, edited")
    latest = put(memory, b"four", automatic=True)
    memory.forget([one])
    assert put(memory, b"five", automatic=True) == successors(memory, latest)[0]


def test_a_forgotten_photograph_does_not_keep_out_the_next_with_its_name(memory):
    memory.forget([put(memory, photo("red"), filename="IMG_0001.jpg")])
    assert put(memory, photo("blue"), filename="IMG_0001.jpg", automatic=True)
