"""Text, Markdown, source code and CSV, kept as written. Other readers also turn bytes into text here."""

import re
from collections.abc import Iterable
from pathlib import Path

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

BYTES_PER_CHARACTER = 4
UNICODE = ("ascii", "utf_8", "utf_16", "utf_16_le", "utf_32")
# The library's default of 0.2 rejects tables of symbols. UTF-16 that is taken for UTF-8 scores about 4.
MAX_CHAOS = 3.0
# Bytes in each of five samples. With the default of 512, numbers with one curly apostrophe pass for Japanese.
SAMPLE = 16_384
# Calendars and contact cards break long lines after 75 bytes, and some programs do so inside a character.
FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t](?=[\x80-\xbf])")
# Before a fold a space is part of the text.
SPACES_AT_LINE_END = re.compile(r"(?<![ \t])[ \t]++(?=\n(?![ \t])|\Z)")
FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?:(?=\s*[#\w\"'{])(.{0,10000}?)\n)??\1", re.DOTALL)
FIELD = re.compile(r"(?m)^(\w+) *[:=] *(.+)")
# A link reads as its label, and what is embedded as nothing.
LINK = re.compile(
    r"!\[\[[^][\n]{1,500}\]\]|\[\[(?:[^][|\n]{0,500}\|)?(?P<wiki>[^][\n]{1,500})\]\]"
    r"|(?:!\[[^][\n]{0,500}|\[(?P<label>[^][\n]{1,500}))\]\([^()\n]{1,2000}\)"
)
PROSE_CHARACTERS = 100_000
MARKDOWN_TITLE = re.compile(r"\s*# +(.+)")


def decode(data: bytes, encodings: Iterable[str]) -> tuple[str, str]:
    """The text and its encoding, which is Unicode or one of `encodings`."""
    from charset_normalizer import from_bytes

    allowed = [*UNICODE, *encodings]
    matches = from_bytes(data, chunk_size=SAMPLE, cp_isolation=allowed, threshold=MAX_CHAOS, preemptive_behaviour=False)
    # `best()` would take a UTF-8 price list for Korean, and "25°C" in Windows-1252 for Chinese.
    ranked = [(match, match.could_be_from_charset) for match in matches]
    ranked.sort(key=lambda each: ("utf_8" not in each[1], each[0].chaos, "cp1252" not in each[1]))
    for match, names in ranked:
        return str(match), next((name for name in allowed if name in names), match.encoding)
    raise Unreadable("its text is neither Unicode nor in an encoding of files.encodings")


def text_of(path: Path, max_bytes: int, builder: ResultBuilder, *, is_folded: bool = False) -> str:
    from charset_normalizer.utils import any_specified_encoding

    with path.open("rb") as file:
        data = file.read(max_bytes)
    if len(data) == max_bytes:  # A cut inside a character would rule out the true encoding.
        data = data[: next((end for end in range(len(data), 0, -4) if data[end - 1] < 0x80), None)]
    if is_folded:
        data = FOLD_IN_CHARACTER.sub(b"", data)
    declared = set(builder.encodings) & {any_specified_encoding(data)}  # as in HTML's <meta charset>
    text, builder.result.encoding = decode(data, declared or builder.encodings)
    return text


def whole_text(path: Path, builder: ResultBuilder, *, is_folded: bool = False) -> str:
    """For markup, which may be far longer than the text in it."""
    if path.stat().st_size > limits.WHOLE_BYTES:
        builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB were read")
    text = re.sub(r"\r+\n?", "\n", text_of(path, limits.WHOLE_BYTES, builder, is_folded=is_folded))
    return SPACES_AT_LINE_END.sub("", text) if is_folded else text


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    text = text_of(path, (limits.CHARACTERS + 2) * BYTES_PER_CHARACTER, builder)
    if extension in ("md", "markdown"):
        _read_markdown(text[:PROSE_CHARACTERS].lstrip(), builder)
    builder.add_text(text)


def _read_markdown(text: str, builder: ResultBuilder) -> None:
    fields = {}
    if front_matter := FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip("\"'\r ") for name, value in FIELD.findall(front_matter[2] or "")}
        builder.result.taken_at = first_date(fields.get(name, "").upper() for name in ("date", "created"))
        text = text[front_matter.end() :]
    prose = LINK.sub(lambda link: link["wiki"] or link["label"] or "", text).strip()
    heading = MARKDOWN_TITLE.match(prose)
    builder.set_title(heading[1] if heading else fields.get("title", "").lstrip(">|-"))
    builder.result.prose = prose or builder.result.title or ""
