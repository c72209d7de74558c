"""TLS to a daemon that is known by its certificate's SHA-256 fingerprint, and not by a certificate authority."""

import hashlib
import http.client
import re
import ssl

from engram.client.errors import Failure


class WrongCertificate(Failure):
    """The server's certificate is not the daemon's. Nothing was sent to it."""


def fingerprint_of(der: bytes) -> str:
    return f"sha256:{hashlib.sha256(der).hexdigest()}"


def parse_fingerprint(text: str) -> str:
    """Takes Engram's own form, and what openssl and browsers show."""
    digits = re.sub(r"^sha-?256( fingerprint)?[:=]|[:\s]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise Failure("The fingerprint is not 64 hex digits. Copy it again from `engram token --connect`.")
    return f"sha256:{digits}"


class PinnedConnection(http.client.HTTPSConnection):
    def __init__(self, host: str, port: int | None, fingerprint: str, timeout: float) -> None:
        # The pin stands in for the name, the authority and the dates; a Pi's clock may be wrong.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        super().__init__(host, port, timeout=timeout, context=context)
        self._fingerprint = fingerprint

    def connect(self) -> None:
        super().connect()
        if fingerprint_of(self.sock.getpeercert(binary_form=True) or b"") != self._fingerprint:
            self.close()
            raise WrongCertificate(
                f"The certificate of {self.host} is not the pinned one, so nothing was sent. If you replaced it, "
                "`engram token --connect` on the daemon's machine shows the new fingerprint."
            )
