"""Finding and teaching things, with the real detectors, on drawings of the simulated desk."""

import io
import sqlite3
from contextlib import closing

import pytest
from PIL import Image, ImageOps

from body.camera import default_scene
from memory import BadInput, Draft, NotFound, Query
from memory.api import Teaching
from memory.models.thing_names import as_called
from memory.search import sightings
from memory.store import detections
from memory.store.records import SensorContext
from memory.things import finder
from tests.support.backups import packed
from tests.support.daemon import call, text_of
from tests.support.memory import MovedClock, capture, hits, note, upload

DETR_ONLY, OWL_ONLY = {"owl_vit": False}, {"detr": False}
MUG = (0.695, 0.735, 0.81, 0.88)


def desk(*, mug=default_scene.MUG, mirrored=False, quality=90):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(default_scene, "MUG", mug)
        image = default_scene.draw_desk()
    encoded = io.BytesIO()
    (ImageOps.mirror(image) if mirrored else image).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def is_at(box, expected=MUG):
    return box == pytest.approx(expected, abs=0.03)


def ask(memory, query):
    return memory.search(Query(query=query))


def teach(memory, **given):
    answer = memory.things.teach(Teaching.parse(given))
    memory.catch_up()
    return answer


def count(memory, table):
    with closing(sqlite3.connect(memory.settings.home / "metadata.db")) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_newest_sighting_answers_and_notes_are_weighed_by_date(open_memory, detectors_folder):
    memory = open_memory(detectors_folder, MovedClock(), detection=DETR_ONLY)
    earlier = note(memory, "I left my mug in the kitchen")
    pictures = []
    for jpeg in (desk(), desk(mirrored=True), desk(mug=[])):
        memory.clock.advance(3600)
        pictures.append(capture(memory, jpeg).id)
    chat = note(memory, "Rename the mug module, and see where the mug tests fail", type="message", source="session")
    assert "Pictures not examined for small things yet: 3." in ask(memory, "where is my mug?").notes
    memory.catch_up()

    answer = ask(memory, "Where did I last see my mug?")
    assert [hit.record.id for hit in answer.hits if hit.strong] == [pictures[1], earlier.id, pictures[0]]
    assert answer.notes == [f"Last seen Wed 2026-03-11 14:00: a cup, on the left, beside the laptop, in {pictures[1]}."]
    assert is_at(answer.hits[2].box)
    assert chat.id not in [hit.record.id for hit in answer.hits[:3]]
    assert memory.records.get(pictures[0]).description.startswith(
        ("A laptop and a cup on the right", "A laptop, a cup on the right")
    )
    assert not any(hit.strong for hit in hits(memory, "where is my cat?"))

    memory.clock.advance(60)
    later = note(memory, "Put the mug in the dishwasher")
    memory.clock.advance(60)
    for speaker, said in (("assistant", "You left the mug on the desk"), ("user", "I keep my mug in ~/.config/mug")):
        note(memory, said, type="message", source="session", speaker=speaker)
    memory.catch_up()
    for query in ("where is my mug", "Where’s my mug?", "I can't find my mug", "do you know where my mug is?"):
        assert [hit.record.id for hit in hits(memory, query)][:2] == [later.id, pictures[1]]


def test_a_question_about_seeing_is_not_answered_with_signing_keys_even_without_a_picture(open_memory, models_folder):
    memory = open_memory(models_folder)
    chat = note(memory, "I put the keys in GitHub secrets; see the signing keys", type="message", source="session")
    memory.catch_up()
    assert hits(memory, "Where did I last see my keys?") == []
    assert hits(memory, "where are the signing keys?")[0].record.id == chat.id


def test_a_word_that_nobody_prepared_is_found_in_an_old_picture(open_memory, detectors_folder):
    memory = open_memory(detectors_folder)
    picture = capture(memory, desk())
    memory.catch_up()
    assert memory.status()["pending"] == count(memory, "examinations") == 0

    memory = open_memory(detectors_folder, detection=OWL_ONLY)
    memory.catch_up()
    (hit,) = hits(memory, "where is my red mug?")
    assert (hit.record.id, hit.strong, is_at(hit.box)) == (picture.id, True, True)
    assert not any(hit.strong for hit in hits(memory, "where is my harmonica?"))
    assert count(memory, "regions") == 1
    memory.forget([picture.id])
    assert count(memory, "regions") == count(memory, "examinations") == 0


