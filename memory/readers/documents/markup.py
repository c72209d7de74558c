"""Streams the text out of XML or HTML: a line for a paragraph or a table's row, with tabs between cells."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from defusedxml.ElementTree import XMLParser

from memory.errors import Unreadable
from memory.readers.documents.zip_xml import local
from memory.readers.result import ResultBuilder

BLOCK_BYTES = 65_536
# The parser holds every open element, and the whole of an unfinished tag.
MAX_DEPTH = 2000
MAX_TAG_BYTES = 16_000_000
FLUSH_PIECES = 200_000
# Or "10³" would be read as 103.
RAISED, LOWERED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"), str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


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
    """A parser's target: collects text and adds it to a ResultBuilder."""

    def __init__(self, rules: TagRules, builder: ResultBuilder, where: str | None = None) -> None:
        self.where = where
        self.cells = 0
        self.digits: dict[int, int] = {}  # RAISED or LOWERED, while the text is
        self._rules = rules
        self._builder = builder
        self._pieces: list[str] = []
        self._characters = self._hidden = self._text = self._depth = self._bytes_in_tag = 0

    def read_parts(self, archive: zipfile.ZipFile, names: Iterable[str]) -> None:
        for name in names:
            parser = XMLParser(target=self)
            with archive.open(name) as part:
                while block := part.read(BLOCK_BYTES):
                    self._bytes_in_tag += len(block)
                    parser.feed(block)
                    if self._depth > MAX_DEPTH or self._bytes_in_tag > MAX_TAG_BYTES:
                        raise Unreadable("its markup is nested deeper or has longer tags than a document's")
            parser.close()
        self.flush()

    def start(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        name, rules = local(tag), self._rules
        self._step(name, 1)
        if name in rules.paragraphs:
            self.digits = {}
            self._write(" " if self.cells else "\n")
        self._write(rules.characters.get(name, ""))
        if description := attributes.get(rules.described_by.get(name, "")):
            self._write(f" {description} ")

    def end(self, tag: str) -> None:
        name = local(tag)
        self._step(name, -1)
        if name in self._rules.cells:
            self._write("\t")
        elif name in self._rules.paragraphs or name in self._rules.rows:
            self._write(" " if self.cells else "\n")
            if len(self._pieces) > FLUSH_PIECES:
                self.flush()

    def data(self, text: str) -> None:
        self._bytes_in_tag = 0
        if self._text or self._rules.text is None:
            self._write(text.translate(self.digits) if self.digits else text)

    def write_apart(self, text: str) -> None:
        """After a space, if a word or a number comes just before it."""
        self._write(f" {text}" if self._pieces and self._pieces[-1][-1].isalnum() else text)

    def flush(self) -> bool:
        """Ends a section, and says whether it had any text."""
        text = re.sub(" +", " ", "".join(self._pieces))
        self._pieces, self._characters = [], 0
        lines = (line.replace(" \t", "\t").replace("\t ", "\t").rstrip().lstrip(" ") for line in text.split("\n"))
        text = "\n".join(filter(None, lines))
        self._builder.add_text(text, self.where)
        return bool(text)

    def _step(self, name: str, step: int) -> None:
        self._bytes_in_tag = 0
        self._depth += step
        if name in self._rules.hidden:
            self._hidden = max(0, self._hidden + step)
        elif name in self._rules.cells:
            self.cells = max(0, self.cells + step)
        elif name in (self._rules.text or ()):
            self._text += step

    def _write(self, text: str) -> None:
        if text and not self._hidden:
            self._pieces.append(text)
            self._characters += len(text)
            if self._characters > self._builder.characters_left + BLOCK_BYTES:
                self.flush()
