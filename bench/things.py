"""Finding things, through the daemon with its default settings.

    python -m bench.things objects|captions|instances|cost [FOLDER]

`objects` asks for each class among the photographs, `captions` finds photographs by caption before and after detection,
`instances` teaches particular things, and `cost` times the detectors and searches. With a FOLDER,
what was built is kept there for the next run.
"""

import re
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from bench.common import data_folder, fresh_daemon, json_lines, report, spread, wait_for_the_queue
from bench.scale import search_cost
from memory.base import images
from memory.base.boxes import overlap
from memory.base.heavy_worker import heavy_worker
from memory.models import PICTURE_MODEL, PictureEncoder
from memory.models.catalogue import DETR, OWL_VIT
from memory.models.runtime import unit
from memory.models.thing_names import class_of
from memory.pipeline.detect import EXAMINE
from memory.vectors import vector_table
from tests.support.models import MODELS_FOLDER

SMALL, RIGHT_OVERLAP, FRAMES, CAPTIONED = 0.01, 0.5, 10_000, 150
SOUGHT = {
    "one of DETR's classes": "cup phone book remote laptop bottle chair person",
    "an everyday word": "keys glasses wallet pen lamp hat candle towel",
    "a rare word": "thimble harmonica corkscrew inhaler lanyard abacus kazoo trowel",
}


def share(label, outcomes):
    outcomes = list(outcomes)
    report(label, f"{sum(outcomes) / max(1, len(outcomes)):.1%} of {len(outcomes)}")


def camera_daemon(pictures, folder, **environment):
    return fresh_daemon("--body", "sim", "--camera-source", pictures, folder=folder, detectors=True, **environment)


def restarted(daemon, **detectors):
    daemon.stop()
    daemon.environment |= {f"ENGRAM_DETECTION__{name.upper()}": str(on).lower() for name, on in detectors.items()}
    return daemon.start()


def strong(hits):
    return [hit for hit in hits if hit["match"] == "strong"]


def classes_in(text):
    """Those that a sentence names, in its order. "Hot dog" names no dog."""
    words, found = re.findall(r"\w+", text.casefold()), []
    while words:
        size = 2 if class_of(" ".join(words[:2])) else 1
        found.append(class_of(" ".join(words[:size])))
        del words[:size]
    return list(dict.fromkeys(filter(None, found)))


def objects(folder):
    """A class's pictures are taken out by a filter: every picture is tagged with the classes that it lacks."""
    source = data_folder("objects")
    pictures = sorted(json_lines(source / "objects.jsonl"), key=lambda picture: picture["file"])
    boxes = {row["file"]: row["boxes"] for row in json_lines(data_folder("object-boxes") / "boxes.jsonl")}
    classes = sorted({name for picture in pictures for name in picture["objects"]})
    with camera_daemon(source / "images", folder) as daemon:
        for picture in [] if daemon.search(type="image") else pictures:
            lacking = [f"k{number}" for number, name in enumerate(classes) if name not in picture["objects"]]
            daemon.post("/api/look", {"tags": lacking})
        wait_for_the_queue(daemon)
        records = [record for record in daemon.get("/api/export")["records"] if record["type"] == "image"]
        truth = {record["id"]: picture for record, picture in zip(records, pictures, strict=True)}
        _ask_for_classes(daemon, classes, truth, boxes)
        # The scene in brackets has no label to be checked against.
        said = [(re.sub(r"\(.*|:.*", "", record["description"]), truth[record["id"]]) for record in records]
        share("nouns right", (name in picture["objects"] for text, picture in said for name in classes_in(text)))
        share("descriptions that name a class", (bool(classes_in(text)) for text, _ in said))

        print("With DETR off:")
        _ask_for_classes(restarted(daemon, detr=False, owl_vit=True), classes, truth, boxes)


def _ask_for_classes(daemon, classes, truth, boxes):
    hits = {name: daemon.search(name, limit=1000) for name in classes}
    reports = [(name, hit) for name in classes for hit in strong(hits[name])]
    right = [(name, hit) for name, hit in reports if name in truth[hit["id"]]["objects"]]
    found = {(name, hit["id"]) for name, hit in right}
    sightings = {(name, key): picture["area"][name] for key, picture in truth.items() for name in picture["objects"]}
    share("classes with a strong hit", (bool(strong(hits[name])) for name in classes))
    share("classes with a right strong hit", (any(name == other for other, _ in found) for name in classes))
    share("strong hit when removed", (bool(strong(daemon.search(n, tags=f"k{k}"))) for k, n in enumerate(classes)))
    share("sightings found", (sighting in found for sighting in sightings))
    share("small ones", (sighting in found for sighting, area in sightings.items() if area < SMALL))
    share("reports right", (name in truth[hit["id"]]["objects"] for name, hit in reports))
    share("right reports with a box", ("box" in hit for _, hit in right))
    share(
        "box right",
        (
            any(
                true["name"] == name and overlap(true["box"], hit["box"]) >= RIGHT_OVERLAP
                for true in boxes[truth[hit["id"]]["file"]]
            )
            for name, hit in right
            if "box" in hit
        ),
    )
    precisions = []
    for name in classes:
        ranks = [rank for rank, hit in enumerate(hits[name], 1) if (name, hit["id"]) in sightings]
        present = sum(name == other for other, _ in sightings)
        precisions += [sum(number / rank for number, rank in enumerate(ranks, 1)) / present] if present else []
    report("average precision", f"{sum(precisions) / len(precisions):.1%}")


