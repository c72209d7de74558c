"""`reindex` after each kind of harm that it can repair."""

import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory import BadInput, Draft
from memory.errors import Unreadable
from memory.maintenance import repairs
from memory.models.text import MeanPooledEncoder
from tests.support.chroma import made_up, use_made_up_vectors
from tests.support.memory import drawing, files_holding, found, hits, note, upload

COUNT = 60
NOTHING = {"indexes": 0, "memories": 0, "keywords": 0, "vectors": 0}
SHADOWS = [f"passage_terms_{name}" for name in ("data", "idx", "content", "config")]
HARMS = {
    "no keywords": "DELETE FROM passage_terms",
    "wrong keywords": "UPDATE passage_terms SET terms = 'canari 7' WHERE rowid % 2",
    "stray keywords": "INSERT INTO passage_terms (rowid, terms) VALUES (9999, 'canari 7')",
    "scrambled word index": "UPDATE passage_terms_data SET block = x'ffffffffffffffffff'",
    "no word index": "DROP TABLE passage_terms",
    "word tables emptied": ";".join(f"DELETE FROM {name}" for name in SHADOWS),
    **{f"{name} emptied": f"DELETE FROM {name}" for name in SHADOWS},
    **{f"{name} dropped": f"DROP TABLE {name}" for name in SHADOWS},
    "no placements": "DELETE FROM placements",
    "no passages": "DELETE FROM passages",
    "no vectors": "DELETE FROM vectors WHERE id % 2",
    "short vectors": "UPDATE vectors SET data = x'0000' WHERE id % 7 = 0",
    "a missing index": "DROP INDEX records_by_time",
    "a wrong index": """PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = 'CREATE INDEX tags_by_name ON tags (position)' WHERE name = 'tags_by_name';
        PRAGMA writable_schema = RESET; REINDEX tags_by_name; PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = 'CREATE INDEX tags_by_name ON tags (folded)' WHERE name = 'tags_by_name'""",
}


@pytest.fixture
def memory(open_memory, models_folder, monkeypatch):
    use_made_up_vectors(monkeypatch)
    monkeypatch.setattr(repairs, "AT_ONCE", 7)
    monkeypatch.setattr(
        "memory.vectors.chroma.sync.ChromaIndex.step", lambda *_, **__: False
    )  # which takes seconds to start
    memory = open_memory(models_folder)
    memory.records.add([Draft(description=f"canary {number}", tags=[f"tag{number % 3}"]) for number in range(COUNT)])
    memory.catch_up()
    return memory


def answers(memory):
    asked = [
        ("canary 7", {}),
        ("7", {"mode": "metadata"}),
        ("canary 13", {"mode": "semantic"}),
        ("", {"tags": ["tag1"]}),
    ]
    return [found(memory, query, **options)[:1] for query, options in asked]


def contents(memory):
    with memory._database.write() as db:
        db.execute("INSERT INTO passage_terms (passage_terms) VALUES ('integrity-check')")
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        queries = [
            "SELECT name, sql FROM sqlite_master",
            "SELECT terms FROM passage_terms",
            "SELECT record, position, text FROM placements JOIN passages ON id = passage",
            "SELECT text, data FROM vectors JOIN passages ON passages.id = passage",
        ]
        return [sorted(map(tuple, db.execute(query))) for query in queries]


def harm(memory, script):
    with closing(sqlite3.connect(memory._database.path)) as db:
        db.executescript(script)


@pytest.mark.parametrize("name", HARMS)
def test_harm_is_mended(memory, open_memory, models_folder, name):
    before = answers(memory), contents(memory)
    harm(memory, HARMS[name])
    memory = open_memory(models_folder)
    memory.reindex()
    memory.catch_up()
    assert (answers(memory), contents(memory)) == before
    assert memory.reindex()["repaired"] == NOTHING
    memory.forget([note(memory, "zebra").id])
    assert files_holding(memory.settings.home, b"zebra") == []


