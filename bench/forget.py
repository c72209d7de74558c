"""What one forget writes among 30,000 notes, and whether any word or vector of the notes stays in a file.

    python -m bench.forget

Bytes are those that the process and its workers hand to the kernel. The vectors are made up, to spare the model.
"""

import random
import statistics
import string
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from bench import large
from bench.common import report
from memory import Changes, Draft, Memory, MemorySettings
from tests.support.chroma import files_with_vector, use_made_up_vectors
from tests.support.memory import MovedClock, files_holding
from tests.support.models import MODELS_FOLDER

NOTES, TRIALS, SWEEPS = 30_000, 20, 3


def cost(action, *arguments):
    """Megabytes written, and CPU seconds of this process."""

    def written():
        own = psutil.Process()
        return sum(process.io_counters().write_chars for process in (own, *own.children()))

    before, began = written(), time.process_time()
    action(*arguments)
    return (written() - before) / 1e6, time.process_time() - began


def report_costs(name, costs):
    megabytes, seconds = zip(*costs, strict=True)
    median = statistics.median
    report(name, f"median {median(megabytes):.2f} MB, worst {max(megabytes):.2f} MB, {median(seconds) * 1000:.0f} ms")


def vector_of(memory, memory_id):
    with memory._database.read() as db:
        found = (
            "SELECT data FROM records JOIN placements ON record = seq JOIN vectors USING (passage) WHERE records.id = ?"
        )
        return np.frombuffer(db.execute(found, (memory_id,)).fetchone()[0], "<f2")


def measure(memory, clock):
    chance, home = random.Random(0), memory.settings.home
    texts = [record["description"] for record in large.texts()[:NOTES]]
    chosen = chance.sample(range(NOTES), 2 * TRIALS + SWEEPS)
    markers = {number: "".join(chance.choices(string.ascii_lowercase, k=15)) + "q" for number in chosen}
    drafts = [Draft(description=f"{text} {markers.get(number, '')}") for number, text in enumerate(texts)]
    ids = [one for start in range(0, NOTES, 100) for one in memory.records.add_for_ids(drafts[start : start + 100])]
    memory.catch_up()
    vectors = [vector_of(memory, ids[number]) for number in chosen]
    memory.forget([ids[chosen[-1] - 1]])  # which also empties the log of the import

    waiting = iter(chosen)
    report_costs("one forget", [cost(memory.forget, [ids[next(waiting)]]) for _ in range(TRIALS)])
    corrections = ((ids[next(waiting)], Changes(description=f"Corrected {trial}")) for trial in range(TRIALS))
    report_costs("one correction", [cost(memory.records.update, *correction) for correction in corrections])
    memory.catch_up()
    sweeps = []
    for number in waiting:
        memory.forget([ids[number]])
        clock.advance(3601)
        sweeps.append(cost(memory.catch_up))
    report_costs("the sweep of Chroma that follows, once an hour at most", sweeps)
    words = sum(bool(files_holding(home, marker[4:].encode())) for marker in markers.values())
    report("notes with a word left in a file", f"{words} of {len(chosen)}")
    left = sum(bool(files_with_vector(home / "chroma", vector)) for vector in vectors)
    report("notes with a vector left in Chroma's files", f"{left} of {len(chosen)}")


def main():
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as home, pytest.MonkeyPatch.context() as patch:
        use_made_up_vectors(patch)
        memory = Memory(MemorySettings(home=Path(home), models_folder=MODELS_FOLDER), clock=(clock := MovedClock()))
        try:
            measure(memory, clock)
        finally:
            memory.close()


if __name__ == "__main__":
    main()
