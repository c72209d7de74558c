"""The token and TLS, from this machine and from another network namespace."""

import json
import os
import shlex
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.client.errors import Failure
from engram.client.http import DaemonClient
from engram.client.pinning import WrongCertificate, parse_fingerprint
from engram.daemon import tls
from mcp_server.settings import ServerSettings
from tests.support.daemon import ENGRAM, call

PI, LAPTOP = "192.0.2.1", "192.0.2.2"
PI_IPV6, LAPTOP_IPV6 = "2001:db8::1", "2001:db8::2"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def make_certificate(folder, name, *options):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", *(options or ["-nodes"])]
    names = ["-subj", "/CN=pi", "-addext", "subjectAltName=DNS:pi.example.org"]
    run("openssl", "req", "-x509", *kind, *names, "-keyout", key, "-out", certificate)
    return certificate, key


@pytest.fixture
def lan():
    """Two namespaces joined by a cable, as the commands that enter each."""
    pi, laptop = (f"engram-{role}-{os.getpid()}" for role in ("pi", "laptop"))
    try:
        run("ip", "netns", "add", pi)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("network namespaces need Linux, iproute2 and root")
    try:
        run("ip", "netns", "add", laptop)
        run("ip", "-n", pi, "link", "add", "lan", "type", "veth", "peer", "name", "lan", "netns", laptop)
        for name, address, ipv6 in ((pi, PI, PI_IPV6), (laptop, LAPTOP, LAPTOP_IPV6)):
            run("ip", "-n", name, "address", "add", f"{ipv6}/64", "dev", "lan", "nodad")
            run("ip", "-n", name, "address", "add", f"{address}/24", "dev", "lan")
            for link in ("lan", "lo"):
                run("ip", "-n", name, "link", "set", link, "up")
        yield [["ip", "netns", "exec", name] for name in (pi, laptop)]
    finally:
        for name in (pi, laptop):
            subprocess.run(["ip", "netns", "delete", name], check=False)


@pytest.mark.parametrize("encrypted", ["false", "true"])
def test_a_laptop_reaches_the_daemon_by_name_and_by_address(lan, make_daemon, tmp_path, encrypted):
    on_pi, on_laptop = lan
    daemon = make_daemon("--lan", "--body", "none", command=[*on_pi, *ENGRAM], ENGRAM_SERVER__TLS=encrypted).start()
    shown = daemon.json("token", "--connect")
    name = urlsplit(shown["url"]).hostname
    # In place of mDNS. `ip netns exec` gives the command mounts of its own.
    (tmp_path / "hosts").write_text(f"{PI} {name} evil.example\n")
    laptop = [*on_laptop, "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', tmp_path / "hosts", *ENGRAM]

    def ask(host, *arguments, token=shown["token"]):
        connection = {
            "URL": shown["url"].replace(name, host),
            "TOKEN": token,
            "FINGERPRINT": shown["fingerprint"] or "",
        }
        environment = os.environ | {f"ENGRAM_{key}": value for key, value in connection.items()}
        return json.loads(subprocess.run([*laptop, *arguments, "--json"], env=environment, capture_output=True).stdout)

    assert shown["url"].startswith("https://" if encrypted == "true" else "http://")
    assert ask(name, "remember", "Sent by name")["id"] == ask(PI, "search")["results"][0]["id"]
    assert ask(f"[{PI_IPV6}]", "search")["results"]
    assert "token is missing" in ask(PI, "status", token="")["error"]
    assert "not this machine" in ask("evil.example", "status")["error"]
    assert ("not encrypted" in daemon.log.read_text()) == (encrypted == "false")


@pytest.mark.anyio
async def test_a_rotated_token_counts_at_once_and_a_local_bridge_follows(make_daemon):
    daemon = make_daemon("--body", "none").start()
    async with daemon.client("stdio") as client:
        await call(client, "status")
        new = daemon.json("token", "--rotate")["token"]
        assert daemon.http.get("/api/status").status_code == 401
        assert DaemonClient(daemon.url, new).get("/api/status")
        await call(client, "status")
    assert (daemon.home / "token").stat().st_mode & 0o077 == 0


def test_only_the_pinned_certificate_is_spoken_to(make_daemon, bare_laptop):
    daemon = make_daemon("--body", "none", ENGRAM_SERVER__TLS="true").start()
    words = shlex.split(daemon.run("token", "--connect").stdout.splitlines()[1])
    assert "without --fingerprint" in bare_laptop.engram(*words[1:-2]).stderr
    assert bare_laptop.engram(*words[1:]).returncode == 0
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    answer = bare_laptop.engram("mcp", stdin=request).stdout
    assert json.loads(answer)["result"]["tools"]

    with pytest.raises(WrongCertificate, match="not the pinned one"):
        DaemonClient(daemon.url, daemon.token, fingerprint="0" * 64).get("/health")
    with pytest.raises(WrongCertificate, match="ENGRAM_FINGERPRINT"):
        DaemonClient(daemon.url, daemon.token).get("/health")
    plain = daemon.url.replace("https", "http")
    with pytest.raises(Failure, match="https://"):
        DaemonClient(plain, "").get("/health")
    with pytest.raises(Failure, match="not encrypted"):
        DaemonClient(plain, daemon.token, fingerprint=words[-1])

    pinned = DaemonClient(daemon.url, daemon.token, fingerprint=words[-1])
    with pytest.raises(Failure, match="larger than 32 MB"):
        pinned.post("/api/memories", {"description": "x" * (33 << 20)})
    assert tls.identity(daemon.home, ServerSettings(tls=True)).fingerprint == pinned.fingerprint
    assert (daemon.home / tls.PRIVATE_KEY).stat().st_mode & 0o077 == 0
    assert "Traceback" not in daemon.log.read_text()


def test_the_owners_certificate_is_served_and_its_name_let_in(make_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "own")
    daemon = make_daemon("--body", "none")
    daemon.json("config", "set", "server.certificate", certificate.name, "server.private_key", key.name)
    daemon.start()
    plain = socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port))
    with ssl.create_default_context(cafile=certificate).wrap_socket(plain, server_hostname="pi.example.org") as client:
        client.sendall(b"GET /health HTTP/1.1\r\nHost: pi.example.org\r\n\r\n")
        assert b" 200 " in client.recv(100)
    from_openssl = run("openssl", "x509", "-in", certificate, "-noout", "-fingerprint", "-sha256")
    assert DaemonClient(daemon.url, daemon.token, fingerprint=from_openssl).get("/api/status")


def test_a_certificate_that_cannot_be_used_is_named(tmp_path):
    (certificate, key), (_, other_key) = make_certificate(tmp_path, "a"), make_certificate(tmp_path, "b")
    faults = {
        "does not hold the private key": (certificate, other_key),
        "not a certificate": (key, key),
        "missing.key": (certificate, tmp_path / "missing.key"),
        "passphrase": make_certificate(tmp_path, "locked", "-passout", "pass:invented"),
    }
    for words, files in faults.items():
        with pytest.raises(Failure, match=words):
            tls.load(*files)


@given(st.text() | st.text("0aF: ", min_size=60, max_size=110))
def test_any_text_is_a_fingerprint_or_a_failure(text):
    try:
        assert len(parse_fingerprint(text)) == len("sha256:") + 64
    except Failure as failure:
        assert "64 hex digits" in str(failure)  # noqa: PT017
