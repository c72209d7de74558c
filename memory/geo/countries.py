"""The country at a position, by the outlines of time zones in tzfpy (from OpenStreetMap, ODbL)."""

from functools import cache
from importlib import resources


def country_at(lat: float, lon: float) -> str | None:
    """Its ISO code. None on the open sea, and where two countries claim the place."""
    import tzfpy  # Its outlines take about 35 MB.

    codes = {_countries_by_zone().get(zone) for zone in tzfpy.get_tzs((lon + 180) % 360 - 180, lat)}
    return codes.pop() if len(codes) == 1 else None


@cache
def _countries_by_zone() -> dict[str, str]:
    table = resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {zone: code for code, _, zone, *_ in rows}
