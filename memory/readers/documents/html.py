"""Web pages: the text that a browser would show. Nothing is run and nothing is fetched."""

import re
from html.parser import HTMLParser
from pathlib import Path

from memory.readers import limits
from memory.readers.documents import plain
from memory.readers.documents.markup import TagRules, TextExtractor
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


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    if path.stat().st_size > limits.WHOLE_BYTES:
        builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB were read")
    page = PageText(builder)
    try:
        page.add(plain.text_of(path, limits.WHOLE_BYTES, builder))
    finally:
        builder.set_title(page.title)


class PageText(HTMLParser):
    def __init__(self, builder: ResultBuilder, where: str | None = None) -> None:
        super().__init__()
        self.title = ""
        self._extractor = TextExtractor(HTML, builder, where)
        self._in_title = self._in_pre = self._row_is_empty = False

    def add(self, html: str) -> None:
        self.feed(html)
        self.close()
        self._extractor.flush()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_title = tag == "title" and not self.title
        self._in_pre |= tag == "pre"
        if tag in ("td", "th") and self._row_is_empty:
            self._row_is_empty = False
            return
        self._row_is_empty |= tag == "tr"
        self._extractor.start(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        self._in_title = False
        self._in_pre &= tag != "pre"
        self._extractor.end(tag)

    def handle_data(self, data: str) -> None:
        if self._in_title:
            self.title += data
        self._extractor.data(data if self._in_pre else re.sub(r"\s+", " ", data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Word's `<![if ...]>` and the like are comments to a browser, but an error to some versions of the parser."""
        return self.parse_bogus_comment(i)
