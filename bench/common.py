"""What the benchmarks share: the data, a daemon on a fresh folder, and measuring its processes."""

import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.daemon import Daemon
from tests.support.models import MODELS_FOLDER


def data_folder(name):
    if not os.environ.get("ENGRAM_DATA"):
        print("Skipped: ENGRAM_DATA does not name the folder of evaluation data.")
        sys.exit(0)
    return Path(os.environ["ENGRAM_DATA"]).absolute() / name


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@contextmanager
def fresh_daemon(*arguments, folder=None, **environment):
    """On an empty data folder, unless given a `folder` in which to keep one."""
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
        (kept := Path(folder or scratch).absolute()).mkdir(parents=True, exist_ok=True)
        daemon = Daemon(kept / "home", MODELS_FOLDER, *arguments, **environment)
        daemon.json("models")
        try:
            began = time.monotonic()
            daemon.start().get("/api/status")
            daemon.start_up = f"{time.monotonic() - began:.1f} s ({cpu_seconds(daemon):.1f} CPU s)"
            yield daemon
        finally:
            daemon.stop()


def store(daemon, records):
    for start in range(0, len(records), 1000):
        daemon.post("/api/memories", records[start : start + 1000])
    wait_for_the_queue(daemon)


def upload(daemon, path, **fields):
    """Under a name that says nothing of what it shows."""
    answer = daemon.http.post("/api/files", params={"filename": "picture.jpg", **fields}, content=path.read_bytes())
    return answer.raise_for_status().json()["id"]


def wait_for_the_queue(daemon):
    while daemon.get("/api/status")["pending"]:
        time.sleep(1)


def processes(daemon):
    return [psutil.Process(daemon.process.pid), *daemon.children()]


def cpu_seconds(daemon):
    """Of the daemon and its workers, living or gone."""
    return sum(sum(process.cpu_times()[:4]) for process in processes(daemon))


def pss_megabytes(daemon, chosen=None):
    """As if nothing else ran: a library or a model that strangers also map counts in full, once."""
    shares, whole = Counter(), Counter()
    for process in chosen or processes(daemon):
        for mapped in process.memory_maps():
            shares["anonymous"] += mapped.anonymous
            shares[mapped.path] += mapped.pss - mapped.anonymous
            whole[mapped.path] = max(whole[mapped.path], mapped.rss - mapped.anonymous)
    return (shares | whole).total() / 1e6


def spread(seconds):
    ordered = sorted(seconds)
    median, high = statistics.median(ordered), ordered[math.ceil(0.95 * len(ordered)) - 1]
    return f"median {median * 1000:.0f} ms, 95% {high * 1000:.0f} ms, worst {ordered[-1] * 1000:.0f} ms"


def report(name, value):
    print(f"{name:<58}{value}", flush=True)
