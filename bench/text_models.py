"""Each local text model by itself: `python -m bench.text_models [NAME]`.

Recall is by cosine alone, over the first LoCoMo conversations; it compares the models, not the search.
"""

import json
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import psutil

from bench.common import data_folder, report
from memory.base.heavy_worker import heavy_worker
from memory.models import TEXT_MODELS, ModelCache, load_text_encoder
from tests.support.models import MODELS_FOLDER

CONVERSATIONS = 2


def measure(name):
    samples = json.loads((data_folder("locomo") / "locomo10.json").read_bytes())[:CONVERSATIONS]
    with closing(heavy_worker()) as heavy:
        folder = ModelCache(MODELS_FOLDER, heavy).fetch(TEXT_MODELS[name])
    before, started = psutil.Process().memory_info().rss, time.process_time()
    encoder = load_text_encoder(TEXT_MODELS[name], folder)
    report(f"{name}: loading, CPU", f"{time.process_time() - started:.1f} s")
    seconds, recalls, evidence, others = [], [], [], []
    for sample in samples:
        turns = [turn for part in sample["conversation"].values() if isinstance(part, list) for turn in part]
        started = time.process_time()
        vectors = np.array([encoder.passage(f"{turn['speaker']}: {turn['text']}") for turn in turns])
        seconds.append((time.process_time() - started) / len(turns))
        for question in sample["qa"]:
            wanted = np.array([turn["dia_id"] in question["evidence"] for turn in turns])
            if question["category"] < 5 and wanted.any():
                cosines = encoder.comparable(np.einsum("ij,j->i", vectors, encoder.query(question["question"])))
                recalls.append(wanted[np.argsort(-cosines)[:10]].sum() / wanted.sum())
                evidence.append(cosines[wanted].mean())
                others.append(cosines[~wanted].mean())
    report(f"{name}: a turn, CPU", f"{np.mean(seconds) * 1000:.0f} ms")
    report(f"{name}: resident, libraries included", f"{(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB")
    report(f"{name}: recall@10 of {len(recalls)} questions", f"{np.mean(recalls):.1%}")
    report(f"{name}: mapped cosine, evidence / others", f"{np.mean(evidence):.2f} / {np.mean(others):.2f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:
        for name in TEXT_MODELS:  # a process each, so that memory is counted afresh
            subprocess.run([sys.executable, "-m", "bench.text_models", name], check=True)
