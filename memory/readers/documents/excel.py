"""Excel workbooks: the values that each sheet shows, a row to a line, then comments and text boxes."""

import contextlib
import re
import warnings
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import number_formats, zip_xml
from memory.readers.documents.markup import TextExtractor
from memory.readers.documents.office import OFFICE
from memory.readers.result import ResultBuilder

NEVER_LOADED_WHOLE = ("xl/worksheets/sheet", "xl/media/", "xl/embeddings/", "xl/pivotCache/", "xl/calcChain")
COMMENT_PARTS = re.compile(r"xl/(comments(/comment)?|drawings/drawing)\d*\.xml")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        zip_xml.set_title_and_date(builder, zip_xml.index(archive, "docProps/core.xml"))
        # openpyxl streams the sheets, and loads the other parts whole.
        sizes = (entry.file_size for entry in archive.infolist() if not entry.filename.startswith(NEVER_LOADED_WHOLE))
        if max(sizes, default=0) > limits.WHOLE_BYTES:
            raise Unreadable(f"its texts or styles unpack to more than {limits.WHOLE_BYTES // 1_000_000} MB")
        with contextlib.closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            for sheet in book.worksheets:
                builder.add_text(_text_of(sheet, builder.characters_left), f"sheet {sheet.title}")
        comments = filter(COMMENT_PARTS.fullmatch, archive.namelist())
        TextExtractor(OFFICE, builder, "comments").read_parts(archive, comments)


def _text_of(sheet: Any, characters_left: int) -> str:
    sheet.reset_dimensions()  # many programs write them wrongly
    lines = []
    for row in sheet.iter_rows():
        if line := "\t".join(map(_shown, row)).rstrip():
            lines.append(line)
            if (characters_left := characters_left - len(line)) < 0:
                break
    return "\n".join(lines)


def _shown(cell: Any) -> str:
    """Dates are in ISO 8601, since the order of day and month depends on who opens the file."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        seconds = round(abs(value.total_seconds()))
        return f"{'-' * (value.days < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        with contextlib.suppress(IndexError, ArithmeticError):  # a missing style, or infinity
            return number_formats.shown(value, cell.number_format or "General")
    return "" if value is None else str(value)
