import pytest

from memory import BadInput, Changes
from tests.support.memory import capture, drawing, found, note


def test_near_is_right_across_the_date_line(open_memory):
    memory = open_memory()
    east, west = (note(memory, "reef", lat=-16.8, lon=lon).id for lon in (179.98, -179.98))
    note(memory, "reef", lat=-16.8, lon=0)
    assert set(found(memory, "reef", near="-16.8,179.99", radius_km=5)) == {east, west}
    assert found(memory, near="-16.8, 179.98", radius_km=1) == [east]


def test_coordinates_get_a_town_that_can_be_asked_for_and_follows_a_correction(open_memory):
    memory = open_memory()
    walk = note(memory, "A walk", lat=43.4674, lon=11.8851)
    lunch = note(memory, "Lunch", place="Arezzo")
    assert walk.place.startswith("Arezzo")
    assert set(found(memory, near="arezzo")) == set(found(memory, "Arezzo")) == {walk.id, lunch.id}
    assert memory.records.update(walk.id, Changes(lat=47.37, lon=8.54)).place.endswith("Switzerland")
    assert found(memory, near="Zurich") == [walk.id]


def test_what_the_body_senses_happens_at_its_place_and_a_note_does_not(open_memory):
    memory = open_memory(place={"name": "Bath", "lat": 35.68, "lon": 139.76})
    seen = capture(memory, drawing())
    note(memory, "Written on a laptop, somewhere")
    assert (seen.place, seen.lat) == ("Bath", 35.68)
    assert found(memory, near="bath") == found(memory, near="Tokyo", radius_km=30) == [seen.id]


@pytest.mark.parametrize("near", ["91,0", "1,2,3", "12", "Xyzzyville"])
def test_a_bad_place_is_named(open_memory, near):
    with pytest.raises(BadInput, match=near):
        found(open_memory(), near=near)
