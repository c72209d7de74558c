"""Where a memory happened, and what "near" means."""

import re
import sqlite3
from typing import Any

from memory.errors import BadInput, quoted
from memory.geo import towns
from memory.inputs import Draft
from memory.settings import PlaceSettings
from memory.text.words import fold

KM_PER_DEGREE = 111.0
_COORDINATES = re.compile(r"\s*([-+]?\d+(?:\.\d*)?)\s*[,; ]\s*([-+]?\d+(?:\.\d*)?)\s*")
_NAMED = "seq IN (SELECT seq FROM records WHERE place IS NOT NULL AND instr(fold(place) || ',', ?) = 1)"
_WITHIN = "seq IN (SELECT seq FROM records WHERE lat BETWEEN ? AND ? AND distance_km(lat, lon, ?, ?) <= ?)"


def name_for(lat: float | None, lon: float | None) -> str | None:
    return None if lat is None or lon is None else towns.nearest_town(lat, lon)


def whereabouts(draft: Draft, body: PlaceSettings | None) -> dict[str, Any]:
    """The new record's position and place, or else the body's. Coordinates with no name get the nearest town's."""
    lat, lon, name = draft.lat, draft.lon, draft.place
    if body and lat is None and not name:
        lat, lon = _position_of_body(body) or (None, None)
        name = body.name
    return {"lat": lat, "lon": lon, "place": name or name_for(lat, lon)}


def near(db: sqlite3.Connection, text: str, radius_km: float, body: PlaceSettings) -> tuple[str, list[Any]]:
    """A condition on `records`: within the radius of these coordinates or this place, or with that place name."""
    if not any(character.isalpha() for character in text):
        return _within(_coordinates(text), radius_km)
    name = fold(text).strip() + ","
    own = db.execute(f"SELECT lat, lon FROM records WHERE {_NAMED} ORDER BY lat IS NULL, seq DESC", (name,)).fetchone()
    # The owner's own use of a name comes first, so that a room called "Bath" is not sent to England.
    if body.name and fold(body.name) + "," == name:
        centre = _position_of_body(body)
    elif own and own["lat"] is not None and not _is_a_towns_name(own["lat"], own["lon"], name):
        centre = own["lat"], own["lon"]
    else:
        centre = towns.position_of(text)
        if not centre and not own:
            raise BadInput(f"near: no town or stored place is called {quoted(text)}; give LAT,LON such as 48.86,2.35")
    if not centre:
        return _NAMED, [name]
    within, parameters = _within(centre, radius_km)
    return f"({within} OR (lat IS NULL AND {_NAMED}))", [*parameters, name]


def _is_a_towns_name(lat: float, lon: float, name: str) -> bool:
    return (fold(name_for(lat, lon) or "") + ",").startswith(name)


def _position_of_body(body: PlaceSettings) -> tuple[float, float] | None:
    if body.lat is not None and body.lon is not None:
        return body.lat, body.lon
    # Only with its country, as in "Bath, UK": a bare name may be a room's.
    return towns.position_of(body.name) if body.name and "," in body.name else None


def _coordinates(text: str) -> tuple[float, float]:
    found = _COORDINATES.fullmatch(text)
    if not found or abs(float(found[1])) > 90 or abs(float(found[2])) > 180:
        raise BadInput(f"near: {quoted(text)} is not LAT,LON (-90 to 90, -180 to 180), such as 48.86,2.35")
    return float(found[1]), float(found[2])


def _within(centre: tuple[float, float], radius_km: float) -> tuple[str, list[Any]]:
    # Only latitude narrows the search, since longitude wraps at the date line and shrinks at the poles.
    band = radius_km / KM_PER_DEGREE
    return _WITHIN, [centre[0] - band, centre[0] + band, *centre, radius_km]