def test_keys_and_glasses_are_found_in_old_pictures_beyond_the_newest(open_memory, detectors_folder, data, monkeypatch):
    monkeypatch.setattr(finder, "SHORTLIST", 1)
    monkeypatch.setattr(sightings, "LIKELY", 0)
    memory = open_memory(detectors_folder, detection=OWL_ONLY)
    keys, glasses = (capture(memory, (data / f"photos/images/{n:012}.jpg").read_bytes()).id for n in (348481, 296222))
    for _ in range(3):
        capture(memory, desk())
    memory.catch_up()
    for name, picture in (("keys", keys), ("glasses", glasses)):
        (hit,) = memory.search(Query(query=f"where are my {name}?", limit=1)).hits
        assert (hit.record.id, hit.strong, bool(hit.box)) == (picture, True, True)
    with pytest.raises(BadInput, match="no mug was found"):
        teach(memory, name="my mug", id=keys)
    assert is_at(teach(memory, name="my keys", id=keys)["taught"]["box"], (0.8, 0.71, 0.95, 0.98))


def test_a_taught_thing_is_told_from_another_and_survives_a_merge(make_memory, detectors_folder):
    memory = make_memory("first", detectors_folder, detection=DETR_ONLY)
    blue = [(shape, {"#d9534a": "#3a62c8", "#c8433a": "#2f52b0"}.get(c, c), at) for shape, c, at in default_scene.MUG]
    example, again, other = (capture(memory, jpeg).id for jpeg in (desk(), desk(mirrored=True), desk(mug=blue)))
    assert is_at(teach(memory, name="This is my mug", id=example)["taught"]["box"])

    def claimed(memory):
        return {hit.record.id: hit.snippet for hit in hits(memory, "where is my mug") if hit.strong}

    teach(memory, name="mug", id=other, wrong=True)
    assert claimed(memory) == {
        example: "Your mug, on the right, beside the laptop",
        again: "Looks like your mug, on the left, beside the laptop",
    }
    assert sum(hit.strong for hit in hits(memory, "a mug")) == 3
    assert [len(record["taught"]) for record in memory.records.page(0, 10)[0]] == [1, 0, 1]

    second = make_memory("second", detectors_folder, detection=DETR_ONLY)
    own = capture(second, desk(quality=95)).id
    second.catch_up()
    second.backups.merge([packed(memory)])
    second.catch_up()
    assert claimed(second) == claimed(memory) | {own: "Looks like your mug, on the right, beside the laptop"}
    assert teach(second, name="my mug", forget=True) == {"forgotten": "mug", "things": []}
    second.backups.merge([packed(memory)])
    assert teach(second) == {"things": []}

    teach(memory, name="Big Blue", id=other, box=MUG)
    assert ask(memory, "Where is Big Blue?").notes[0].endswith(f"beside the laptop, in {other}.")

    memory.forget([example, other])
    assert teach(memory) == {"things": []}
    assert count(memory, "crops") == 0


def test_people_and_nonsense_are_refused(open_memory, detectors_folder, data):
    memory = open_memory(detectors_folder, detection=DETR_ONLY)
    visitor = capture(memory, (data / "scenes/room/frames/0010.jpg").read_bytes()).id
    for given, reason in (
        ({"name": "Anna", "id": visitor}, "People are not taught"),
        ({"name": "my wife", "id": visitor}, "People are not taught"),
        ({"name": "our cat", "id": visitor}, "no cat was found"),
        ({"name": "mug", "id": note(memory, "A note").id}, "no photograph"),
        ({"name": "mug", "id": visitor, "box": [0.5, 0, 0.2, 1]}, "left, top, right, bottom"),
        ({"name": "mug"}, "give a name and a picture"),
    ):
        with pytest.raises(BadInput, match=reason):
            teach(memory, **given)
    with pytest.raises(NotFound):
        teach(memory, name="mug", id=visitor, wrong=True)


