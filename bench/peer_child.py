"""Runs in MemPalace's environment: one drawer a record and one wing a project, searched through its own searcher."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

BATCH = 500


class Palace:
    def __init__(self, path, records, vectors):
        self._path, self._records, self._collection = path, records, get_collection(path)
        for start in range(self._collection.count(), len(records), BATCH):
            end = min(start + BATCH, len(records))
            self._store(start, end, **({} if vectors is None else {"embeddings": vectors[start:end].tolist()}))

    def add(self, record):
        self._records.append(record)
        self._store(len(self._records) - 1, len(self._records))

    def search(self, text, project, strategy):
        began = time.process_time()
        found = search_memories(text, self._path, wing=project, n_results=10, candidate_strategy=strategy)["results"]
        cpu = time.process_time() - began
        drawers = (int(hit["source_file"][1:]) for hit in found)
        return {
            "refs": [self._records[number].get("ref") for number in drawers if number < len(self._records)],
            "cpu": cpu,
        }

    def _store(self, start, end, **embeddings):
        batch = dict(enumerate(self._records[start:end], start))
        self._collection.upsert(
            ids=[f"drawer_{number}" for number in batch],
            documents=[record["description"] for record in batch.values()],
            metadatas=[
                {"wing": r["project"], "room": "general", "source_file": f"r{number}", "filed_at": r["timestamp"]}
                for number, r in batch.items()
            ],
            **embeddings,
        )


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the libraries print is no answer.
    task = json.loads(Path("task.json").read_text(encoding="utf-8"))
    palace = Palace(task["palace"], task["records"], np.load(task["vectors"]) if task["vectors"] else None)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(palace, method)(*arguments)), file=answers, flush=True)


if __name__ == "__main__":
    main()
