"""Web pages: the text that a browser would show. Nothing is run and nothing is fetched."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

from memory.readers.documents import plain
from memory.readers.documents.markup import LOWERED, RAISED, TagRules, TextExtractor
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

HTML = TagRules(
    paragraphs={"p", "div", "li", "dt", "dd", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "title"}
    | {"section", "article", "header", "footer", "nav", "aside", "main", "address", "figcaption", "caption"}
    | {"ul", "ol", "option", "button", "summary", "legend", "textarea", "text", "table", "tr"},
    cells=set(),  # pages are laid out in tables and leave cells unclosed, so a cell keeps its paragraphs
    rows=set(),
    hidden={"script", "style", "template"},
    characters={"br": "\n", "td": "\t", "th": "\t"},
    described_by={"img": "alt"},
)
DATE_FIELDS = """article:published_time datepublished citation_publication_date citation_date dcterms.created
    dcterms.issued dc.date.issued dc.date.created dcterms.date dc.date date pubdate publishdate datecreated created"""
LINKED_DATA_DATE = re.compile(r'"(datePublished|dateCreated)"\s*:\s*"([^"]+)"')


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    page = PageText(builder)
    try:
        page.add(plain.whole_text(path, builder))
    finally:
        builder.set_title(page.title)
        builder.result.taken_at = first_date(page.fields.get(name) for name in DATE_FIELDS.split())


def without_tags(text: str, builder: ResultBuilder) -> str:
    """For a field that may or may not hold HTML."""
    if not re.search(r"(?i)<br ?/?>|</(?:p|a|b|i|u|li|div|span|html)>", text):
        return text
    PageText(inner := replace(builder)).add(text.replace("\n", "<br>"))
    return "\n".join(section.text for section in inner.result.sections)


class PageText(HTMLParser):
    def __init__(self, builder: ResultBuilder, where: str | None = None) -> None:
        super().__init__()
        self.title = ""
        self.fields: dict[str, str | None] = {}  # its metadata, by lower-case name
        self._extractor = TextExtractor(HTML, builder, where)
        self._in_title = self._in_pre = self._row_is_empty = False

    def add(self, html: str) -> None:
        self.feed(html)
        self.close()
        self._extractor.flush()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_title = tag == "title" and not self.title
        self._in_pre |= tag == "pre"
        if tag in ("sup", "sub"):
            self._extractor.digits = RAISED if tag == "sup" else LOWERED
        if tag in ("meta", "time"):
            self._note_field(dict(attrs))
        if tag in ("td", "th") and self._row_is_empty:
            self._row_is_empty = False
            return
        self._row_is_empty |= tag == "tr"
        self._extractor.start(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        self._in_title = False
        self._in_pre &= tag != "pre"
        if tag in ("sup", "sub"):
            self._extractor.digits = {}
        self._extractor.end(tag)

    def handle_data(self, data: str) -> None:
        if self._in_title:
            self.title += data
        if self.lasttag == "script":
            for name, value in LINKED_DATA_DATE.findall(data):
                self.fields.setdefault(name.lower(), value)
        self._extractor.data(data if self._in_pre else re.sub(r"\s+", " ", data))

    def _note_field(self, attributes: dict[str, str | None]) -> None:
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
        if name := "pubdate" if "pubdate" in attributes else name:
            self.fields.setdefault(
                name.lower().replace("dc:", "dc."), attributes.get("content") or attributes.get("datetime")
            )

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Word's `<![if ...]>` and the like are comments to a browser, but an error to some versions of the parser."""
        return self.parse_bogus_comment(i)
