"""What Google Takeout's JSON, or an XMP file, says about the picture beside it."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

MAX_BYTES, MAX_TAG, MAX_TAGS = 1 << 20, 200, 50
# Takeout cuts a sidecar's name to this many UTF-16 units, before its "(1)" and ".json".
NAME_UNITS = 46
SUPPLEMENT = "supplemental-metadata"
_COUNTER = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(
    r"(?i)-(?:edited|effects|smile|mix|bearbeitet|bewerkt|edytowane|modificato|modifié|ha editado|editado|editat"
    r"|編集済み)$"
)
_VIDEOS, _STILLS = (".mp4", ".mov", ".mp"), (".heic", ".jpg", ".jpeg")
_ALBUM_KEYS = {"title", "description", "access", "date", "location", "geoData", "enrichments", "sharedAlbumComments"}


@dataclass(frozen=True)
class Sidecar:
    taken: datetime | None = None
    position: tuple[float, float] | None = None
    caption: str = ""
    tags: list[str] = field(default_factory=list)
    trashed: bool = False

    def fields(self, album: str = "") -> dict[str, Any]:
        """For an upload. The daemon prefers the file's own date and position."""
        lat, lon = self.position or (None, None)
        tags = (" ".join(tag.replace(",", " ").split())[:MAX_TAG] for tag in [album, *self.tags[:MAX_TAGS]])
        found = {
            "sidecar_timestamp": self.taken and self.taken.isoformat(),
            "sidecar_lat": lat,
            "sidecar_lon": lon,
            "description": self.caption or None,
            "tags": list(filter(None, tags)) or None,
        }
        return {name: value for name, value in found.items() if value is not None}


class SidecarFolder:
    """The sidecars among one folder's file names. `read` gives a file's bytes, or none if they cannot be had."""

    def __init__(self, names: Iterable[str], read: Callable[[str], bytes]) -> None:
        self._read = read
        self._possible = sorted(name for name in names if may_be_one(name))
        self._by_key: dict[str, list[str]] = {}
        for name in self._possible:
            for key in _keys(name):
                self._by_key.setdefault(key.casefold(), []).append(name)

    def of(self, name: str) -> tuple[str, Sidecar] | None:
        """The name and content of a file's sidecar. Edited copies, and a motion photo's video, share the original's."""
        for key in () if may_be_one(name) else _wanted(name):
            for found in sorted(self._by_key.get(key.casefold(), ()), key=lambda one: key not in _keys(one)):
                if sidecar := self.parsed(found):
                    return found, sidecar
        return None

    def parsed(self, name: str) -> Sidecar | None:
        """None unless this file is a sidecar."""
        if not may_be_one(name):
            return None
        return _from_xmp(self._read(name)) if name.lower().endswith(".xmp") else _from_takeout(self._json(name))

    def is_damaged(self, name: str) -> bool:
        """Whether it is named like a picture's JSON sidecar, and is no JSON."""
        return bool(re.search(r"(?i)\.\w{2,4}\.(?:.*\.)?json$", name)) and self._json(name) is None

    def album(self) -> tuple[str, str] | None:
        """A Takeout album's own file, whose name is translated, and its title. Ask only if there are sidecars."""
        for name in (name for name in self._possible if name.count(".") == 1):
            found = self._json(name)
            found = _at(found, "albumData") or found
            if isinstance(found, dict) and isinstance(found.get("title"), str) and not _from_takeout(found):  # noqa: SIM102
                if found.keys() <= _ALBUM_KEYS or _at(found, "date", "timestamp"):
                    return name, found["title"].strip()
        return None

    def _json(self, name: str) -> Any:
        with suppress(ValueError, RecursionError):
            content = self._read(name)
            return json.loads(content.decode(json.detect_encoding(content), errors="replace"), strict=False)
        return None


def may_be_one(name: str) -> bool:
    return name.lower().endswith((".json", ".xmp"))


def _keys(sidecar_name: str) -> set[str]:
    """The name without ".json" or ".xmp", and also without whatever is left of ".supplemental-metadata"."""
    whole = unicodedata.normalize("NFC", sidecar_name).rpartition(".")[0]
    base, counter = _split_counter(whole)
    before, dot, last = base.rpartition(".")
    return {whole, before + counter} if dot and SUPPLEMENT.startswith(last.lower()) else {whole}


