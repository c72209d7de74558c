"""Recognises a format by the signatures in formats.py, and by logic where a signature is not enough."""

import re
from typing import BinaryIO

from memory.readers.documents import plain
from memory.readers.formats import FORMATS, format_of
from memory.readers.recordings import mp4_headers

HEAD_BYTES = 65_536
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
LOCKED_STREAM = re.compile(b"|".join(name.encode("utf-16-le") for name in ("EncryptedPackage", "EncryptionInfo")))
MATROSKA_PICTURES = re.compile(rb"\x86.V_[A-Z]", re.DOTALL)
# What may come before a document's first element.
PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
MAX_CONTROL_SHARE = 0.03
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
SVG = re.compile(PROLOGUE + r"(?:<!doctype\s+svg|<(?:\w+:)?svg[\s/>])", re.DOTALL | re.IGNORECASE)
HTML = re.compile(PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|title)[\s>]", re.DOTALL | re.IGNORECASE)
TAG = re.compile(r"<(?:p|div|br|table|h[1-6]|a|span|ul|b|i|html|body)[\s/>]", re.IGNORECASE)
MAIL_FIELD = re.compile(r"^([\w-]+):", re.MULTILINE)
# The line before each mail of a mailbox. Thunderbird may leave out the sender and the time.
MAILBOX = re.compile(r"From (?:\S.{0,200}? \w{3},? .{0,20}\d\d:\d\d.{0,40}|-? ?\r?)\n")
MAIL_TRANSPORT = {"received", "message-id", "mime-version", "return-path", "content-type"}


def extension_of(file: BinaryIO, named: str) -> str:
    """The extension for this content: "zip" for any zip archive, and "bin" for what is unknown."""
    head = file.read(HEAD_BYTES)
    if re.match(rb"ID3[\x02-\x04]\x00", head):
        file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10]))))
        after_tag = _by_signature(file.read(16))
        return after_tag if after_tag in ("aac", "flac") else "mp3"
    if head[:1] == b"\x00" and head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return _mp4_extension(file, head)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return ("webm" if b"webm" in head[:64] else "mkv") if MATROSKA_PICTURES.search(head) else "weba"
    if is_locked_office(file):
        return named if named in ("pptx", "xlsx") else "docx"  # Which of them it is, is encrypted too.
    if extension := _by_signature(head):
        return extension
    if not head:
        return "bin"
    # Only ASCII marks matter here, so the encoding is needed only to tell UTF-16 and UTF-32 from binary data.
    text = head.decode(errors="replace")
    if CONTROL.search(text):
        text, _ = plain.decode(head, ["latin_1", "utf_16_be"])  # `identify` takes its failure for "bin"
    is_binary = len(CONTROL.findall(text)) > MAX_CONTROL_SHARE * len(text)
    return "bin" if is_binary else _text_extension(re.sub("\r\n?", "\n", text.lstrip("\ufeff")).lstrip("\n"), named)


def is_locked_office(file: BinaryIO) -> bool:
    """With a password, Office wraps its zip archive in a compound file, whose directory names the encrypted stream."""
    file.seek(0)
    header = file.read(52)
    if not header.startswith(COMPOUND_FILE) or header[30:32] not in (b"\x09\x00", b"\x0c\x00"):
        return False
    file.seek((int.from_bytes(header[48:], "little") + 1) << header[30])
    return LOCKED_STREAM.search(file.read(HEAD_BYTES)) is not None


def _by_signature(head: bytes) -> str | None:
    return next((name for name, row in FORMATS.items() if row.signature and re.match(row.signature, head, re.S)), None)


def _mp4_extension(file: BinaryIO, head: bytes) -> str:
    listed = head[8 : min(int.from_bytes(head[:4]), 256)] if head[4:8] == b"ftyp" else b"qt  "
    brands = {listed[start : start + 4] for start in range(0, len(listed), 4)}
    if brands & {b"avif", b"avis"}:
        return "avif"
    if brands & {b"heic", b"heix", b"hevc", b"mif1", b"msf1"}:
        return "heic"
    if b"crx " in brands:
        return "bin"  # a Canon raw photo, which has video tracks
    if listed[:4] in (b"M4A ", b"M4B ") or mp4_headers.has_pictures(file) is False:
        return "m4a"
    return "mov" if listed[:4] == b"qt  " else "mp4"


def _text_extension(text: str, named: str) -> str:
    if SVG.match(text):
        return "svg"
    # Markdown and templates may well begin with a tag.
    if HTML.match(text) and (not format_of(named).is_text or named in ("txt", "xml")):
        return "html"
    if named in ("html", "htm", "xhtml") and TAG.search(text):
        return "html"
    fields = {name.lower() for name in MAIL_FIELD.findall(text.partition("\n\n")[0])}
    starts_as_mail = MAIL_FIELD.match(text) or text.startswith("From ")
    starts_as_mailbox = MAILBOX.match(text) or (named == "mbox" and text.startswith("From "))
    if starts_as_mailbox and fields & {"from", "subject", "date", *MAIL_TRANSPORT}:
        return "eml" if named == "eml" else "mbox"
    if starts_as_mail and fields & {"from", "subject"} and (named == "eml" or fields & MAIL_TRANSPORT):
        return "eml"
    row = format_of(named if format_of(named).is_text else "txt")
    if row.extension in ("txt", "log") or row.text_start:
        starts = (
            each for each in FORMATS.values() if each.text_start and re.match(each.text_start, text.lstrip(), re.I)
        )
        row = next(starts, row)
    return row.extension
