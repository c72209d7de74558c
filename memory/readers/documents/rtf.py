"""Rich Text Format, through striprtf."""

import contextlib
import re
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from memory.readers import limits
from memory.readers.documents.markup import LOWERED, RAISED
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

# striprtf skips the groups that these words open, although a reader sees their text.
SHOWN_GROUP = re.compile(r"\{\s*(?:\\\*\s*)?\\(?:footnote|(?:header|footer)[lrf]?|annotation|shptxt)(?![a-z])")
SHAPE = re.compile(r"\{\s*(?:\\\*\s*)?\\(?:shp|shpgrp|shpinst)(?![a-z])")
# striprtf would give such a font the next font's character set. Number 1 is the document's own.
FONT_WITHOUT_CHARSET = re.compile(r"(\\f\d+(?: ?\\f(?!charset)[a-z]+\d*)*) (?=[^;{}\\]{1,60};)")
# A tracked deletion that lasts to the end of its group.
DELETED = re.compile(r"\\deleted(?![a-z0])(?=(?:(?!\\deleted0|\\plain)[^{}]){0,100000}+\})")
SHIFTED = re.compile(r"(\\(?:super|(?P<lowered>sub))(?![a-z])(?:(?!\\nosupersub|\\plain)\\[a-z]+-?\d*+|\s)*+)(\d+)")
# The font Symbol draws Greek in place of Latin letters, so that its "mg" is "μg".
SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\s?\\[a-z]+\d*|\s?\{[^{}]*\})*+\s?Symbol[;{]")
SYMBOLS = dict(
    zip(
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb",
        "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ≤∞←→°±≥×•÷≠≈",
        strict=True,
    )
)
SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[ {]*SYMBOL (\d+) \\\\f "Symbol"[^{}]*\}')
TOKEN = re.compile(r"\\u(?P<unicode>-?\d+)|\\'(?P<byte>[0-9a-fA-F]{2})|\\[a-z]+-?\d* ?|\\.|(?P<letter>[A-Za-z])")
BINARY = re.compile(rb"\\(?:\\|bin(\d{1,10}) ?)")
CREATED = re.compile(r"\\creatim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)\s*(?:\\hr(\d+))?\s*(?:\\min(\d+))?")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with path.open("rb") as file:
        data = file.read(limits.WHOLE_BYTES)
    if path.stat().st_size > limits.WHOLE_BYTES:
        builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB were read")
    elif not data.rstrip(b"\0\x1a \t\r\n").endswith(b"}"):
        builder.report("its end is cut off or damaged")
    source = _source(data)
    if created := CREATED.search(source):
        builder.result.taken_at = first_date(["{:0>4}{:0>2}{:0>2}T{:0>2}{:0>2}".format(*created.groups("0"))])
    source = _with_symbols(DELETED.sub(r"\\*", SHIFTED.sub(_shifted, source)))
    source = FONT_WITHOUT_CHARSET.sub(r"\1\\fcharset1 ", SHOWN_GROUP.sub(r"{\\line", SHAPE.sub("{", source)))
    # Its own handling of links, and of pictures beside binary data, can lose the rest of the document.
    source = source.replace("\\fldinst{", "\\fldinst {").replace("\\pict", "\\*\\blip")
    code_page = re.search(r"\\ansicpg(874|9[345]\d|125\d)\b", source)
    text = rtf_to_text(source, f"cp{code_page[1] if code_page else 1252}", errors="replace")
    if "\ufffd" in text:
        builder.report("some of its letters are in an unknown encoding")
    if re.search(r"\\mmath\b", source):
        builder.report("its formulas were not read")
    if re.search(r"\\objemb\b", source):
        builder.report("the objects embedded in it were not read")
    # An emoji is written as two halves.
    builder.add_text(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))


def _source(data: bytes) -> str:
    """RTF should be ASCII. Other bytes are UTF-8, or else in the font's code page, as escaped ones are."""
    pieces, start = [], 0
    for binary in BINARY.finditer(data):
        if binary[1] and binary.start() >= start:
            pieces.append(data[start : binary.start()])
            start = binary.end() + int(binary[1])
    data = b" ".join([*pieces, data[start:]])
    with contextlib.suppress(UnicodeError):
        return data.decode("utf-8-sig")
    return re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", data.decode("latin-1"))


def _shifted(match: re.Match[str]) -> str:
    return match[1] + match[3].translate(LOWERED if match["lowered"] else RAISED)


def _with_symbols(source: str) -> str:
    if numbers := "|".join(SYMBOL_FONT.findall(source)[:20]):
        run = rf"\\f(?:{numbers})(?!\d)(?:(?!\\f\d|\\plain)[^{{}}])*+"
        source = re.sub(run, lambda text: TOKEN.sub(_symbol, text[0]), source)
    return SYMBOL_FIELD.sub(
        lambda field: "{}" + SYMBOLS.get(int(field[1]), "") + "{" * (field[0].count("{") - 1), source
    )


def _symbol(token: re.Match[str]) -> str:
    if token["unicode"]:  # Word moves the font's letters to U+F000 and up.
        symbol = SYMBOLS.get(int(token["unicode"]) % 0x10000 - 0xF000)
        return f"\\u{ord(symbol)}" if symbol else token[0]
    return SYMBOLS.get(int(token["byte"], 16) if token["byte"] else ord(token["letter"] or " "), token[0])
