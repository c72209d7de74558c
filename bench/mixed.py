"""Conversations, photographs and 5,000 sensor events in one store, asked with no type filter.

Each question is asked in its own project, which also holds all the photographs and a tenth of the events.
"""

import random
from datetime import UTC, datetime, timedelta

from bench import sets
from bench.common import data_folder, fresh_daemon, json_lines, report, store
from bench.recall import engram_refs, recall

EVENTS = 5000


def sensor_events():
    chance, start = random.Random(0), datetime(2022, 1, 1, tzinfo=UTC)
    for number in range(EVENTS):
        kind, text = chance.choice(
            [
                ("touch", f"Touched: a tap of {chance.randint(80, 900)} ms"),
                ("touch", f"Touched: petted, {chance.randint(3, 9)} strokes"),
                (
                    "climate",
                    f"The room got warmer: {chance.uniform(18, 27):.1f} °C, humidity {chance.randint(30, 60)}%",
                ),
            ]
        )
        when = (start + timedelta(hours=3.5 * number)).isoformat()
        yield {"type": kind, "source": "sensor", "description": text, "timestamp": when, "ref": f"event {number}"}


def main():
    records, questions = sets.locomo()
    photos = sorted(json_lines(data_folder("photos") / "captions.jsonl"), key=lambda photo: photo["file"])
    projects = sorted({asked.project for asked in questions})
    events = [event | {"project": projects[number % len(projects)]} for number, event in enumerate(sensor_events())]
    with fresh_daemon("--body", "sim", "--camera-source", data_folder("photos") / "images") as daemon:
        pictures = [daemon.post("/api/look")["id"] for _ in photos]
        store(daemon, records + events)

        asked_in_order, mixed, alone, ranks = [], [], [], {"mixed": [], "alone": []}
        for number, project in enumerate(projects):
            own = [asked for asked in questions if asked.project == project]
            asked_in_order += own
            alone += [[hit["ref"] for hit in daemon.search(q.text, project=project, type="message")] for q in own]
            for picture in pictures:
                daemon.http.patch(f"/api/memories/{picture}", json={"project": project}).raise_for_status()
            mixed += engram_refs(daemon, own)
            for photo, picture in list(zip(photos, pictures, strict=True))[number :: len(projects)]:
                for name, only in (("mixed", {}), ("alone", {"type": "image"})):
                    found = [hit["id"] for hit in daemon.search(photo["captions"][0], project=project, **only)]
                    ranks[name].append(found.index(picture) if picture in found else len(found))

    report(
        "LoCoMo recall@10, mixed / messages only", f"{recall(asked_in_order, mixed)} / {recall(asked_in_order, alone)}"
    )
    for label, k in (("first", 1), ("in the top five", 5)):
        shares = [f"{100 * sum(rank < k for rank in found) / len(found):.1f}" for found in ranks.values()]
        report(f"right photograph {label}, mixed / pictures only", " / ".join(shares))


if __name__ == "__main__":
    main()