def test_harm_under_a_running_memory_is_mended_and_counted(memory):
    before = answers(memory)
    harm(memory, HARMS["word tables emptied"] + "; DELETE FROM vectors WHERE id <= 4")
    assert "`engram reindex` rebuilds it" in memory.status()["problems"][0]
    done = memory.reindex()
    assert memory.status()["problems"] == []
    assert done["repaired"] == NOTHING | {"keywords": COUNT + 3, "vectors": 4}
    assert done["pending"] == 4
    memory.catch_up()
    assert answers(memory) == before


def test_search_storing_and_forgetting_go_on_at_every_point(memory, monkeypatch):
    before, visits = answers(memory), []

    def meanwhile():
        assert answers(memory) == before
        assert "under way" in memory.status()["problems"][0]
        with pytest.raises(BadInput, match="already"):
            memory.reindex()
        if len(visits) % 10 == 0:
            memory.forget([note(memory, "zebra").id])
        visits.append(True)

    monkeypatch.setattr(memory._reindexer, "_pause", meanwhile)
    assert memory.reindex()["repaired"] == NOTHING
    assert len(visits) > 50
    assert memory.status()["problems"] == []
    assert files_holding(memory.settings.home, b"zebra") == []


@pytest.mark.parametrize("steps", [5, 40, 70, 95])
def test_one_that_is_cut_short_loses_nothing_and_says_so(memory, open_memory, models_folder, monkeypatch, steps):
    before = contents(memory)
    monkeypatch.setattr(memory._reindexer, "_pause", iter(range(steps)).__next__)
    with pytest.raises(StopIteration):
        memory.reindex(embed=True)
    memory = open_memory(models_folder)
    memory.catch_up()
    assert contents(memory) == before
    assert "cut short" in memory.status()["problems"][0]


@given(st.text(min_size=1).filter(str.strip))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_no_text_makes_a_sound_index_seem_damaged(memory, text):
    with suppress(BadInput):
        note(memory, text)
    assert memory._reindexer.problems() == []


def test_damage_to_the_records_is_told(memory):
    harm(memory, "DROP TABLE tags")
    with pytest.raises(Unreadable, match="beyond what a reindex can repair"):
        memory.reindex()


def test_failed_jobs_are_tried_again(memory):
    record = note(memory, "a latecomer")
    harm(memory, "UPDATE jobs SET failed = 1, attempts = 4, error = 'no luck'")
    assert memory.reindex()["retried"] == 1
    memory.catch_up()
    assert (memory.status()["failed"], memory.status()["problems"]) == (0, [])
    assert found(memory, "a latecomer", mode="semantic")[0] == record.id


def test_everything_can_be_embedded_again_but_not_without_the_model(memory, open_memory, models_folder):
    before = contents(memory)
    harm(memory, "UPDATE vectors SET data = zeroblob(length(data))")
    with pytest.raises(BadInput, match="text model is not available"):
        open_memory().reindex(embed=True)
    memory = open_memory(models_folder)
    done = memory.reindex(embed=True)
    assert done["embedding_again"] == done["pending"] == COUNT
    memory.catch_up()
    assert contents(memory) == before


def test_files_and_events_need_no_repair(memory):
    upload(memory, drawing(), filename="sun.jpg")
    upload(memory, b"The boiler was serviced in May. " * 200, filename="boiler.txt")
    note(memory, "A tap of 0.3 s", type="touch")
    memory.catch_up()
    before = [(hit.record.id, hit.score) for query in ("a red circle", "boiler") for hit in hits(memory, query)]
    done = memory.reindex()
    assert (done["repaired"], done["pending"], done["problems"]) == (NOTHING, 0, [])
    assert [(hit.record.id, hit.score) for query in ("a red circle", "boiler") for hit in hits(memory, query)] == before


def test_no_forgotten_vector_is_left_and_no_model_runs(open_memory, models_folder, monkeypatch):
    use_made_up_vectors(monkeypatch)
    memory = open_memory(models_folder)
    secret, _ = note(memory, "a secret"), note(memory, "no secret")
    memory.catch_up()
    trace = made_up(None, "a secret").astype("<f2").astype(np.float32).tobytes()[:64]
    assert files_holding(memory.settings.home / "chroma", trace)
    memory.forget([secret.id])
    monkeypatch.delattr(MeanPooledEncoder, "passage")
    assert memory.reindex()["vectors"] == 1
    assert files_holding(memory.settings.home / "chroma", trace) == []
