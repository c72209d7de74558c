import json
import unicodedata
from datetime import UTC, datetime

import pytest

from engram.client.files.sidecars import Sidecar, SidecarFolder

TAKEOUT = json.dumps({"photoTakenTime": {"timestamp": "1500120000"}}).encode()
LONG = "Screenshot_20210612-094107_A long program name here"


def parsed(name, content):
    return SidecarFolder(
        [name], lambda _: content if isinstance(content, bytes) else json.dumps(content).encode()
    ).parsed(name)


@pytest.mark.parametrize(
    ("picture", "sidecar", "others"),
    [
        ("a.jpg", "a.jpg.json", ["a.jpg(1).json", "a.png.json", "a.json"]),
        ("a.jpg", "a.jpg.supplemental-metadata.json", ["a.jpg.supplemental-metadata(1).json"]),
        ("a.jpg", "a.jpg.supplemental-me.json", []),
        ("a.jpg", "a.JPG.JSON", []),
        ("a.jpg", "a.jpg.json", ["A.JPG.json"]),
        ("a.jpg", "a.json", []),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", ["a.jpg.supplemental-metadata.json"]),
        ("a(1).jpg", "a(1).jpg.json", ["a.jpg(1).json"]),
        ("a(1).jpg", None, ["a.jpg.json"]),
        ("a-edited.jpg", "a.jpg.json", []),
        ("a-edited(1).jpg", "a.jpg(1).json", ["a.jpg.json"]),
        ("a(1)-bearbeitet.jpg", "a.jpg(1).json", ["a.jpg.json"]),
        (unicodedata.normalize("NFD", "été-modifié.jpg"), "été.jpg.json", []),
        ("a.MP4", "a.HEIC.json", []),
        ("a.MP~2", "a.MP~2.jpg.json", []),
        ("a.mp4", "a.mp4.json", ["a.jpg.json"]),
        ("a.png", None, ["a.jpg.json"]),
        (f"{LONG}.jpg", f"{LONG[:46]}.json", [f"{LONG[:46]}(1).json"]),
        (f"{LONG}(1).jpg", f"{LONG[:46]}(1).json", [f"{LONG[:46]}.json"]),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json", []),
        ("😀" * 30 + ".jpg", "😀" * 23 + ".json", []),
    ],
)
def test_a_picture_finds_its_own_sidecar(picture, sidecar, others):
    found = SidecarFolder(filter(None, [picture, sidecar, *others]), lambda _: TAKEOUT).of(picture)
    assert (found and found[0]) == sidecar


@pytest.mark.parametrize("content", [b"", b"[1]", b"{", {"title": "An album"}, {"creationTime": "today"}])
def test_other_json_is_no_sidecar(content):
    assert parsed("a.jpg.json", content) is None


def test_zeros_and_wrong_types_mean_unknown():
    unknown = {"photoTakenTime": {"timestamp": "0"}, "geoData": {"latitude": 0.0, "longitude": 0.0}, "people": [3]}
    assert parsed("a.json", unknown | {"creationTime": {"timestamp": "1600000000"}, "description": None}) == Sidecar()
    assert parsed("a.json", unknown | {"geoDataExif": {"latitude": 0, "longitude": 9.5}}).position == (0, 9.5)


def test_xmp_in_attributes_and_in_elements():
    xmp = b"""<?xpacket begin="" id="x"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
        exif:DateTimeOriginal="2017-07-15T12:00:00Z" exif:GPSLatitude="45,45.0N">
        <exif:GPSLongitude>4.5</exif:GPSLongitude><exif:GPSLongitudeRef>W</exif:GPSLongitudeRef>
        <dc:description><rdf:Alt><rdf:li xml:lang="x-default">The weir</rdf:li></rdf:Alt></dc:description>
        <dc:subject><rdf:Bag><rdf:li>river</rdf:li><rdf:li>summer</rdf:li></rdf:Bag></dc:subject>
      </rdf:Description></rdf:RDF></x:xmpmeta>"""
    taken = datetime(2017, 7, 15, 12, tzinfo=UTC)
    assert parsed("a.xmp", xmp) == Sidecar(taken, (45.75, -4.5), "The weir", ["river", "summer"])
    assert parsed("a.xmp", xmp[:-5]) is None
