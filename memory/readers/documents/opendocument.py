"""LibreOffice's texts, slides and sheets."""

from collections.abc import Mapping
from pathlib import Path

from memory.errors import Unreadable
from memory.readers.documents import zip_xml
from memory.readers.documents.markup import LOWERED, RAISED, TagRules, TextExtractor
from memory.readers.result import ResultBuilder

OPENDOCUMENT = TagRules(
    paragraphs={"p", "h"},
    cells={"table-cell"},
    rows={"table-row"},
    hidden={"tracked-changes", "binary-data", "note-citation", "page-number"},
    text={"p", "h"},
    characters={"s": " ", "tab": "\t", "line-break": "\n"},
)
# A row's last empty cell is repeated to the edge of the sheet.
MAX_REPEATED_CELLS, MAX_REPEATED_EMPTY_CELLS = 1024, 50


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive:
        manifest = zip_xml.index(archive, "META-INF/manifest.xml")
        if list(zip_xml.named(manifest, "encryption-data")):
            raise Unreadable("the document is locked with a password")
        zip_xml.set_title_and_date(builder, zip_xml.index(archive, "meta.xml"))
        if any(value.endswith("opendocument.formula") for entry in manifest for value in entry.attrib.values()):
            builder.report("its formulas were not read")
        _ContentExtractor(extension, builder).read_parts(archive, ["content.xml"])
        if extension == "odt" and "styles.xml" in archive.NameToInfo:
            TextExtractor(OPENDOCUMENT, builder, "header or footer").read_parts(archive, ["styles.xml"])


class _ContentExtractor(TextExtractor):
    """Knows slides and sheets, raised and lowered digits, and equal cells that are written once."""

    def __init__(self, extension: str, builder: ResultBuilder) -> None:
        super().__init__(OPENDOCUMENT, builder)
        self._extension = extension
        self._slides = 0
        self._style = ""
        self._digits_by_style: dict[str, dict[int, int]] = {}
        self._cell: list[str] = []
        self._repeats = 0

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        name, values = zip_xml.local(tag), {zip_xml.local(key): value or "" for key, value in attributes.items()}
        place = (self._extension, name)
        if place == ("odp", "page"):
            self.flush()
            self._slides += 1
            self.where = f"slide {self._slides}"
        elif place == ("ods", "table"):
            self.flush()
            self.where = f"sheet {values['name']}" if "name" in values else None
        elif name == "style":
            self._style = values.get("name", "")
        elif name == "text-properties" and not (position := values.get("text-position", "0")).startswith("0"):
            self._digits_by_style[self._style] = LOWERED if position.startswith(("sub", "-")) else RAISED
        elif name == "span":
            self.digits = self._digits_by_style.get(values.get("style-name", ""), {})
        elif name == "table-cell":
            count = values.get("number-columns-repeated", "")
            self._cell, self._repeats = [], int(count) - 1 if count.isdecimal() else 0
        super().start(tag, attributes)

    def data(self, text: str) -> None:
        if self._repeats:
            self._cell.append(text)
        super().data(text)

    def end(self, tag: str) -> None:
        super().end(tag)
        if (name := zip_xml.local(tag)) == "span":
            self.digits = {}
        elif name == "table-cell":
            text = "".join(self._cell).strip()
            for _ in range(min(self._repeats, MAX_REPEATED_CELLS if text else MAX_REPEATED_EMPTY_CELLS)):
                self._write(f"{text}\t")
            self._repeats = 0
