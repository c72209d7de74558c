"""The dates, positions and captions that files carry."""

import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from memory.readers import identify
from tests.memory.readers.samples import encoded, film, places, zipped
from tests.support.files import pdf

TAG, GPS = ExifTags.Base, ExifTags.GPS
WHEN = "2019-03-04T10:15:00+01:00"


def xmp(properties):
    names = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("x", "rdf", "dc", "xmp", "exif"))
    return f"<x:xmpmeta {names}><rdf:RDF><rdf:Description>{properties}</rdf:Description></rdf:RDF></x:xmpmeta>".encode()


def picture(format="JPEG", tags=(), details=(), gps=(), **options):
    exif = Image.Exif()
    exif.update({**dict(tags), ExifTags.IFD.Exif: dict(details), ExifTags.IFD.GPSInfo: dict(gps)})
    return encoded(Image.new("RGB", (32, 32), "teal"), format, exif=exif, **options)


def with_iptc(fields):
    records = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in fields)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    return b"\xff\xd8\xff\xed" + struct.pack(">H", len(block) + 2) + block + picture()[2:]


def png(**texts):
    chunks = PngImagePlugin.PngInfo()
    for name, text in texts.items():
        chunks.add_text(name.replace("_", " "), text)
    return picture("PNG", pnginfo=chunks)


def word(core):
    return zipped({"[Content_Types].xml": "<t/>", "word/document.xml": "<d/>", "docProps/core.xml": f"<c>{core}</c>"})


CREATED = xmp(f"<xmp:CreateDate>{WHEN}</xmp:CreateDate>")
DATED = {
    "jpeg xmp": picture(xmp=CREATED, tags={TAG.DateTime: "2022:01:01 00:00:00"}),
    "webp xmp": picture("WEBP", xmp=CREATED),
    "iptc": with_iptc([(55, b"20190304"), (60, b"101500+0100")]),
    "png": png(Creation_Time="Mon, 04 Mar 2019 10:15:00 +0100"),
    "pdf": encoded(Image.new("RGB", (32, 32)), "PDF", creationDate="D:20190304101500+01'00'"),
    "pdf xmp": pdf([["Text"]]) + b"9 0 obj <</Type/Metadata>> stream\n" + CREATED + b"\nendstream endobj",
    "docx": word(f"<modified>2022-01-01T10:00:00Z</modified><created>{WHEN}</created>"),
    "docx from a template": word(f"<created>2013-12-23T23:15:00Z</created><modified>{WHEN}</modified>"),
    "odt": zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": "<d/>",
            "meta.xml": f"<m><date>2022-01-01T10:00:00</date><creation-date>{WHEN}</creation-date></m>",
        }
    ),
    "epub": zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": "<c><rootfile full-path='b.opf'/></c>",
            "b.opf": f"<p><date>0101-01-01T00:00:00Z</date><meta property='dcterms:modified'>{WHEN}</meta></p>",
        }
    ),
    "html": f'<html><meta property="article:published_time" content="{WHEN}"><p>Text'.encode(),
    "html linked data": f'<html><script type="application/ld+json">{{"datePublished": "{WHEN}"}}</script>'.encode(),
    "mail without a date": b"Received: by example.org; Mon, 4 Mar 2019 10:15:00 +0100\nSubject: Hello\n\nText",
    "markdown": f'---\ntitle: Hut\ndate: "{WHEN}"\n---\nText'.encode(),
    "video": film(["red"], seconds_each=1, fields={"date": WHEN}),
}


@pytest.mark.parametrize("kind", DATED)
def test_a_files_own_date_is_found(reading_of, kind):
    assert reading_of(DATED[kind], "a.md" if kind == "markdown" else "", ocr=False).taken_at.isoformat() == WHEN


@pytest.mark.parametrize(
    ("written", "clock"),
    [
        ("2019-03-04 6:48 pm", "18:48:00"),
        ("2019-03-04 06:48:10PM", "18:48:10"),
        ("2019-03-04 12:05 a.m.", "00:05:00"),
        ("2019-03-04 12:05 PM", "12:05:00"),
        ("March 4, 2019 6:48 PM", "18:48:00"),
        ("4 Mar 2019 6:48 am", "06:48:00"),
    ],
)
def test_a_twelve_hour_clock(reading_of, written, clock):
    found = reading_of(f"---\ndate: {written}\n---\nText".encode(), "a.md").taken_at
    assert found.isoformat() == f"2019-03-04T{clock}"


