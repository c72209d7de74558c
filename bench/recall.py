"""Evidence recall on LoCoMo and BEAM, for Engram, BM25 alone and (if PEER_PYTHON is set) MemPalace.

    python -m bench.recall locomo|locomo-roles|locomo-unnamed|beam [FOLDER]

A FOLDER keeps the indexed memories between runs; give each set its own.
"""

import sqlite3
import statistics
import sys
from collections import defaultdict

from bench import peer, sets
from bench.common import fresh_daemon, report, store
from memory.text import words


def locomo_roles():
    """LoCoMo with `user` and `assistant` as its speakers. Each message still begins with its speaker's name."""
    records, questions = sets.locomo()
    first_speakers = {}
    for record in records:
        first = first_speakers.setdefault(record["project"], record["speaker"])
        record["speaker"] = "user" if record["speaker"] == first else "assistant"
    return records, questions


def locomo_unnamed():
    """The same without those names, as a captured conversation is stored."""
    records, questions = locomo_roles()
    return [record | {"description": record["description"].partition(": ")[2]} for record in records], questions


SETS = {"locomo": sets.locomo, "locomo-roles": locomo_roles, "locomo-unnamed": locomo_unnamed, "beam": sets.beam}


def engram_refs(daemon, questions):
    return [[hit["ref"] for hit in daemon.search(asked.text, project=asked.project)] for asked in questions]


def bm25_refs(records, questions):
    """SQLite's own BM25 over whole messages: stemmed, without stop words, any word, one index a project."""
    indexes = defaultdict(lambda: sqlite3.connect(":memory:"))
    for record in records:
        index = indexes[record["project"]]
        index.execute("CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (terms, ref UNINDEXED)")
        index.execute("INSERT INTO texts VALUES (?, ?)", (" ".join(words.terms(record["description"])), record["ref"]))
    best = "SELECT ref FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 10"
    any_word = [" OR ".join(f'"{term}"' for term in words.query_terms(asked.text)) for asked in questions]
    return [
        [ref for (ref,) in indexes[asked.project].execute(best, (terms,))]
        for asked, terms in zip(questions, any_word, strict=True)
    ]


def recall(questions, found, k=10, keep=lambda asked: True):
    pairs = zip(questions, found, strict=True)
    return f"{100 * statistics.mean(asked.recall(refs[:k]) for asked, refs in pairs if keep(asked)):.1f}"


def show(name, questions, found):
    halves = [
        recall(questions, found, keep=lambda asked, half=half: asked.first_half == half) for half in (True, False)
    ]
    report(f"{name}: recall@10 (first half, second half)", f"{recall(questions, found)} ({', '.join(halves)})")
    report("  recall@5", recall(questions, found, 5))
    for kind in sorted({asked.kind for asked in questions}):
        report(f"  {kind}", recall(questions, found, keep=lambda asked, kind=kind: asked.kind == kind))


def main(name, folder=None):
    records, questions = SETS[name]()
    report(name, f"{len(records):,} messages, {len(questions):,} questions")
    with fresh_daemon("--body", "none", folder=folder) as daemon:
        store(daemon, records)
        show("Engram", questions, engram_refs(daemon, questions))
    show("BM25 alone", questions, bm25_refs(records, questions))
    if peer.PYTHON:
        with peer.running(records) as call:
            for strategy in ("vector", "union"):
                found = [call("search", asked.text, asked.project, strategy)["refs"] for asked in questions]
                show(f"MemPalace, {strategy}", questions, found)


if __name__ == "__main__":
    main(*sys.argv[1:])
