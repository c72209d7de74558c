"""E-mail: who wrote to whom, the body, and each attachment by its own reader."""

import codecs
import contextlib
import email.policy
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage, MIMEPart
from pathlib import Path
from typing import Any

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import html, plain
from memory.readers.file_info import identify
from memory.readers.read import fill
from memory.readers.result import ResultBuilder

SHOWN_FIELDS = ("Subject", "From", "To", "Cc")
ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    if path.stat().st_size > limits.WHOLE_BYTES:
        builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB were read")
    with path.open("rb") as file:
        raw = file.read(limits.WHOLE_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    message = email.message_from_bytes(raw, EmailMessage, policy=email.policy.default)
    del raw
    builder.set_title(_field(message, "Subject"))
    builder.result.taken_at = getattr(_field(message, "Date"), "datetime", None)
    builder.add_text("\n".join(f"{name}: {value}" for name in SHOWN_FIELDS if (value := _field(message, name))))
    if message.get_content_type() in ENCRYPTED_TYPES:
        raise Unreadable("its body is encrypted")
    attachments = []
    for part in _leaves(message):
        if part.get_filename() or part.get_content_type() not in ("text/plain", "text/html"):
            attachments.append(part)
        elif part.get_content_subtype() == "html":
            html.PageText(builder).add(_text(part, builder))
        else:
            builder.add_text(_text(part, builder))
    if len(attachments) > limits.ATTACHMENTS:
        builder.report(f"only the first {limits.ATTACHMENTS} attachments were read")
    for number, part in enumerate(attachments[: limits.ATTACHMENTS], 1):
        name = part.get_filename() or f"attachment {number}"
        try:
            _read_attachment(part, name, builder)
        except Unreadable as error:
            builder.report(f"{name[:100]}: {error}")


def _field(message: EmailMessage, name: str) -> Any:
    with contextlib.suppress(ValueError, IndexError, AttributeError, TypeError):  # raised by a malformed address
        return message[name]
    return None


def _leaves(part: Any) -> Iterator[MIMEPart]:
    """Of alternatives, the last that has content: the plain one often only says to look at the other."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        bodies = [child for child in children if child.get_content_subtype() in ("plain", "html", "related", "mixed")]
        children = [child for child in bodies if child.is_multipart() or _bytes(child).strip()][-1:] or children
    for child in children:
        yield from _leaves(child)


def _bytes(part: Any) -> bytes:
    content: bytes = part.get_payload(0).as_bytes() if part.is_multipart() else part.get_payload(decode=True)
    return content or b""


def _text(part: MIMEPart, builder: ResultBuilder) -> str:
    with contextlib.suppress(LookupError, ValueError):  # no charset is declared, or a wrong one
        return _bytes(part).decode(part.get_content_charset(""))
    text, builder.result.encoding = plain.decode(_bytes(part), builder.encodings)
    return text


def _read_attachment(part: MIMEPart, name: str, builder: ResultBuilder) -> None:
    if part.get_filename():
        builder.add_text(f"Attachment: {name}", name)
    if builder.depth >= limits.MAIL_DEPTH:
        raise Unreadable(f"it is more than {limits.MAIL_DEPTH} mails deep")
    builder.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=builder.out) as folder:
        path = Path(folder) / "attachment"
        path.write_bytes(_bytes(part))
        info = identify(path, "forwarded.eml" if part.get_content_type() == "message/rfc822" else name)
        if info.refusal:
            raise Unreadable(info.refusal)
        if info.type == "file":
            return
        result = fill(replace(builder, out=Path(folder), depth=builder.depth + 1), path, info.extension)
    if result.problem:
        builder.report(f"{name[:100]}: {result.problem}")
    for section in result.sections:
        builder.add_text(section.text, f"{name}, {section.where}" if section.where else name)
