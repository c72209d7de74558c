"""What is kept between searches never changes what is found."""

import random

import pytest

from memory import Changes
from memory.search import scope_cache
from memory.search.query import Query
from memory.search.searcher import Searcher
from memory.vectors import scan_cache
from tests.support.chroma import use_made_up_vectors
from tests.support.memory import found, note, upload

WORDS = ["tea", "lemon", "boiler", "ladder", "invoice", "harbour", "violin", "parcel"]
SCOPES = [{}, {"project": "a"}, {"project": "b"}, {"type": "note"}, {"project": "a", "session": "s"}, {"tags": "x"}]


@pytest.mark.parametrize("few", [8, 1000])
def test_a_searcher_that_has_seen_every_change_agrees_with_a_new_one(open_memory, models_folder, monkeypatch, few):
    use_made_up_vectors(monkeypatch)
    monkeypatch.setattr(scope_cache, "FEW_PASSAGES", few)
    monkeypatch.setattr(scan_cache, "MIN_ROWS", 4)
    monkeypatch.setattr(scan_cache, "SPARE_ROWS", 2)
    memory, chance, stored = open_memory(models_folder), random.Random(few), []

    def fields():
        return {
            "description": " ".join(chance.sample(WORDS, 3)),
            "project": chance.choice("ab"),
            "session": chance.choice("st"),
            "tags": chance.choice("xy"),
        }

    for _ in range(50):
        action = chance.choice(["add", "add", "change", "change the newest", "forget"]) if stored else "add"
        if action == "add":
            stored.append(note(memory, **fields()).id)
        elif action == "forget":
            memory.forget([stored.pop(chance.randrange(len(stored)))])
        else:
            change = dict([chance.choice(list(fields().items()))])
            memory.records.update(chance.choice(stored) if action == "change" else stored[-1], Changes.parse(change))
        if chance.random() < 0.7:
            memory._embedder.step()
        for scope in SCOPES:
            query = Query.parse({"query": " ".join(chance.sample(WORDS, 2)), "limit": 100, **scope})
            new = Searcher(memory.settings, memory._database, memory._models, memory._chroma, memory.things.finder)
            got, expected = (
                {hit.record.id: hit.confidence for hit in answer.hits}
                for answer in (memory.search(query), new.search(query, memory.now()))
            )
            # At the limit of what is few, one may judge a word's rarity in the scope and the other in the whole memory.
            assert got == pytest.approx(expected, abs=1e-4 if few > 100 else 1)
            assert set(got) <= set(stored)


@pytest.mark.parametrize("later_notes", [0, 1])
def test_text_that_is_read_from_a_file_later_is_found_in_its_project(open_memory, later_notes):
    memory = open_memory()
    file, _ = upload(memory, b"The boiler was serviced in May", filename="a.txt", project="house")
    for _ in range(later_notes):
        note(memory, "Buy milk", project="house")
    assert found(memory, "boiler", project="house") == []
    memory.catch_up()
    assert found(memory, "boiler", project="house") == [file.id]


def test_a_new_note_does_not_make_its_project_be_listed_again(open_memory, monkeypatch):
    memory = open_memory()
    note(memory, "Buy milk", project="house")
    assert found(memory, "milk", project="house")
    monkeypatch.delattr(scope_cache, "list_if_few")
    boiler = note(memory, "The boiler broke", project="house")
    assert found(memory, "boiler", project="house") == [boiler.id]
