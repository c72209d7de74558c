"""LibreOffice's texts, slides and sheets."""

from collections.abc import Mapping
from pathlib import Path

from memory.errors import Unreadable
from memory.readers.documents import zip_xml
from memory.readers.documents.markup import TagRules, TextExtractor
from memory.readers.result import ResultBuilder

OPENDOCUMENT = TagRules(
    paragraphs={"p", "h"},
    cells={"table-cell"},
    rows={"table-row"},
    hidden={"tracked-changes", "binary-data", "note-citation", "page-number"},
    text={"p", "h"},
    characters={"s": " ", "tab": "\t", "line-break": "\n"},
)


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive:
        if list(zip_xml.named(zip_xml.index(archive, "META-INF/manifest.xml"), "encryption-data")):
            raise Unreadable("the document is locked with a password")
        zip_xml.set_title_and_date(builder, zip_xml.index(archive, "meta.xml"))
        _SlideAndSheetExtractor(extension, builder).read_parts(archive, ["content.xml"])
        if extension == "odt" and "styles.xml" in archive.NameToInfo:
            TextExtractor(OPENDOCUMENT, builder, "header or footer").read_parts(archive, ["styles.xml"])


class _SlideAndSheetExtractor(TextExtractor):
    def __init__(self, extension: str, builder: ResultBuilder) -> None:
        super().__init__(OPENDOCUMENT, builder)
        self._extension = extension
        self._slides = 0

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        place = (self._extension, zip_xml.local(tag))
        if place == ("odp", "page"):
            self.flush()
            self._slides += 1
            self.where = f"slide {self._slides}"
        elif place == ("ods", "table"):
            self.flush()
            self.where = next((f"sheet {name}" for key, name in attributes.items() if key.endswith("}name")), None)
        super().start(tag, attributes)
