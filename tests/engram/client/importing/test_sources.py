"""The view over files, folders and zips."""

import pytest

from engram.client.importing import zips
from engram.client.importing.sources import Sources


def test_several_zips_and_their_nested_parts_form_one_tree(make_zip, tmp_path):
    inner = make_zip("inner.zip", {"album/b.json": "beside"}).read_bytes()
    parts = [
        make_zip("1.zip", {"album/a.jpg": "x", "__MACOSX/album/._a.jpg": "x"}),
        make_zip("2.zip", {"p.zip": inner}),
    ]
    with Sources(parts) as sources:
        picture, sidecar = sources.unclaimed
        assert sources.find(picture.path.with_name("b.json")).text() == "beside"
        assert sidecar.location == f"{tmp_path}/2.zip/p.zip/album/b.json"


@pytest.mark.parametrize("name", ["../a.md", "a/../../b.md", "/etc/a.md", "..\\a.md", "C:\\a.md"])
def test_a_zip_with_a_path_that_climbs_out_is_refused_whole(make_zip, name):
    with Sources([make_zip("bad.zip", {"fine.md": "x", name: "x"})]) as sources:
        assert (sources.unclaimed, "outside the zip" in sources.failures[0]) == ([], True)


def test_zips_with_too_many_too_large_or_too_deep_entries_are_refused(make_zip, monkeypatch):
    monkeypatch.setattr(zips, "MAX_ENTRIES", 10)
    monkeypatch.setattr(zips, "ALWAYS_ALLOWED_BYTES", 1000)
    deep = make_zip("deep.zip", {"a": "x"})
    for _ in range(3):
        deep = make_zip("deep.zip", {"a.zip": deep.read_bytes()})
    cut = make_zip("cut.zip", {"a": "x" * 100})
    cut.write_bytes(cut.read_bytes()[:-30])
    named = [make_zip("many.zip", dict.fromkeys("abcdefghijk", "x")), make_zip("bomb.zip", {"a": bytes(1 << 20)})]
    with Sources([*named, deep, cut]) as sources:
        assert sources.unclaimed == []
        for failure, words in zip(sources.failures, ["entries", "too large", "deep", "incomplete"], strict=True):
            assert words in failure
