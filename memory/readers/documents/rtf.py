"""Rich Text Format, through striprtf."""

import contextlib
import re
from pathlib import Path

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from memory.readers import limits
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

# striprtf skips the groups that these words open, although a reader sees their text.
SHOWN_GROUP = re.compile(r"\{\s*(?:\\\*\s*)?\\(?:footnote|(?:header|footer)[lrf]?|annotation|shptxt)(?![a-z])")
SHAPE = re.compile(r"\{\s*(?:\\\*\s*)?\\(?:shp|shpgrp|shpinst)(?![a-z])")
# striprtf would give such a font the next font's character set. Number 1 is the document's own.
FONT_WITHOUT_CHARSET = re.compile(r"(\\f\d+(?: ?\\f(?!charset)[a-z]+\d*)*) (?=[^;{}\\]{1,60};)")
CREATED = re.compile(r"\\creatim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)\s*(?:\\hr(\d+))?\s*(?:\\min(\d+))?")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with path.open("rb") as file:
        data = file.read(limits.WHOLE_BYTES)
    if path.stat().st_size > limits.WHOLE_BYTES:
        builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB were read")
    elif not data.rstrip(b"\0\x1a \t\r\n").endswith(b"}"):
        builder.report("its end is cut off")
    source = _source(data)
    if created := CREATED.search(source):
        builder.result.taken_at = first_date(["{:0>4}{:0>2}{:0>2}T{:0>2}{:0>2}".format(*created.groups("0"))])
    source = FONT_WITHOUT_CHARSET.sub(r"\1\\fcharset1 ", SHOWN_GROUP.sub(r"{\\line", SHAPE.sub("{", source)))
    code_page = re.search(r"\\ansicpg(874|9[345]\d|125\d)\b", source)
    text = rtf_to_text(source, f"cp{code_page[1] if code_page else 1252}", errors="replace")
    if "\ufffd" in text:
        builder.report("some of its letters are in an unknown encoding")
    if re.search(r"\\mmath\b", source):
        builder.report("its formulas were not read")
    # An emoji is written as two halves.
    builder.add_text(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))


def _source(data: bytes) -> str:
    """RTF should be ASCII. Other bytes are UTF-8, or else in the font's code page, as escaped ones are."""
    source: str = remove_pict_groups(data.decode("latin-1"))
    with contextlib.suppress(UnicodeError):
        return source.encode("latin-1").decode("utf-8-sig")
    return re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", source)