def captions(folder):
    """OWL-ViT stays off, since only a query of up to three words reaches it."""
    source = data_folder("photos")
    photos = sorted(json_lines(source / "captions.jsonl"), key=lambda photo: photo["file"])[:CAPTIONED]
    with fresh_daemon("--body", "sim", "--camera-source", source / "images", folder=folder) as daemon:
        for _ in [] if daemon.search(type="image") else photos:
            daemon.post("/api/look", {})
        ids = [record["id"] for record in daemon.get("/api/export")["records"] if record["type"] == "image"]
        for detr in (False, True):
            restarted(daemon, detr=detr)
            time.sleep(5)  # Old pictures are queued in the background.
            wait_for_the_queue(daemon)
            found = [[hit["id"] for hit in daemon.search(photo["captions"][0])] for photo in photos]
            for label, most in (("first", 1), ("in the top five", 5)):
                outcomes = (memory_id in hits[:most] for memory_id, hits in zip(ids, found, strict=True))
                share(f"{'with' if detr else 'without'} detections, {label}", outcomes)


def instances(folder):
    """Each subject is taught from its first three pictures, with no box, under a name that says nothing of it."""
    source = data_folder("instances")
    rows = sorted(json_lines(source / "instances.jsonl"), key=lambda row: row["file"])
    kinds = {row["subject"]: row["kind"] for row in rows}
    names = {subject: f"thing{number}" for number, subject in enumerate(kinds)}
    with fresh_daemon("--body", "none", folder=folder, detectors=True) as daemon:
        for row in rows:
            stored = daemon.http.post("/api/files?filename=picture.jpg", content=(source / row["file"]).read_bytes())
            row["id"] = stored.json()["id"]
        wait_for_the_queue(daemon)
        own = {subject: [row for row in rows if row["subject"] == subject] for subject in kinds}
        tests = [row for subject in kinds for row in own[subject][3:]]
        taught = [
            daemon.http.post("/api/things", json={"name": names[subject], "id": row["id"]}).is_success
            for subject in kinds
            for row in own[subject][:3]
        ]
        wait_for_the_queue(daemon)
        claimed = {
            subject: {hit["id"] for hit in strong(daemon.search(names[subject], limit=200))} for subject in kinds
        }
    pairs = [(row, subject) for row in tests for subject in kinds if subject != row["subject"]]
    share("examples accepted", taught)
    share("recognised", (row["id"] in claimed[row["subject"]] for row in tests))
    share("look-alikes accepted", (row["id"] in claimed[other] for row, other in pairs if kinds[other] == row["kind"]))
    share("any other thing accepted", (row["id"] in claimed[other] for row, other in pairs))


def cost(folder):
    pictures = sorted((data_folder("objects") / "images").iterdir())[:6]
    with camera_daemon(pictures[0].parent, folder) as daemon:
        _time_the_detectors(pictures)
        for _ in [] if daemon.search(type="image") else range(40):
            daemon.post("/api/look", {})
        wait_for_the_queue(daemon)
        daemon.stop()
        _repeat_frames(daemon.home / "metadata.db")
        daemon.start()
        daemon.search("where is my protractor")
        time.sleep(60)  # Chroma takes in the new vectors.
        for label, words in SOUGHT.items():
            seconds = [search_cost(daemon, f"where did I last see my {word}?") for word in words.split()]
            report(f"CPU, {FRAMES:,} frames, {label}", spread(seconds))


def _time_the_detectors(pictures):
    encoder = PictureEncoder(MODELS_FOLDER / PICTURE_MODEL.name)
    encoder.picture(images.upright(pictures[0], 896))
    began = time.process_time()
    for picture in pictures:
        encoder.picture(images.upright(picture, 896))
    siglip = time.process_time() - began
    for model in (DETR, OWL_VIT):
        with closing(heavy_worker()) as heavy:
            used = []
            for picture in (pictures[0], *pictures):
                heavy.call("run", EXAMINE, model.name, MODELS_FOLDER / model.name, picture, deadline=600)
                used.append(sum(psutil.Process(heavy.pid).cpu_times()[:2]))
            peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{heavy.pid}/status").read_text())[1]) * 1024 / 1e6
        spent = used[-1] - used[0]
        report(model.title, f"{spent / len(pictures):.2f} s, {spent / siglip:.1f} times SigLIP; peak {peak:.0f} MB")


def _repeat_frames(database):
    """Examining 10,000 frames would take hours, so the real ones are stored again, with all that was found in them.

    Each gets a vector of its own, the real one plus noise.
    """
    noise = np.random.default_rng(0)
    with closing(sqlite3.connect(database)) as db, db:
        db.row_factory = sqlite3.Row
        frames = db.execute("SELECT * FROM records WHERE type = 'image'").fetchall()
        for number in range(FRAMES - len(frames)):
            frame = dict(frames[number % len(frames)])
            old, digits = frame.pop("seq"), f"{number:012x}"
            frame |= {"digits": digits, "id": f"image_{digits}", "happened": frame["happened"] - 60 * number}
            slots = ", ".join("?" * len(frame))
            seq = db.execute(f"INSERT INTO records ({', '.join(frame)}) VALUES ({slots})", [*frame.values()]).lastrowid
            (real,) = vector_table.of_record(db, old, PICTURE_MODEL.name)
            insert = "INSERT INTO passages (digest, kind, text) VALUES (?, 'picture', ?)"
            passage = db.execute(insert, (digits.encode(), digits)).lastrowid
            db.execute("INSERT INTO placements VALUES (?, ?, 0)", (seq, passage))
            vector_table.save(db, passage, PICTURE_MODEL.name, unit(real + noise.normal(0, 0.005, len(real))))
            for table in ("examinations", "objects", "regions"):
                for _, *rest in db.execute(f"SELECT * FROM {table} WHERE record = ?", (old,)).fetchall():
                    db.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(rest)})", (seq, *rest))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (objects, captions, instances, cost)}
    parts[sys.argv[1]](sys.argv[2] if sys.argv[2:] else None)
