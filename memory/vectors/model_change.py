"""After a change of model: its vectors are dropped, and their records are queued again behind all other work."""

import logging
import sqlite3
from collections.abc import Collection

import numpy as np

from memory.models import Endpoint
from memory.models.remote.encoder import same_model
from memory.store import jobs
from memory.store.database import EACH, Database, each, get_meta, set_meta
from memory.store.jobs import Urgency
from memory.store.passage_table import TEXT
from memory.vectors.chroma.backend import progress
from memory.vectors.vector_table import Vector

AT_ONCE = 2000
log = logging.getLogger(__name__)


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
    """Drops some of the model's vectors, and returns how many."""
    ids = [key for (key,) in db.execute("SELECT id FROM vectors WHERE model = ? LIMIT ?", (model, AT_ONCE))]
    make_again(db, ids)
    # Chroma starts over, so it need not be told of each vector.
    db.execute("DELETE FROM discarded_vectors WHERE model = ?", (model,))
    if ids and model in (filled := progress(db)):
        del filled[model]
        set_meta(db, "chroma_progress", filled)
        set_meta(db, "chroma_start_over", True)
    return len(ids)


def drop_if_model_changed(database: Database, endpoint: Endpoint, probe_vector: Vector) -> bool:
    """Drops all of an endpoint's vectors, and returns True, if another model now answers under the same name."""
    dropped = False
    with database.write() as db:
        known = get_meta(db, "endpoint_witness", {}).get(endpoint.name)
        if not (known and same_model(np.array(known, np.float32), probe_vector)):
            set_meta(db, "endpoint_witness", {endpoint.name: probe_vector.tolist()})
            while drop(db, endpoint.name):
                dropped = True
        jobs.retry_failed(db, TEXT)  # A server that was restarted may accept a text that it once refused.
    if dropped:
        log.warning("Another model answers at the %s; all text is embedded again.", endpoint.title)
    return dropped
