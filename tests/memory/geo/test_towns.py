import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.geo.towns import distance_km, nearest_town, position_of


@pytest.mark.parametrize(
    ("lat", "lon", "town"),
    [
        (43.47, 11.86, "Arezzo, Italy"),
        (48.8584, 2.2945, "Paris, France"),  # a district's centre is nearer than the city's
        (48.8049, 2.1204, "Versailles, France"),
        (-4.27, 15.28, "Brazzaville, Republic of the Congo"),  # across the river from a far larger city
        (42.20848, -83.09805, "LaSalle, Canada"),  # the nearest town is across the river, in Michigan
        (21.03, 105.85, "Hanoi, Vietnam"),  # in Thailand's time zone
        (0, -30, None),
        (90, 0, None),
    ],
)
def test_a_position_is_named_after_its_town(lat, lon, town):
    assert nearest_town(lat, lon) == town


def test_the_date_line_is_no_edge():
    assert distance_km(0, 179.9, 0, -179.9) == pytest.approx(22.24, abs=0.01)
    lat, lon = position_of("Labasa")
    assert nearest_town(lat, lon - 360) == "Labasa, Fiji"


def test_distances_are_along_the_surface():
    assert distance_km(51.5074, -0.1278, 48.8566, 2.3522) == pytest.approx(343.6, abs=0.5)
    assert distance_km(10, 20, -10, -160) == pytest.approx(20_015, abs=1)


@pytest.mark.parametrize(
    ("names", "position"),
    [
        (["Paris", " PARIS ", "Paris, France", "paris,fr"], (48.85, 2.35)),
        (["Paris, US", "Paris, Texas", "Paris, TX, USA", "Paris, United States"], (33.66, -95.56)),
        (["Zürich", "zurich", "Zurich, Switzerland"], (47.37, 8.55)),
        (["Łódź", "lodz"], (51.77, 19.47)),
        (["Rome", "Roma"], (41.89, 12.51)),
        (["New York", "new york city"], (40.71, -74.01)),
        (["St. Louis, MO", "Saint Louis, US"], (38.63, -90.2)),
        (["Cambridge, UK"], (52.2, 0.12)),
        (["東京"], (35.69, 139.69)),
    ],
)
def test_a_town_is_found_by_any_of_its_names(names, position):
    for name in names:
        assert position_of(name) == pytest.approx(position, abs=0.05), name


@pytest.mark.parametrize("name", ["", ",", "kitchen", "gym", "Paris, Japan", "Paris, Atlantis", "\ud800"], ids=ascii)
def test_what_is_no_town_has_no_position(name):
    assert position_of(name) is None


@given(st.floats(-90, 90) | st.floats(35, 55), st.floats(-180, 180) | st.floats(0, 30))
def test_every_name_that_is_given_out_is_known(lat, lon):
    town = nearest_town(lat, lon)
    assert town is None or position_of(town)
