"""Streams the text out of XML or HTML: a line for a paragraph or a table's row, with tabs between cells."""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from defusedxml.ElementTree import XMLParser

from memory.errors import Unreadable
from memory.readers.documents.zip_xml import local
from memory.readers.result import ResultBuilder

BLOCK_BYTES = 65_536
# The parser holds every open element, and the whole of an unfinished tag.
DEEPEST = 2000
MAX_TAG_BYTES = 16_000_000
FLUSH_PIECES = 200_000


@dataclass(frozen=True)
class TagRules:
    """What a format's elements mean. Without `text`, every element may hold some."""

    paragraphs: set[str]
    cells: set[str]
    rows: set[str]
    hidden: set[str]
    text: set[str] | None = None
    characters: Mapping[str, str] = field(default_factory=dict)
    described_by: Mapping[str, str] = field(default_factory=dict)


class TextExtractor:
    """A parser's target, which adds what it is told of to a draft."""

    def __init__(self, dialect: TagRules, draft: ResultBuilder, where: str | None = None) -> None:
        self.where = where
        self.cells = 0
        self._dialect = dialect
        self._draft = draft
        self._pieces: list[str] = []
        self._characters = self._hidden = self._text = self._depth = self._silent_bytes = 0

    def feed_part(self, archive: zipfile.ZipFile, name: str) -> None:
        parser = XMLParser(target=self)
        with archive.open(name) as part:
            while block := part.read(BLOCK_BYTES):
                self._silent_bytes += len(block)
                parser.feed(block)
                if self._depth > DEEPEST or self._silent_bytes > MAX_TAG_BYTES:
                    raise Unreadable("its markup is nested deeper or has longer tags than a document's")
        parser.close()

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        name, dialect = local(tag), self._dialect
        self._step(name, 1)
        if name in dialect.paragraphs:
            self._write(" " if self.cells else "\n")
        self._write(dialect.characters.get(name, ""))
        if description := attributes.get(dialect.described_by.get(name, "")):
            self._write(f" {description} ")

    def end(self, tag: str) -> None:
        name = local(tag)
        self._step(name, -1)
        if name in self._dialect.cells:
            self._write("\t")
        elif name in self._dialect.paragraphs or name in self._dialect.rows:
            self._write(" " if self.cells else "\n")
            if len(self._pieces) > FLUSH_PIECES:
                self.flush()

    def data(self, text: str) -> None:
        self._silent_bytes = 0
        if self._text or self._dialect.text is None:
            self._write(text)

    def flush(self) -> bool:
        """Ends a section, and says whether it had any text."""
        text = re.sub(" +", " ", "".join(self._pieces))
        self._pieces, self._characters = [], 0
        lines = (line.replace(" \t", "\t").replace("\t ", "\t").rstrip().lstrip(" ") for line in text.split("\n"))
        text = "\n".join(filter(None, lines))
        self._draft.add_text(text, self.where)
        return bool(text)

    def _step(self, name: str, step: int) -> None:
        self._silent_bytes = 0
        self._depth += step
        if name in self._dialect.hidden:
            self._hidden = max(0, self._hidden + step)
        elif name in self._dialect.cells:
            self.cells = max(0, self.cells + step)
        elif name in (self._dialect.text or ()):
            self._text += step

    def _write(self, text: str) -> None:
        if text and not self._hidden:
            self._pieces.append(text)
            self._characters += len(text)
            if self._characters > self._draft.room + BLOCK_BYTES:
                self.flush()