def _wanted(name: str) -> Iterator[str]:
    """The keys that a file's sidecar may have, the surest first."""
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    numbered, counter = _split_counter(path.stem)
    # The "(1)" may be the owner's, so the unaltered name goes first, unless cutting it would lose the number.
    stems = [(path.stem, ""), (numbered, counter)][:: -1 if _cut(path.stem) != path.stem else 1]
    stems += [(_EDITED.sub("", numbered), counter), _split_counter(_EDITED.sub("", path.stem))]
    stems += [(_EDITED.sub("", path.stem), "")]
    endings = [path.suffix, ""]
    if path.suffix.lower().partition("~")[0] in _VIDEOS:
        endings += [*_STILLS, *(path.suffix + still for still in _STILLS)]
    for ending in endings:
        for stem, number in dict.fromkeys(stems):
            yield from dict.fromkeys([stem + ending + number, _cut(stem + ending) + number])


def _split_counter(stem: str) -> tuple[str, str]:
    found = _COUNTER.fullmatch(stem)
    return (found[1], found[2] or "") if found else (stem, "")


def _cut(name: str) -> str:
    return name.encode("utf-16-le", errors="replace")[: 2 * NAME_UNITS].decode("utf-16-le", errors="ignore")


def _at(found: Any, *keys: str) -> Any:
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _from_takeout(found: Any) -> Sidecar | None:
    if not any(isinstance(_at(found, key), dict) for key in ("photoTakenTime", "creationTime")):
        return None
    if "photoTakenTime" not in found and "geoData" not in found:
        return None
    taken = None
    with suppress(TypeError, ValueError, OverflowError, OSError):
        if seconds := float(_at(found, "photoTakenTime", "timestamp")):
            taken = datetime.fromtimestamp(seconds, UTC)
    # geoData is where the owner put it in Google Photos, and geoDataExif where the camera did.
    positions = (
        _position(_at(found, key, "latitude"), _at(found, key, "longitude")) for key in ("geoData", "geoDataExif")
    )
    people = found["people"] if isinstance(found.get("people"), list) else []
    tags = [name for person in people if isinstance(name := _at(person, "name"), str)]
    return Sidecar(
        taken,
        next(filter(None, positions), None),
        found["description"].strip() if isinstance(found.get("description"), str) else "",
        [*tags, *(["favorite"] if found.get("favorited") is True else [])],
        trashed=found.get("trashed") is True,
    )


def _position(lat: Any, lon: Any) -> tuple[float, float] | None:
    """Two zeros mean that there is none."""
    with suppress(TypeError, ValueError, OverflowError):
        lat, lon = float(lat), float(lon)
        if (lat or lon) and abs(lat) <= 90 and abs(lon) <= 180:
            return lat, lon
    return None


def _from_xmp(content: bytes) -> Sidecar | None:
    try:
        root = ElementTree.fromstring(content.strip(b" \t\r\n") if b"<!ENTITY" not in content else b"")
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    if not root.tag.endswith(("}xmpmeta", "}RDF")):
        return None
    # A property is written as an attribute or as an element, which may hold a list.
    values: dict[str, list[str]] = {}
    for description in root.iterfind(".//{*}Description"):
        for name, value in description.attrib.items():
            values.setdefault(name.rpartition("}")[2], [value])
        for element in description:
            values.setdefault(element.tag.rpartition("}")[2], list(filter(None, map(str.strip, element.itertext()))))

    def first(*names: str) -> str:
        return next((value for name in names for value in values.get(name, ()) if value), "")

    taken = None
    with suppress(ValueError):
        written = first("DateTimeOriginal", "DateCreated", "CreateDate")
        taken = datetime.fromisoformat(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", written))
    lat, lon = (_degrees(first(name) + first(f"{name}Ref")) for name in ("GPSLatitude", "GPSLongitude"))
    tags = [*values.get("PersonInImage", ()), *values.get("subject", ())]
    return Sidecar(taken, _position(lat, lon), first("description", "title"), tags)


def _degrees(text: str) -> float | None:
    """From "45,45.84N", "45,45,50N" or "-45.764"."""
    with suppress(ValueError):
        parts = enumerate(text.rstrip("NSEW").split(","))
        size = sum(abs(float(part)) / 60.0**position for position, part in list(parts)[:3])
        return -size if text.startswith("-") or text.endswith(("S", "W")) else size
    return None
