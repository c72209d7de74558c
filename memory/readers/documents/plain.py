"""Text, Markdown, source code and CSV, in any usual encoding. They are kept as they are written."""

import re
from pathlib import Path

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.result import ResultBuilder

BYTES_PER_CHARACTER = 4
# Fewer than this share are padding, and no sign of UTF-16.
STRAY_NULS = 0.05
# Given every encoding there is, a short text is often taken for a rare one.
USUAL = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"),
    *("cp932", "euc-jp", "iso2022_jp_2", "gb18030", "big5", "cp949"),
)
MARKDOWN_TITLE = re.compile(r"\s*# +(.+)")


def decode(data: bytes) -> str | None:
    """None if the bytes are not text."""
    import chardet

    # The library would take a log's colour codes for binary, and a note that begins "BMW" for a bitmap.
    shown = (b"  " if data[:2].isascii() else b"") + data.replace(b"\x1b[", b" [")
    if shown.count(0) < STRAY_NULS * len(shown):
        shown = shown.replace(b"\0", b" ")
    encoding = chardet.detect(shown, max_bytes=len(shown), include_encodings=USUAL)["encoding"]
    return data.decode(encoding, "replace") if encoding else None


def text_of(path: Path, most_bytes: int) -> str:
    with path.open("rb") as file:
        text = decode(file.read(most_bytes))
    if text is None:
        raise Unreadable("it begins as text but holds binary data")
    return text


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    text = text_of(path, (limits.CHARACTERS + 2) * BYTES_PER_CHARACTER)
    if extension in ("md", "markdown") and (heading := MARKDOWN_TITLE.match(text)):
        builder.set_title(heading[1])
    builder.add_text(text)
