"""Excel workbooks: the values that each sheet shows, a row to a line, then comments and text boxes."""

import contextlib
import re
import warnings
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import zip_xml
from memory.readers.documents.markup import TextExtractor
from memory.readers.documents.office import OFFICE
from memory.readers.result import ResultBuilder

REMARKS = re.compile(r"xl/(comments(/comment)?|drawings/drawing)\d*\.xml")


def read(path: Path, extension: str, draft: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        draft.set_title(zip_xml.title(zip_xml.index(archive, "docProps/core.xml")))
        # openpyxl streams the sheets, and holds the rest.
        if any(entry.file_size > limits.WHOLE_BYTES for entry in archive.infolist() if _is_held(entry.filename)):
            raise Unreadable(f"its texts or styles unpack to more than {limits.WHOLE_BYTES // 1_000_000} MB")
        with contextlib.closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            for sheet in book.worksheets:
                draft.add_text(_text_of(sheet, draft.room), f"sheet {sheet.title}")
        remarks = TextExtractor(OFFICE, draft, "comments")
        for name in filter(REMARKS.fullmatch, archive.namelist()):
            remarks.feed_part(archive, name)
        remarks.flush()


def _is_held(name: str) -> bool:
    return not name.startswith(("xl/worksheets/sheet", "xl/media/", "xl/embeddings/", "xl/pivotCache/", "xl/calcChain"))


def _text_of(sheet: Any, room: int) -> str:
    sheet.reset_dimensions()  # many programs write them wrongly
    lines = []
    for row in sheet.iter_rows(values_only=True):
        if line := "\t".join(map(_shown, row)).rstrip():
            lines.append(line)
            if (room := room - len(line)) < 0:
                break
    return "\n".join(lines)


def _shown(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
