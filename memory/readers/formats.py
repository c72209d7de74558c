"""Every file format, in one table. A new format is one reader and one row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """A format with no `signature`, `zip_mark` or `is_text` needs logic to be recognised: see signatures.py."""

    extension: str
    type: str  # of the record
    reader: str | None = None  # a module in memory.readers with `read(path, extension, builder)`
    signature: bytes | None = None  # a regular expression for the first bytes; the first row that matches wins
    zip_mark: bytes | None = None  # in a zip archive: its `mimetype`, or the start of its main part's name
    is_text: bool = False  # recognised as text, and then by the extension in the file's name
    text_start: str | None = None  # or by this regular expression, unless the name is that of Markdown or code
    decoder: str = ""  # Pillow's plugin or FFmpeg's demuxer
    has_scans: bool = False  # the deadline allows for OCR of many pages
    min_bytes_per_second: int = 750  # of a recording, to estimate its length for the deadline


PHOTO, RECORDING, OPENDOCUMENT = "images.photo", "recordings.container", "documents.opendocument"
_OASIS = b"application/vnd.oasis.opendocument."
# A web server or a printer may have put something before the header.
_PDF = rb"(\xef\xbb\xbf)?\s{0,1000}%PDF-\d|.{0,1000}%PDF-\d\.\d\s.{0,100}\d obj"
_BMP = rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00"
_MP3 = rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x00-\xef]"
_JSON = r'[\[\s]*\{\s*"[^"\n]*"\s*:|[\[\s]*\[\s*"[^"\n]*"\s*[],]'
_PLAIN = """txt md markdown rst adoc org tex log csv tsv xml yaml yml toml ini cfg conf
    diff patch sql py js jsx ts tsx vue css c h cpp hpp cc cs go rs java kt swift rb php pl lua r sh ps1 ino"""

_ROWS = (
    Format("jpg", "image", PHOTO, rb"\xff\xd8\xff", decoder="PIL.JpegImagePlugin:JpegImageFile"),
    Format("png", "image", PHOTO, rb"\x89PNG\r\n\x1a\n", decoder="PIL.PngImagePlugin:PngImageFile"),
    Format("gif", "image", PHOTO, rb"GIF8[79]a", decoder="PIL.GifImagePlugin:GifImageFile"),
    Format("webp", "image", PHOTO, rb"RIFF....WEBP", decoder="PIL.WebPImagePlugin:WebPImageFile"),
    Format("tiff", "image", PHOTO, rb"II[*+]\0|MM\0[*+]", decoder="PIL.TiffImagePlugin:TiffImageFile", has_scans=True),
    Format("bmp", "image", PHOTO, _BMP, decoder="PIL.BmpImagePlugin:BmpImageFile"),
    Format("avif", "image", PHOTO, decoder="PIL.AvifImagePlugin:AvifImageFile"),
    Format("heic", "image", PHOTO, decoder="pi_heif.as_plugin:HeifImageFile"),
    Format("svg", "image", "images.svg"),
    Format("avi", "video", RECORDING, rb"RIFF....AVI ", decoder="avi"),
    Format("ogv", "video", RECORDING, rb"OggS\x00.{0,400}(\x80theora|fishead)", decoder="ogg"),
    *(Format(extension, "video", RECORDING, decoder="mov") for extension in ("mp4", "mov")),
    *(Format(extension, "video", RECORDING, decoder="matroska") for extension in ("webm", "mkv")),
    Format("wav", "audio", RECORDING, rb"(RIFF|RF64)....WAVE", decoder="wav", min_bytes_per_second=4000),
    Format("aiff", "audio", RECORDING, rb"FORM....AIF[FC]", decoder="aiff", min_bytes_per_second=4000),
    Format("flac", "audio", RECORDING, rb"fLaC[\x00\x80]", decoder="flac", min_bytes_per_second=4000),
    Format("amr", "audio", RECORDING, rb"#!AMR(-WB)?\n", decoder="amr"),
    Format("opus", "audio", RECORDING, rb"OggS\x00.{0,60}OpusHead", decoder="ogg"),
    Format("ogg", "audio", RECORDING, rb"OggS\x00", decoder="ogg"),
    Format("m4a", "audio", RECORDING, decoder="mov"),
    Format("weba", "audio", RECORDING, decoder="matroska"),
    Format("zip", "file", None, rb"PK\x03\x04|PK\x05\x06"),
    Format("gz", "file", None, rb"\x1f\x8b\x08"),
    Format("7z", "file", None, rb"7z\xbc\xaf"),
    Format("xz", "file", None, rb"\xfd7zXZ"),
    Format("sqlite", "file", None, rb"SQLite format 3\x00"),
    Format("tar", "file", None, rb".{257}ustar(\x00|  \x00)"),
    Format("rtf", "document", "documents.rtf", rb"(\xef\xbb\xbf)?\s{0,100}\{\\rtf"),
    # These three signatures match loosely, so they come after the others.
    Format("pdf", "document", "documents.pdf", _PDF, has_scans=True),
    Format("aac", "audio", RECORDING, rb"\xff[\xf0\xf1\xf8\xf9]", decoder="aac"),
    Format("mp3", "audio", RECORDING, _MP3, decoder="mp3", min_bytes_per_second=2000),
    Format("epub", "document", "documents.epub", zip_mark=b"application/epub+zip"),
    Format("odt", "document", OPENDOCUMENT, zip_mark=_OASIS + b"text"),
    Format("odp", "document", OPENDOCUMENT, zip_mark=_OASIS + b"presentation"),
    Format("ods", "document", OPENDOCUMENT, zip_mark=_OASIS + b"spreadsheet"),
    Format("docx", "document", "documents.office", zip_mark=b"word/document"),
    Format("pptx", "document", "documents.office", zip_mark=b"ppt/presentation"),
    Format("xlsx", "document", "documents.excel", zip_mark=b"xl/workbook"),
    Format("html", "document", "documents.html"),
    *(Format(extension, "document", "documents.mail", has_scans=True) for extension in ("eml", "mbox")),
    Format("ics", "document", "documents.calendar", is_text=True, text_start="BEGIN:VCALENDAR"),
    Format("vcf", "document", "documents.contacts", is_text=True, text_start="BEGIN:VCARD"),
    Format("vtt", "document", "documents.captions", is_text=True, text_start=r"WEBVTT\s"),
    Format("srt", "document", "documents.captions", is_text=True, text_start=r"\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->"),
    Format("json", "document", "documents.json_text", is_text=True, text_start=_JSON),
    *(Format(extension, "document", "documents.json_text", is_text=True) for extension in ("jsonl", "ipynb")),
    *(Format(extension, "document", "documents.plain", is_text=True) for extension in _PLAIN.split()),
)
FORMATS = {row.extension: row for row in _ROWS}


def format_of(extension: str) -> Format:
    return FORMATS.get(extension) or Format(extension, "file")
