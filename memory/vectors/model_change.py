"""After a change of model: its vectors go, and their records are queued again behind all other work."""

import sqlite3
from collections.abc import Collection

import numpy as np

from memory.models.remote.encoder import same_model
from memory.store.database import EACH, each, get_meta, set_meta
from memory.store.jobs import Urgency
from memory.vectors.vector_table import Vector

AT_ONCE = 2000


def retired_model(db: sqlite3.Connection, in_use: Collection[str]) -> str | None:
    """A model that has vectors here and is no longer used."""
    model = ""
    while model := db.execute("SELECT min(model) FROM vectors WHERE model > ?", (model,)).fetchone()[0]:
        if model not in in_use:
            return str(model)
    return None


def make_again(db: sqlite3.Connection, ids: Collection[int]) -> None:
    """Drops these vectors, and queues their records."""
    db.execute(
        f"""INSERT OR IGNORE INTO jobs (record, kind, urgency)
            SELECT DISTINCT record, kind, ? FROM vectors JOIN passages ON passages.id = vectors.passage
            JOIN placements ON placements.passage = vectors.passage WHERE vectors.id IN {EACH} ORDER BY record""",
        (Urgency.BACKLOG, each(ids)),
    )
    db.execute(f"DELETE FROM vectors WHERE id IN {EACH}", (each(ids),))


def drop(db: sqlite3.Connection, model: str) -> int:
    """Drops some of the model's vectors, and says how many."""
    ids = [key for (key,) in db.execute("SELECT id FROM vectors WHERE model = ? LIMIT ?", (model, AT_ONCE))]
    make_again(db, ids)
    # Chroma starts over when it holds a model that is not in use, so it need not be told of each vector.
    db.execute("DELETE FROM discarded_vectors WHERE model = ?", (model,))
    progress = get_meta(db, "chroma_progress", {})
    if ids and model in progress:
        progress[f"{model} (retired)"] = progress.pop(model)
        set_meta(db, "chroma_progress", progress)
    return len(ids)


def adopt(db: sqlite3.Connection, model: str, witness: Vector) -> bool:
    """Drops all of an endpoint's vectors, and says so, if another model now answers under the same name."""
    known = get_meta(db, "endpoint_witness", {}).get(model)
    if known and same_model(np.array(known, np.float32), witness):
        return False
    set_meta(db, "endpoint_witness", {model: witness.tolist()})
    dropped = False
    while drop(db, model):
        dropped = True
    return dropped
