"""Runs in MemPalace's environment: one drawer a record and one wing a project, searched through its own searcher."""

import json
import time
from pathlib import Path

import numpy as np
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

BATCH = 500


def fill(palace, records, vectors):
    collection = get_collection(palace)
    for start in range(0, len(records), BATCH):
        batch = records[start : start + BATCH]
        collection.add(
            ids=[f"drawer_{start + offset}" for offset in range(len(batch))],
            documents=[record["description"] for record in batch],
            metadatas=[
                {
                    "wing": r["project"],
                    "room": "general",
                    "source_file": f"r{start + offset}",
                    "filed_at": r["timestamp"],
                }
                for offset, r in enumerate(batch)
            ],
            **({} if vectors is None else {"embeddings": vectors[start : start + BATCH].tolist()}),
        )


def answer(palace, records, text, project, strategy):
    began = time.process_time()
    found = search_memories(text, palace, wing=project, n_results=10, candidate_strategy=strategy)["results"]
    cpu = time.process_time() - began
    return {"refs": [records[int(hit["source_file"][1:])]["ref"] for hit in found], "cpu": cpu}


def main():
    task, palace = json.loads(Path("task.json").read_text(encoding="utf-8")), str(Path("palace").absolute())
    fill(palace, task["records"], np.load(task["vectors"]) if task["vectors"] else None)
    answers = {
        strategy: [answer(palace, task["records"], text, project, strategy) for text, project in task["questions"]]
        for strategy in ("vector", "union")
    }
    Path("answers.json").write_text(json.dumps(answers), encoding="utf-8")


if __name__ == "__main__":
    main()
