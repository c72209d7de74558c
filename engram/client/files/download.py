"""Downloading a URL for `ingest`. Only a client does this, so that no request can make the daemon fetch anything."""

import base64
import ipaddress
import mimetypes
import re
import socket
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from engram import __version__
from engram.client.capture import redaction
from engram.client.files import origins
from engram.client.files.upload import CHUNK_BYTES, PARAMETER_CHARACTERS, BadFile

DEFAULT_MAX_MB = 100
SILENCE_SECONDS, TOTAL_SECONDS = 30.0, 600.0
REDIRECTS, MAX_REDIRECTS = (301, 302, 303, 307, 308), 10
MAX_NAME = 200
Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def is_url(text: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", text))


def without_secrets(url: str) -> str:
    """Fit to store and to show: no user, password or signature."""
    return redaction.clean(re.sub(r"(?<=://)[^/?#]*@", "", url, count=1), PARAMETER_CHARACTERS)


@contextmanager
def downloaded(url: str, max_mb: int = DEFAULT_MAX_MB) -> Iterator[tuple[IO[bytes], dict[str, Any]]]:
    """A temporary file, and the record's fields that the answer gives.

    Raises:
        BadFile: if it cannot be fetched whole within the limits.
    """
    with tempfile.TemporaryFile() as file:
        try:
            answer, final = _open(url)
            with answer:
                _copy(answer, file, max_mb)
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", None) or error
            reason = "it is not a valid URL" if isinstance(error, ValueError) else getattr(cause, "strerror", None)
            raise BadFile(f"it could not be downloaded: {str(reason or cause).strip().lower()[:200]}") from None
        shown = without_secrets(url)
        fields: dict[str, Any] = {"source": "url", "source_detail": shown, "original_path": shown}
        fields["origin"] = origins.of_url(url)
        with suppress(ValueError, OverflowError):
            fields["modified"] = parsedate_to_datetime(answer.headers.get("Last-Modified", "")).isoformat()
        yield file, fields | {"filename": _filename(answer.headers, final)}


def refusal(addresses: list[Address], *, after_public: bool) -> str | None:
    """Why a host with these addresses is not asked. A web page, or recalled text, may have chosen the URL."""
    plain = [getattr(address, "ipv4_mapped", None) or address for address in addresses]
    if any(address.version == 4 and address.is_link_local for address in plain):
        return "it is at a link-local address, where cloud machines keep their credentials"
    if after_public and not all(address.is_global for address in plain):
        return "it redirects from the internet to a private address"
    return None


def _open(url: str) -> tuple[HTTPResponse, SplitResult]:
    """Redirects are followed here, so that each address is checked and a password goes only where it was meant."""
    after_public = False
    for _ in range(MAX_REDIRECTS + 1):
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise BadFile("only http and https URLs are downloaded")
        addresses = _addresses(parts.hostname)
        if reason := refusal(addresses, after_public=after_public):
            raise BadFile(reason)
        after_public = all(address.is_global for address in addresses)
        answer = _request(parts, direct=any(address.is_loopback for address in addresses))
        if answer.status == 200:
            return answer, parts
        answer.close()
        if answer.status not in REDIRECTS or not (location := answer.headers.get("Location")):
            raise BadFile(f"the server answered {answer.status} {answer.reason[:60]}".strip())
        url = urljoin(url, location.encode("latin-1").decode(errors="replace"))
    raise BadFile(f"it redirects more than {MAX_REDIRECTS} times")


def _addresses(host: str) -> list[Address]:
    """None where only a proxy can look the name up."""
    with suppress(socket.gaierror):
        return [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    return []


def _request(parts: SplitResult, *, direct: bool) -> HTTPResponse:
    headers = {"User-Agent": f"Engram/{__version__}", "Accept": "*/*"}
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    host = parts.netloc.rpartition("@")[2].encode("idna").decode()
    target = quote(parts._replace(netloc=host, fragment="").geturl(), safe="%/:?@!$&'()*+,;=[]~")
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({} if direct else None))
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    answer: HTTPResponse = opener.open(urllib.request.Request(target, headers=headers), timeout=SILENCE_SECONDS)
    return answer


def _copy(answer: HTTPResponse, file: IO[bytes], max_mb: int) -> None:
    too_large = BadFile(f"it is larger than {max_mb} MB; `engram ingest --max-mb` raises that limit")
    declared, deadline = answer.length, time.monotonic() + TOTAL_SECONDS * max(1, max_mb / DEFAULT_MAX_MB)
    if (declared or 0) > max_mb << 20:
        raise too_large
    while chunk := answer.read1(CHUNK_BYTES):
        if file.tell() + len(chunk) > max_mb << 20:
            raise too_large
        if time.monotonic() > deadline:
            raise BadFile("the download is too slow; save the file, and ingest that")
        file.write(chunk)
    if file.tell() < (declared or 0):
        raise BadFile(f"the download broke off after {file.tell():,} of {declared:,} bytes")


def _filename(headers: Message, url: SplitResult) -> str:
    """With an extension, by which the daemon tells one text format from another."""
    name = PurePosixPath((headers.get_filename() or unquote(url.path)).replace("\\", "/")).name
    kind = headers.get_content_type() if headers.get("Content-Type") else ""
    has_extension = bool(re.search(r"\.[A-Za-z]\w{0,7}$", name))
    extension = None if has_extension or kind.endswith("octet-stream") else mimetypes.guess_extension(kind)
    return f"{name or url.hostname}{extension or ''}"[-MAX_NAME:]
