"""A memory of 90,000 short texts and 10,000 pictures, written by the shipped store and text model.

The texts are LoCoMo's turns and BEAM's sentences. The pictures are the 577 photographs with a number appended, and
their vectors those of the real ones plus noise, because the picture model would take hours on a Pi. For the same
reason they share the detections of eight of them. A year has 500,000 readings besides, a minute apart.
"""

import random
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench import sets
from bench.common import data_folder, fresh_daemon
from memory import Draft, Memory, MemorySettings
from memory.models.catalogue import DETR, OWL_VIT
from memory.models.runtime import unit
from memory.pipeline.describe import PictureDescriber
from memory.pipeline.detect import examine
from memory.pipeline.embed import EmbedJobRunner
from memory.settings import DetectionSettings
from memory.store import detections
from memory.store.passage_table import PICTURE
from memory.store.records import SensorContext
from tests.support.models import MODELS_FOLDER

TEXTS, PICTURES, PROJECTS, TURNS_A_SESSION = 90_000, 10_000, 10, 30
READINGS, EXAMINED = 500_000, 8
NO_DETECTORS = DetectionSettings(detr=False, owl_vit=False)
START = datetime(2025, 1, 1, tzinfo=UTC)


def texts():
    turns = [record["description"] for record in sets.locomo()[0]]
    sentences = (part for record in sets.beam()[0] for part in re.split(r"(?<=[.!?])\s+|\n+", record["description"]))
    pool = list(dict.fromkeys([*turns, *(sentence.strip() for sentence in sentences if 40 <= len(sentence) <= 300)]))
    pool += [f"{text} {pool[-number]}" for number, text in enumerate(pool[: max(0, TEXTS - len(pool))], 1)]
    random.Random(0).shuffle(pool := pool[:TEXTS])
    return [
        {
            "type": "message",
            "description": text,
            "project": f"project-{number // TURNS_A_SESSION % PROJECTS}",
            "session": str(number // TURNS_A_SESSION),
            "speaker": ("user", "assistant")[number % 2],
            "timestamp": (START + timedelta(minutes=5 * number)).isoformat(),
            "ref": str(number),
        }
        for number, text in enumerate(pool)
    ]


def grow(home, share):
    """Brings the folder up to this share of the full size. What is already there is kept."""
    photos = sorted((data_folder("photos") / "images").iterdir())
    memory = Memory(MemorySettings(home=home, models_folder=MODELS_FOLDER, detection=NO_DETECTORS))
    embed, holds_text, known = EmbedJobRunner._embed, PictureDescriber._holds_text, {}
    noise = np.random.default_rng(0)

    def once_a_photograph(work, path, *arguments):
        if (key := (work, hash((home / path).read_bytes().rstrip(b"0123456789")))) not in known:
            known[key] = work(*arguments, path)
        return known[key]

    def embed_with_noise(runner, kind, text):
        if kind != PICTURE:
            return embed(runner, kind, text)
        real = once_a_photograph(embed, text, runner, kind)
        return unit(real + noise.normal(0, 0.02, len(real)).astype(np.float32))

    with (
        closing(memory),
        patch.object(EmbedJobRunner, "_embed", embed_with_noise),
        patch.object(PictureDescriber, "_holds_text", lambda self, path: once_a_photograph(holds_text, path, self)),
    ):
        counts, wanted = memory.status()["counts"], texts()[: int(TEXTS * share)]
        for start in range(counts.get("message", 0), len(wanted), 1000):
            memory.records.add([Draft(**record) for record in wanted[start : start + 1000]])
        for number in range(counts.get("image", 0), int(PICTURES * share)):
            draft = Draft(type="image", source="camera", timestamp=(START + timedelta(minutes=45 * number)).isoformat())
            memory.records.add_capture(
                photos[number % len(photos)].read_bytes() + b"%d" % number, draft, SensorContext()
            )
        memory.catch_up()
    _repeat_detections(home, photos[:EXAMINED])


def _repeat_detections(home, photos):
    with closing(sqlite3.connect(home / "metadata.db")) as db, db:
        for name in (DETR.name, OWL_VIT.name):
            waiting = f"SELECT seq FROM records WHERE {detections.EXAMINABLE} AND {detections.UNEXAMINED}"
            if seqs := db.execute(waiting, (name,)).fetchall():
                found = [examine(name, MODELS_FOLDER / name, photo) for photo in photos]
                for (seq,) in seqs:
                    detections.save(db, seq, name, found[seq % len(found)])


def add_readings(home):
    """Straight into the table, since the store syncs each reading and dates it now."""
    minutes = np.arange(READINGS)
    wave = np.sin(minutes / 1440 * 2 * np.pi) + np.sin(minutes / 525_600 * 2 * np.pi)
    wobble = np.random.default_rng(0).normal(0, 0.1, READINGS)
    columns = (START.timestamp() + 60 * minutes, (21 + 2 * wave + wobble).round(1), (45 - 6 * wave + wobble).round(1))
    with closing(sqlite3.connect(home / "metadata.db")) as db, db:
        if db.execute("SELECT count(*) FROM readings").fetchone()[0] < READINGS:
            insert = "INSERT INTO readings (happened, temperature_c, humidity_pct, simulated) VALUES (?, ?, ?, 1)"
            db.executemany(insert, np.column_stack(columns).tolist())


@contextmanager
def year_daemon(kept, *arguments):
    """A daemon that watches, on a copy of a year's memory. The year is built in `kept`, unless it is there already."""
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
        year = Path(kept or Path(scratch) / "year").absolute()
        grow(year / "home", 1)
        add_readings(year / "home")
        shutil.copytree(year / "home", Path(scratch) / "home")
        with fresh_daemon(
            "--body", "sim", *arguments, folder=scratch, detectors=True, ENGRAM_WATCH__ENABLED="true"
        ) as daemon:
            daemon.post("/api/reminders", {"text": "Someone is here", "when_seen": "a person"})
            yield daemon
