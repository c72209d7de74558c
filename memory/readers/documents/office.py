"""Word and PowerPoint files, streamed: text boxes, grouped shapes, tables, charts, notes and comments."""

import posixpath
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from memory.readers.documents import formulas, zip_xml
from memory.readers.documents.markup import LOWERED, RAISED, TagRules, TextExtractor
from memory.readers.result import ResultBuilder

OFFICE = TagRules(
    paragraphs={"p", "pt", "si", "comment", "cm"},
    cells={"tc"},
    rows={"tr"},
    # A fallback repeats a text box for older programs; the last two hold tab stops.
    hidden={"Fallback", "del", "moveFrom", "tabs", "tabLst"},
    text={"t", "v", "text"},
    characters={"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"},
    described_by={"docPr": "descr", "cNvPr": "descr"},
)
SHIFTED_DIGITS = {"superscript": RAISED, "subscript": LOWERED}
WORD_EXTRA_PARTS = ("header", "footer", "footnotes", "endnotes", "comments", "chart", "diagramData")
SLIDE_EXTRA_PARTS = ("chart", "diagramData", "notesSlide", "comments")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive:
        zip_xml.set_title_and_date(builder, zip_xml.index(archive, "docProps/core.xml"))
        main = next((part for link_type, part in _links(archive, "").values() if link_type == "officeDocument"), None)
        if extension == "docx":
            _read_word(archive, main or "word/document.xml", builder)
        else:
            _read_slides(archive, main or "ppt/presentation.xml", builder)


class _OfficeExtractor(TextExtractor):
    """Keeps formulas and raised or lowered digits, whose numbers would otherwise run together."""

    def __init__(self, builder: ResultBuilder, where: str | None = None) -> None:
        super().__init__(OFFICE, builder, where)
        self._formula: list[Element] = []  # its open elements

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        name = zip_xml.local(tag)
        if self._formula or name == "oMath":
            element = Element(tag, {key: value or "" for key, value in attributes.items()})
            if self._formula:
                self._formula[-1].append(element)
            self._formula.append(element)
        elif name == "r":
            self.digits = {}
        elif name == "vertAlign":
            self.digits = SHIFTED_DIGITS.get(next(iter(attributes.values()), None) or "", {})
        elif name == "rPr" and (baseline := (attributes.get("baseline") or "").strip("0%")):  # in a slide
            self.digits = LOWERED if baseline.startswith("-") else RAISED
        super().start(tag, attributes)

    def end(self, tag: str) -> None:
        if self._formula:
            element = self._formula.pop()
            if not self._formula:
                self.write_apart(formulas.one_line(element))
        super().end(tag)

    def data(self, text: str) -> None:
        if self._formula:
            self._formula[-1].text = (self._formula[-1].text or "") + text
        else:
            super().data(text)


class _PageExtractor(_OfficeExtractor):
    """Counts pages by the breaks that Word recorded when it last laid them out."""

    page = 1
    _row_has_broken = False

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        name = zip_xml.local(tag)
        if name == "tr" or not self.cells:
            self._row_has_broken = False
        breaks = name == "lastRenderedPageBreak" or (name == "br" and "page" in attributes.values())
        # One break is often recorded twice: as typed and as rendered, or in each cell of a row.
        if breaks and not self._row_has_broken:
            self._row_has_broken = True
            self.where = f"page {self.page}"
            self.page += self.flush()
            self.where = f"page {self.page}"
        super().start(tag, attributes)


def _read_word(archive: zipfile.ZipFile, main: str, builder: ResultBuilder) -> None:
    _PageExtractor(builder).read_parts(archive, [main])
    for link_type, part in _links(archive, main).values():
        if link_type in WORD_EXTRA_PARTS:
            _OfficeExtractor(builder, link_type.removesuffix("Data")).read_parts(archive, [part])


def _read_slides(archive: zipfile.ZipFile, main: str, builder: ResultBuilder) -> None:
    links = _links(archive, main)
    listed = zip_xml.named(zip_xml.index(archive, main), "sldId")
    slides = [links.get(link) for slide in listed for key, link in slide.items() if key.endswith("}id")]
    for number, slide in enumerate(slides, 1):
        if slide is None:
            builder.report(f"slide {number} is missing")
            continue
        extras = [part for link_type, part in _links(archive, slide[1]).values() if link_type in SLIDE_EXTRA_PARTS]
        _OfficeExtractor(builder, f"slide {number}").read_parts(archive, [slide[1], *extras])


def _links(archive: zipfile.ZipFile, source: str) -> dict[str, tuple[str, str]]:
    """The type and the name of each part that `source` refers to, by the link's id."""
    folder, name = posixpath.split(source)
    links = zip_xml.named(zip_xml.index(archive, posixpath.join(folder, "_rels", f"{name}.rels")), "Relationship")
    return {
        link.get("Id", ""): (posixpath.basename(link.get("Type", "")), part)
        for link in links
        if (part := zip_xml.resolve(source, link.get("Target", ""))) in archive.NameToInfo
    }
