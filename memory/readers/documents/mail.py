"""E-mail and mailboxes: who wrote to whom, the body, and each attachment by its own reader."""

import codecs
import contextlib
import email.errors
import email.policy
import itertools
import re
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import datetime
from email.message import EmailMessage, MIMEPart
from pathlib import Path
from typing import Any

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import html, plain
from memory.readers.file_info import identify
from memory.readers.metadata_dates import first_date
from memory.readers.read import fill
from memory.readers.result import ResultBuilder, TextLimitReached
from memory.readers.signatures import COMPOUND_FILE, MAILBOX

SHOWN_FIELDS = ("Subject", "From", "To", "Cc")
HEAD_BYTES = 4096
FIRST_FIELD = re.compile(rb"(?i)(?:[\w-]+-[\w-]+|from|to|date|subject|received|status):")
ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with contextlib.closing(_lines(path)) as lines:
        mails = _mails(lines, builder)
        first, second = next(mails), next(mails, None)
        if second is None:
            _read_mail(first, builder, SHOWN_FIELDS)
            return
        builder.set_title("A mailbox")
        for number, message in enumerate(itertools.chain([first, second], mails), 1):
            _read_from_mailbox(message, f"mail {number}", builder)


def _lines(path: Path) -> Generator[bytes, None, None]:
    """The mail programs of old Macs end them with a carriage return alone."""
    with path.open("rb") as file:
        end = "\n" if b"\n" in file.read(HEAD_BYTES) else None
    with path.open(encoding="latin-1", newline=end) as text:
        while line := text.readline(limits.WHOLE_BYTES):
            yield line.encode("latin-1")


def _mails(lines: Iterator[bytes], builder: ResultBuilder) -> Iterator[EmailMessage]:
    """One at a time. Not by the `mailbox` module, which starts a new mail at any line that begins with "From "."""
    raw, is_mailbox = bytearray(), False
    for line, following in itertools.pairwise(itertools.chain(lines, [b""])):
        if not raw and not (line := line.removeprefix(codecs.BOM_UTF8).lstrip()):
            continue
        if line.startswith(b"From ") and (is_mailbox or not raw) and _starts_mail(raw, line, following):
            if raw:
                yield _parsed(raw)
            is_mailbox = True
        elif len(raw) + len(line) > limits.WHOLE_BYTES:
            builder.report(f"only the first {limits.WHOLE_BYTES // 1_000_000} MB of a mail were read")
            raw += line[: limits.WHOLE_BYTES - len(raw)]
        else:
            raw += line[1:] if is_mailbox and line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line
    yield _parsed(raw)


def _starts_mail(before: bytearray, line: bytes, following: bytes) -> bool:
    """Programs differ in what follows "From ", so one between an empty line and a mail's field counts too."""
    is_apart = not before or before.endswith((b"\n\n", b"\n\r\n"))
    return bool(MAILBOX.match(line.decode("latin-1")) or (is_apart and FIRST_FIELD.match(following)))


def _parsed(raw: bytearray) -> EmailMessage:
    message = email.message_from_bytes(raw, EmailMessage, policy=email.policy.default)
    raw.clear()
    return message


def _read_from_mailbox(message: EmailMessage, where: str, builder: ResultBuilder) -> None:
    """The mailbox gets the date of its latest mail."""
    inner = replace(builder)
    try:
        with contextlib.suppress(TextLimitReached):
            _read_mail(message, inner, (*SHOWN_FIELDS, "Date"))
    except Unreadable as error:
        inner.report(str(error))
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):  # raised by malformed headers
        inner.report("it is damaged")
    result = inner.finish()
    if result.problem:
        builder.report(f"{where}: {result.problem}")
    dates = filter(None, [builder.result.taken_at, result.taken_at])
    builder.result.taken_at = max(dates, key=datetime.timestamp, default=None)
    for label, sections in itertools.groupby(result.sections, lambda section: section.where):
        builder.add_text("\n\n".join(section.text for section in sections), f"{where}, {label}" if label else where)


def _read_mail(message: EmailMessage, builder: ResultBuilder, fields: tuple[str, ...]) -> None:
    builder.set_title(_field(message, "Subject"))
    received = str(_field(message, "Received") or "").rpartition(";")[2]
    builder.result.taken_at = first_date([_field(message, "Date"), received])
    builder.add_text("\n".join(f"{name}: {value}" for name in fields if (value := _field(message, name))))
    if message.get_content_type() in ENCRYPTED_TYPES:
        raise Unreadable("its body is encrypted")
    if any(isinstance(defect, email.errors.CloseBoundaryNotFoundDefect) for defect in message.defects):
        builder.report("its end may be cut off")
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
        invitations = [child for child in children if child.get_content_subtype() == "calendar"]
        best = [child for child in bodies if child.is_multipart() or _bytes(child).strip()][-1:]
        children = best + invitations if best else children
    for child in children:
        yield from _leaves(child)


def _bytes(part: Any) -> bytes:
    if encoding := re.search(r"(?i)base64|quoted-printable", part.get("Content-Transfer-Encoding", "")):
        part.replace_header("Content-Transfer-Encoding", encoding[0])  # With a space after it, it would be ignored.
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
            if _bytes(part).startswith(COMPOUND_FILE):
                raise Unreadable("the Office formats from before 2007 are not read")
            return
        result = fill(replace(builder, out=Path(folder), depth=builder.depth + 1), path, info.extension)
    if result.problem:
        builder.report(f"{name[:100]}: {result.problem}")
    for section in result.sections:
        builder.add_text(section.text, f"{name}, {section.where}" if section.where else name)
