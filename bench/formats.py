"""Real files of every format, through `engram ingest`: type, date, position, text, and being found.

    python -m bench.formats [FOLDER]

Each goes in under a name that says nothing of it, and pictures that show the same count as one hit.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from bench.common import data_folder, fresh_daemon, json_lines, report, wait_for_the_queue


def plain(text):
    return " ".join((text or "").casefold().split())


def is_as_expected(record, expected):
    position = all(abs((record[axis] or 0) - expected.get(axis, 0)) < 1e-4 for axis in ("lat", "lon"))
    return (
        record["type"] == expected["type"] and record["timestamp"].startswith(expected.get("taken_at", "")) and position
    )


def main(kept=None):
    folder = data_folder("formats")
    files = json_lines(folder / "expected.jsonl")
    with fresh_daemon("--body", "none", folder=kept) as daemon, tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files):
            shutil.copy(folder / file["file"], Path(scratch, f"{number:03}{Path(file['file']).suffix}"))
        ids = [record["id"] for record in daemon.json("ingest", scratch)["results"]]
        wait_for_the_queue(daemon)
        stored = [(file, daemon.get(f"/api/memories/{key}")) for file, key in zip(files, ids, strict=True)]
        shows = {record["id"]: file.get("shows", record["id"]) for file, record in stored}

        def top_three(query):
            return list(dict.fromkeys(shows[hit["id"]] for hit in daemon.search(query, limit=30)))[:3]

        checks = {
            "type, date and position": [(file["file"], is_as_expected(record, file)) for file, record in stored],
            "phrases in extracted_text": [
                (phrase, plain(phrase) in plain(record["extracted_text"]))
                for file, record in stored
                for phrase in file.get("contains", [])
            ],
            "in the top three for what it shows": [
                (file["file"], file["shows"] in top_three(file["shows"])) for file in files if "shows" in file
            ],
            "described, with 3 to 8 tags": [
                (file["file"], bool(record["description"]) and 3 <= len(record["tags"]) <= 8)
                for file, record in stored
                if file["type"] != "file" and not record["problem"]
            ],
        }
        turned = [
            Image.open(io.BytesIO(daemon.http.get(f"/api/memories/{record['id']}/picture").content))
            for file, record in stored
            if file["file"].startswith("orientation")
        ]
    for name, results in checks.items():
        missed = [label for label, passed in results if not passed]
        report(name, f"{len(results) - len(missed)} of {len(results)}" + (f"; not {missed}" if missed else ""))
    pixels = np.array([np.asarray(picture.resize((64, 48)), float) for picture in turned])
    report(
        "orientations: largest mean difference, of 255", f"{np.abs(pixels - pixels[0]).mean(axis=(1, 2, 3)).max():.1f}"
    )
    for file, record in stored:
        print(f"{file['file']}: {record['problem'] or record['description']} {record['tags']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
