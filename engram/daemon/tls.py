"""The certificate that the daemon shows: the owner's own, or one made here for clients to pin."""

import ipaddress
import socket
import ssl
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from engram.client import paths
from engram.client.errors import Failure
from engram.client.pinning import fingerprint_of
from engram.daemon.startup_message import ListenAddress
from engram.daemon.tokens import folder_lock
from mcp_server.settings import ServerSettings

CERTIFICATE, PRIVATE_KEY = "certificate.pem", "private-key.pem"
LIFETIME = timedelta(days=30 * 365)


@dataclass(frozen=True)
class Identity:
    context: ssl.SSLContext
    fingerprint: str
    names: tuple[str, ...]


def listen_address(host: str, port: int, shown: Identity | None) -> ListenAddress:
    if shown is None:
        return ListenAddress(host, port)
    return ListenAddress(host, port, shown.fingerprint, next((name for name in shown.names if "." in name), None))


def identity(home: Path, settings: ServerSettings) -> Identity | None:
    """None if TLS is off. Relative paths start in the data folder.

    Raises:
        Failure: if the certificate or its key cannot be used.
    """
    if settings.certificate:
        return load(home / settings.certificate, home / (settings.private_key or settings.certificate))
    if not settings.tls:
        return None
    with folder_lock(home):
        if not ((home / CERTIFICATE).exists() and (home / PRIVATE_KEY).exists()):
            _make(home)
    # The machine may have been renamed since.
    return replace(load(home / CERTIFICATE, home / PRIVATE_KEY), names=())


def load(certificate: Path, key: Path) -> Identity:
    def no_passphrase() -> str:
        raise Failure(f"{key} needs a passphrase, which a service cannot type. Remove it with `openssl pkey`.")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        leaf = x509.load_pem_x509_certificates(certificate.read_bytes())[0]
        key.open("rb").close()  # OpenSSL would not say which file it cannot read.
        context.load_cert_chain(certificate, key, no_passphrase)
    except ssl.SSLError:
        raise Failure(f"{key} does not hold the private key that belongs to the certificate, in PEM.") from None
    except OSError as error:
        raise Failure(f"TLS needs {error.filename}, which cannot be read: {error.strerror}.") from None
    except ValueError:
        raise Failure(f"{certificate} is not a certificate in PEM.") from None
    return Identity(context, fingerprint_of(leaf.public_bytes(serialization.Encoding.DER)), _names(leaf))


def _names(certificate: x509.Certificate) -> tuple[str, ...]:
    try:
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return ()
    return tuple(name for name in names.get_values_for_type(x509.DNSName) if "*" not in name)


def _make(home: Path) -> None:
    short = socket.gethostname().partition(".")[0]
    hosts = [f"{short}.local", short, "localhost"] if short and short.isascii() else ["localhost"]
    names = [*map(x509.DNSName, hosts), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Engram")])
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (home / CERTIFICATE).unlink(missing_ok=True)  # Or a power cut could leave it beside another's key.
    paths.write_private(home / PRIVATE_KEY, secret.decode())
    paths.write_private(home / CERTIFICATE, certificate.public_bytes(pem).decode())
