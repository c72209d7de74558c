"""A picture's own date, position, caption and keywords, from EXIF, XMP, IPTC and PNG's text."""

import contextlib
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from PIL import ExifTags, Image, IptcImagePlugin

from memory.readers import xmp
from memory.readers.images import exif
from memory.readers.metadata_dates import first_date

IPTC_DATE, IPTC_TIME, IPTC_KEYWORDS, IPTC_CAPTIONS = (2, 55), (2, 60), (2, 25), ((2, 5), (2, 105), (2, 120))
XMP_CAPTIONS, XMP_KEYWORDS = ("title", "Headline", "description"), ("subject", "PersonInImage")
PNG_CAPTIONS = ("title", "description", "comment")
WINDOWS_CAPTIONS = (ExifTags.Base.XPTitle, ExifTags.Base.XPSubject, ExifTags.Base.XPComment)
# What cameras and programs write where the caption belongs: their name, the file's name or their settings.
NO_CAPTION = re.compile(
    r"""[\W\d]*|.*digital\ (still\ )?camera\W*|sony\ dsc|samsung(\ \w+)?|<.*>|dcim[\\/].*|default|untitled|screenshot
    |(created|made|processed|edited|compressed|optimized)\ (with|by|using)\ (the\ )?(gimp|vsco|jpeg|ezgif|a\ mac).*
    |creator:.*|lavc\d.*|lead\ technologies.*|(exif_)?jpeg\w*|user\ ?comments?|picasa|dcf\ 1\.0|\w+[_=]\d+(\.\w+)?
    |cof|dav|sdr|mde|ptr|rhdr|smart|(\w+:\ *\d+\ +){3}.*|\{.*\}|(.*?\w[:=][^;]*;){3}.*|\S{40,}""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL | re.ASCII,
)
MAX_CAPTION_CHARACTERS = 4000


class PictureMetadata:
    def __init__(self, image: Image.Image) -> None:
        self._info = {str(name).lower(): value for name, value in image.info.items()}
        self._is_png = image.format == "PNG"  # The comment of a JPEG or GIF is nearly always its encoder's.
        self._exif = exif.exif_of(image)
        self._xmp = xmp.properties(self._info.get("xmp") or self._exif.get(ExifTags.Base.XMLPacket))
        self._iptc = defaultdict[tuple[int, int], list[str]](list)
        with contextlib.suppress(Exception):  # Pillow raises nearly anything at damaged IPTC.
            for key, value in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
                self._iptc[key] = [_text(each) for each in (value if isinstance(value, list) else [value])]

    def taken_at(self) -> datetime | None:
        """When it was last edited counts only if nothing says when it was made."""
        iptc = "T".join(self._iptc[IPTC_DATE][:1] + self._iptc[IPTC_TIME][:1])
        made = [*xmp.dates(self._xmp), iptc, self._info.get("creation time"), exif.gps_time(self._exif)]
        return exif.taken_at(self._exif) or first_date([*made, self._exif.get(ExifTags.Base.DateTime)])

    def position(self) -> tuple[float, float] | None:
        return exif.position(self._exif) or xmp.position(self._xmp)

    def caption(self) -> str:
        """Its titles and captions, a line each, and then a line of keywords."""
        captions = [
            *(text for name in XMP_CAPTIONS for text in self._xmp[name]),
            *(text for key in IPTC_CAPTIONS for text in self._iptc[key]),
            *(_text(self._exif.get(tag), "utf-16-le") for tag in WINDOWS_CAPTIONS),
            _text(self._exif.get(ExifTags.Base.ImageDescription)),
            self._user_comment(),
            *(_text(self._info.get(name)) for name in PNG_CAPTIONS if self._is_png),
        ]
        keywords = [
            *(text for name in XMP_KEYWORDS for text in self._xmp[name]),
            *self._iptc[IPTC_KEYWORDS],
            *_text(self._exif.get(ExifTags.Base.XPKeywords), "utf-16-le").split(";"),
        ]
        lines = [text for text in dict.fromkeys(captions) if _is_caption(text)]
        return "\n".join([*lines, ", ".join(dict.fromkeys(filter(None, map(str.strip, keywords))))]).strip()

    def _user_comment(self) -> str:
        """Its first eight bytes name its encoding."""
        comment = exif.sub_tags(self._exif, ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
        if not isinstance(comment, bytes):
            return _text(comment)
        if comment.startswith(b"UNICODE\0"):
            return _text(comment[8:], "utf-16-le" if self._exif.endian == "<" else "utf-16-be")
        return _text(comment[8:]) if comment.startswith((b"ASCII\0", bytes(8))) else ""


def _is_caption(text: str) -> bool:
    is_a_setting = text.isascii() and NO_CAPTION.fullmatch(text[:300])
    return not is_a_setting and not re.search(r"[\x00-\x08\ufffd]", text)


def _text(value: object, encoding: str = "utf-8") -> str:
    """Pillow gives bytes, or takes them for Latin-1; most programs write UTF-8."""
    text = value if isinstance(value, str) else ""
    with contextlib.suppress(ValueError, TypeError):
        data = bytes(value) if isinstance(value, bytes | tuple) else text.encode("latin-1")
        text = data.decode("cp1252", "replace")
        text = data.decode(encoding)
    return text.strip("\0\ufeff \r\n")[:MAX_CAPTION_CHARACTERS]


def has_caption(path: Path, extension: str) -> bool:
    """From the header alone."""
    with contextlib.suppress(Exception), path.open("rb") as file:
        return bool(PictureMetadata(exif.open_picture(file, extension)).caption())
    return False
