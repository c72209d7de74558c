"""Unasked recall with LoCoMo stored: unrelated prompts should get nothing, and its questions an evidence turn.

    python -m bench.unasked [FOLDER [LARGE]]

A FOLDER keeps the indexed memories between runs. With LARGE, a folder for the memory of 100,000, the unrelated prompts
are also put to that, much of which is other projects' talk about code.
"""

import re
import statistics
import sys
import time
import uuid
from pathlib import Path

from bench import large, sets
from bench.common import cpu_seconds, data_folder, fresh_daemon, report, spread, store
from tests.support.waiting import until


def recalled(daemon, prompt, project="elsewhere"):
    """The ids that a new conversation is given."""
    cue = {"session": str(uuid.uuid4()), "project": {"key": project, "name": project}, "prompt": prompt, "seconds": 5}
    return re.findall(r"^- (\w+)", daemon.post("/api/conversations/recall", cue)["context"], re.MULTILINE)


def count_noisy(name, daemon, prompts):
    # Too few words are shared for keywords alone, so this is answered only once the text model is loaded.
    daemon.post("/api/memories", {"description": "The physician prescribed antibiotics for the infection."})
    until(lambda: recalled(daemon, "doctor prescribing antibiotic medication against bacteria"), 60)
    noisy = [prompt for prompt in prompts if recalled(daemon, prompt)]
    report(name, f"{len(noisy)} of {len(prompts)} {noisy or ''}")


def main(folder=None, large_folder=None):
    records, questions = sets.locomo()
    lines = data_folder("unrelated-prompts.txt").read_text(encoding="utf-8").splitlines()
    unrelated = [line for line in lines if line and not line.startswith("#")]
    with fresh_daemon("--body", "none", folder=folder) as daemon:
        store(daemon, records)
        ref_of = {}
        for start in range(0, len(records), 1000):
            batch = records[start : start + 1000]
            ref_of |= zip(daemon.post("/api/memories", batch)["ids"], (record["ref"] for record in batch), strict=True)
        count_noisy("Unrelated prompts that get anything", daemon, unrelated)
        helped, seconds = {True: [], False: []}, []
        cpu = cpu_seconds(daemon)
        for asked in questions:
            started = time.perf_counter()
            found = recalled(daemon, asked.text)
            seconds.append(time.perf_counter() - started)
            helped[asked.first_half].append(any(ref_of.get(memory_id) in asked.evidence for memory_id in found))
        shares = [f"{statistics.mean(part):.1%}" for part in (helped[True] + helped[False], *helped.values())]
        report(f"Of {len(questions):,} questions, given evidence (halves)", "{} ({}, {})".format(*shares))
        report("Time for one", f"{spread(seconds)}; CPU {(cpu_seconds(daemon) - cpu) / len(seconds) * 1000:.0f} ms")
    if large_folder:
        if not (home := Path(large_folder).absolute() / "home").exists():
            large.grow(home, 1)
        with fresh_daemon("--body", "none", folder=large_folder) as daemon:
            count_noisy("The same prompts among 100,000 memories", daemon, unrelated)


if __name__ == "__main__":
    main(*sys.argv[1:])