@pytest.mark.parametrize("date", ["2019", "1970-01-01T00:00:00Z", "1601-01-01T00:00:00Z", "0000-00-00", "soon"])
def test_a_placeholder_is_no_date(reading_of, date):
    assert reading_of(word(f"<created>{date}</created>")).taken_at is None


@pytest.mark.parametrize(
    ("clock", "offset", "expected"),
    [
        ("2023:04:10 09:00:00", None, "2023-04-10T09:00:00+09:00"),
        ("2023:04:09 20:31:00", None, "2023-04-09T20:31:00-03:30"),
        ("2023:04:10 09:00:00", "+02:00", "2023-04-10T09:00:00+02:00"),
        ("2023:04:12 09:00:00", None, "2023-04-12T09:00:00"),  # The fix is days old.
        ("0000:00:00 00:00:00", None, "2023-04-09T23:59:30+00:00"),
    ],
)
def test_the_gps_stamp_gives_the_zone(saved, clock, offset, expected):
    details = {TAG.DateTimeOriginal: clock} | ({TAG.OffsetTimeOriginal: offset} if offset else {})
    content = picture(details=details, gps={GPS.GPSDateStamp: "2023:04:09", GPS.GPSTimeStamp: (23.0, 59.0, 30.0)})
    assert identify(saved(content), "").taken_at.isoformat() == expected


SPELLINGS = """+47.2184-001.5536/ +47.2184-1.5536/ +47.2184-1.5536 +47.2184-001.5536+012.300/
    +47.2184-001.5536+12CRSWGS_84/ +4713.104-00133.216/ +471306.2-0013313.0/ +471306-0013313/"""


@pytest.mark.parametrize(
    ("format", "options", "spelling"),
    [
        *(("mov", None, spelling) for spelling in SPELLINGS.split()),
        ("mp4", None, "+47.2184-001.5536/"),
        ("mov", {"movflags": "use_metadata_tags"}, "+47.2184-1.5536/"),
    ],
)
def test_a_videos_position_in_any_spelling(saved, format, options, spelling):
    fields = {"title": "Score +1.5-2.5", "date": "2021-06-12T10:11:12+0200", "location": spelling}
    if options:
        del fields["title"]
    info = identify(saved(film(["red"], format, seconds_each=1, fields=fields, options=options)), "")
    assert np.allclose((info.lat, info.lon), (47.2184, -1.5536), atol=1e-4)


def test_a_position_in_xmp(saved):
    position = "<exif:GPSLatitude>45,45.6N</exif:GPSLatitude><exif:GPSLongitude>4,30W</exif:GPSLongitude>"
    info = identify(saved(picture(xmp=xmp(position))), "")
    assert (info.lat, info.lon) == (45.76, -4.5)


CAPTION = "Zoë at the weir"
LISTS = f"""<dc:description><rdf:Alt><rdf:li>{CAPTION}</rdf:li></rdf:Alt></dc:description>
    <dc:subject><rdf:Bag><rdf:li>picnic</rdf:li><rdf:li>Lyon</rdf:li></rdf:Bag></dc:subject>"""
WINDOWS_KEYWORDS = {TAG.XPKeywords: "picnic;Lyon\0".encode("utf-16-le")}
CAPTIONED = {
    "exif": picture(tags={TAG.ImageDescription: CAPTION.encode(), **WINDOWS_KEYWORDS}),
    "windows": picture(tags={TAG.XPTitle: f"{CAPTION}\0".encode("utf-16-le"), **WINDOWS_KEYWORDS}),
    "comment": picture(tags=WINDOWS_KEYWORDS, details={TAG.UserComment: b"UNICODE\0" + CAPTION.encode("utf-16-be")}),
    "iptc": with_iptc([(120, CAPTION.encode("cp1252")), (25, b"picnic"), (25, b"Lyon")]),
    "xmp and exif": picture(xmp=xmp(LISTS), tags={TAG.ImageDescription: CAPTION.encode()}),
    "png": png(Description=f"{CAPTION}\npicnic, Lyon"),
}


@pytest.mark.parametrize("kind", CAPTIONED)
def test_a_pictures_caption_and_keywords_are_its_text(reading_of, kind):
    assert places(reading_of(CAPTIONED[kind], ocr=False)) == [("caption", f"{CAPTION}\npicnic, Lyon")]


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA   ", "   ", "DCIM\\100MEDIA\\DJI_0001.JPG", "oplus_32"])
def test_what_a_camera_writes_is_no_caption(reading_of, text):
    assert reading_of(picture(tags={TAG.ImageDescription: text}, xmp=b"<x:xmpmeta broken"), ocr=False).sections == []
