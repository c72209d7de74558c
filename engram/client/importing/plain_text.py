"""Taking secrets out of a text file, whatever its encoding, and changing nothing else."""

from dataclasses import dataclass

from engram.client.capture import redaction
from engram.client.importing.sources import WIDE_MARKS, Entry

MAX_ATTACHED_BYTES = 8 << 20


@dataclass(frozen=True)
class Redacted:
    content: bytes  # the file's own, unless something had to be taken out
    text: str
    is_unicode: bool  # If not, only the ASCII in `text` is sure.


def redacted(entry: Entry) -> Redacted:
    content, encoding = entry.bytes(), "utf-8"
    try:
        text = entry.text() if content.startswith(WIDE_MARKS) else content.decode("utf-8-sig")
    except UnicodeError:
        # Latin-1 gives each byte back as it was, so the daemon can still tell the true encoding.
        text = content.decode(encoding := "latin-1")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    cleaned = redaction.clean(text, 2 * len(text) + 1000)
    if cleaned != text.strip():
        content = f"{cleaned}\n".encode(encoding, errors="replace") if cleaned else b""
    return Redacted(content, cleaned, is_unicode=encoding == "utf-8")


def to_store(entry: Entry) -> Entry | bytes:
    """An attached file: redacted if it is text."""
    head = entry.head()
    if entry.size > MAX_ATTACHED_BYTES or head.startswith(b"%PDF"):
        return entry
    is_text = head.startswith(WIDE_MARKS) or (b"\0" not in head and b"\0" not in entry.bytes())
    return redacted(entry).content if is_text else entry
