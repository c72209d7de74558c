import io
import json
from functools import partial

import numpy as np
import pytest
from PIL import Image

from creature.watching.change import ChangeDetector
from tests.support.memory import found


def labels_of(scene):
    return [json.loads(line) for line in (scene / "labels.jsonl").read_text().splitlines()]


def jpeg(pixels):
    encoded = io.BytesIO()
    Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def test_real_changes_are_kept_and_little_else(data):
    segments, kept_segments, unchanged = set(), set(), []
    for scene in (data / "scenes" / "room", data / "scenes" / "bottles"):
        detector = ChangeDetector()
        for label in labels_of(scene):
            kept = bool(detector.see((scene / label["file"]).read_bytes()))
            segments.add((scene, label["segment"]))
            kept_segments |= {(scene, label["segment"])} if kept else set()
            unchanged += [kept] * (label["change"] is False)
    assert len(kept_segments) >= 0.95 * len(segments)
    assert np.mean(unchanged) <= 0.1


def test_noise_exposure_drift_and_darkness_keep_nothing_but_a_small_thing_does(data):
    chance = np.random.default_rng(0)
    for path in sorted((data / "photos" / "images").iterdir())[:12]:
        scene = np.asarray(Image.open(path).convert("RGB"), np.float32)
        detector = ChangeDetector()
        assert detector.see(jpeg(scene))
        frames = [scene * gain + chance.normal(0, 8, scene.shape) for gain in (1, 0.85, 0.6, 1.2, (1.1, 1, 0.9))]
        frames += [chance.normal(6, 5, scene.shape) for _ in range(3)]
        assert [detector.see(jpeg(frame)) for frame in frames] == [None] * len(frames)
        scene[100:145, 100:145] = 255 * (scene[100:145, 100:145].mean() < 128)
        assert detector.see(jpeg(scene))


@pytest.mark.parametrize(("watch", "kept"), [({}, 1), ({"enabled": True}, 2), ({"enabled": True, "keep": "all"}, 4)])
def test_watching_is_off_until_asked_for_and_a_look_is_always_kept(live, watch, kept):
    life = live(watch=watch)
    for _ in range(6):
        life.creature.camera_log.step()
        life.clock.advance(15)
    life.creature.look()
    assert len(found(life.memory)) == kept


def test_a_watch_for_a_person_fires_for_visitors_and_never_for_the_empty_room(live, data, models_folder):
    room = data / "scenes" / "room"
    life = live(
        memory={"models_folder": models_folder}, body={"camera_source": room / "frames"}, watch={"enabled": True}
    )
    for thing in ("a person", "a cat on the desk", "a parcel"):
        life.remind(thing, when_seen=thing)
    fired = []
    for label in labels_of(room):
        life.creature.camera_log.step()
        life.clock.advance(30)
        for event in life.creature.inbox.take():
            picture = life.memory.file_of(life.memory.records.get(event.details["picture"]))
            assert picture.read_bytes() == (room / label["file"]).read_bytes()
            fired.append((event.description, label["state"]))
    assert {description for description, _ in fired} == {"Reminder: a person (seen: a person)"}
    assert len({state for _, state in fired}) >= 5
    assert len(fired) <= 7
    assert not [state for _, state in fired if "empty" in state]


def test_a_watch_fires_when_the_disk_is_too_full_for_its_picture(live, data, models_folder, monkeypatch):
    room = data / "scenes" / "room"
    life = live(
        memory={"models_folder": models_folder}, body={"camera_source": room / "frames"}, watch={"enabled": True}
    )
    life.remind("A visitor", when_seen="a person")
    monkeypatch.setattr("memory.store.assets.Assets.free_bytes", lambda _: 0)
    for label in labels_of(room):
        life.creature.camera_log.step()
        life.wait(30)
        if life.spoken:
            assert "empty" not in label["state"]
            break
    assert life.spoken == ["Reminder: A visitor (seen: a person)"]
    assert "image" not in life.memory.status()["counts"]


def test_the_status_says_when_checking_a_frame_takes_longer_than_the_interval(live, monkeypatch):
    life = live(watch={"enabled": True})
    for seconds, notices in ((50, ["Watching takes a frame every 50 s, not 30"]), (1, [])):
        monkeypatch.setattr(life.creature.camera_log, "_take_frame", partial(life.clock.advance, seconds))
        for _ in range(3):
            life.clock.advance(life.creature.camera_log.step())
        assert [notice.partition(":")[0] for notice in life.creature.status()["notices"]] == notices