def test_an_unchanged_frame_is_not_examined_again_and_only_glances_are_skipped(
    open_memory, detectors_folder, monkeypatch
):
    monkeypatch.setattr(detections, "MAX_WAITING_GLANCES", 2)
    memory = open_memory(detectors_folder, detection=DETR_ONLY)
    memory.catch_up()
    heavy, calls = memory.things.runner.heavy, []
    real = heavy.call
    monkeypatch.setattr(heavy, "call", lambda *given, **more: calls.append(given[1]) or real(*given, **more))
    draft = Draft(type="image", source="camera")
    look = capture(memory, desk(quality=95))
    for _ in range(4):
        memory.records.add_capture(desk(), draft, SensorContext(details={"glance": True}))
    memory.catch_up()
    assert (count(memory, "examinations"), sum(name.endswith(":examine") for name in calls)) == (3, 1)
    assert [one["name"] for one in memory.records.get(look.id).objects][:2] == ["laptop", "cup"]


def test_a_rare_word_that_is_not_ready_in_time_is_left_out_and_the_answer_says_so(open_memory, detectors_folder):
    memory = open_memory(detectors_folder, detection=OWL_ONLY)
    capture(memory, desk())
    notes = memory.search(Query(query="Where is my theodolite?"), seconds=0).notes
    assert [note for note in notes if "detector was not ready in time" in note]


def test_a_large_library_waits_for_its_owner(open_memory, detectors_folder):
    memory = open_memory(detectors_folder, detection=DETR_ONLY | {"most_photos": 1})
    for quality in (90, 95):
        upload(memory, desk(quality=quality), filename="desk.jpg")
    memory.catch_up()
    assert count(memory, "examinations") == 0
    assert "2 ingested photographs are not examined" in memory.status()["notices"][0]
    assert memory.things.library(start=True)["photographs"] == memory.status()["pending"] == 2
    memory.catch_up()
    assert (count(memory, "examinations"), memory.status()["notices"]) == (2, [])


def test_a_detector_that_is_missing_and_may_not_be_fetched_holds_nothing_up(open_memory, models_folder, tmp_path):
    (folder := tmp_path / "models").mkdir()
    for name in ("minilm", "siglip"):
        (folder / name).symlink_to(models_folder / name)
    memory = open_memory(folder, detection={})
    picture = capture(memory, desk())
    memory.catch_up()
    assert (memory.status()["pending"], memory.status()["problems"]) == (0, [])
    with pytest.raises(BadInput, match="teaching needs a detector"):
        teach(memory, name="mug", id=picture.id)


def test_when_seen_fires_with_the_box_and_again_after_the_thing_has_left(live, detectors_folder):
    life = live(memory={"models_folder": detectors_folder, "detection": DETR_ONLY})
    life.remind("Tea", when_seen="a mug on the desk")
    fired = []
    for jpeg in (desk(), desk(), desk(mug=[]), desk()):
        life.body.sim.show(jpeg)
        life.clock.advance(3600)
        life.creature.look()
        life.creature.camera_log.step()
        fired.append(life.creature.inbox.take())
    assert [len(events) for events in fired] == [1, 0, 0, 1]
    assert fired[0][0].description == "Reminder: Tea (seen: a mug on the desk; on the right, beside the laptop)"
    assert is_at(fired[0][0].details["box"])


@pytest.mark.anyio
async def test_the_readmes_demo_gives_the_picture_with_the_mug_marked(make_daemon, detectors_folder, tmp_path):
    daemon = make_daemon("--body", "sim", detectors=True).start()
    picture = daemon.json("look")["id"]
    daemon.settle()
    said = daemon.run("search", "where is my mug?", "--out", "mug.jpg").stdout
    assert "(simulated): a cup, on the right, beside the laptop" in said
    with Image.open(tmp_path / "mug.jpg") as marked:
        left, top, right, _ = daemon.search("mug")[0]["box"]
        red, green, blue = marked.getpixel(((left + right) / 2 * marked.width, top * marked.height - 5))
    assert min(red, green) > 200 > blue + 80

    assert "- mug (mug)" in daemon.run("teach", "my mug", picture).stdout
    async with daemon.client() as client:
        result = await client.call_tool("search", {"query": "where did I last see my mug?"})
        assert ("your mug" in text_of(result), result.content[-1].type) == (True, "image")
        assert picture in await call(client, "teach")
        assert "Forgot “mug”" in await call(client, "teach", name="mug", forget=True)
    assert daemon.get("/api/things") == {"things": []}


@pytest.mark.parametrize(
    ("name", "kind", "called"),
    [("biscuit", "dog", "your dog Biscuit"), ("ginger cat", "cat", "your ginger cat"), ("mug", "cup", "your mug")],
)
def test_a_pet_is_called_by_its_name(name, kind, called):
    assert as_called(name, kind) == called
