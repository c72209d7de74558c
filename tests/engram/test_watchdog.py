"""What systemd hears, on a real socket."""

import logging
import socket
import sqlite3
import sys
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from engram.daemon import watchdog
from engram.daemon.logs import JournalFormatter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.fixture(params=["path", "abstract"])
def systemd(request, tmp_path_factory):
    name = f"@engram-test-{uuid.uuid4()}" if request.param == "abstract" else str(tmp_path_factory.mktemp("s") / "n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.settimeout(60)
        yield name, lambda: listener.recv(4096).decode()


def test_the_watchdog_is_fed_only_while_the_database_answers(make_daemon, systemd):
    name, hear = systemd
    daemon = make_daemon("--body", "sim", NOTIFY_SOCKET=name, WATCHDOG_USEC="2000000")
    daemon.log.touch()
    daemon.environment["JOURNAL_STREAM"] = f"{daemon.log.stat().st_dev}:{daemon.log.stat().st_ino}"
    daemon.start()

    def next_with(words):
        return next(message for message in iter(hear, None) if words in message)

    assert hear() == f"READY=1\nSTATUS=Listening at {daemon.url}"
    daemon.post("/api/memories", {"description": "zebra-canary"})
    next_with("WATCHDOG=1")
    with closing(sqlite3.connect(daemon.home / "metadata.db", isolation_level=None, timeout=30)) as database:
        database.execute("ALTER TABLE records RENAME TO mislaid")
        next_with("Failing")
        assert [hear(), hear()] == ["STATUS=Failing its own check"] * 2
        database.execute("ALTER TABLE mislaid RENAME TO records")
    next_with("WATCHDOG=1")
    # An unfinished request draws the stop out, and the closed port is no fault meanwhile.
    with socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port)) as slow:
        head = f"POST /api/memories HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {daemon.token}\r\n"
        slow.sendall(f"{head}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in slow.recv(4096)
        daemon.process.terminate()
        next_with("STOPPING=1")
    log = daemon.log.read_text()
    assert "<3>The daemon fails its own check" in log
    assert "connection refused" not in log
    assert "<3>OperationalError: SQLITE_ERROR" in log
    assert daemon.token not in log
    assert "zebra-canary" not in log


@pytest.mark.parametrize(("logger", "message"), [("workers.loop", "It failed."), ("mcp.server", "Bad: zebra-canary")])
def test_the_journal_is_told_where_it_failed_and_not_with_what_text(logger, message):
    try:
        int("zebra-canary")
    except ValueError:
        record = logging.LogRecord(logger, logging.WARNING, "a.py", 7, message, None, sys.exc_info())
    lines = JournalFormatter().format(record).splitlines()
    assert [line for line in lines if "zebra" in line or not line.startswith("<4>")] == []
    assert ("test_watchdog.py" in lines[1], lines[-1]) == (True, "<4>ValueError")


def test_a_start_that_is_under_way_asks_for_more_time(systemd, monkeypatch):
    name, hear = systemd
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    monkeypatch.setattr(watchdog, "EXTEND_EVERY_SECONDS", 0.01)
    with watchdog.Watchdog().starting():
        assert hear() == "EXTEND_TIMEOUT_USEC=300000000"
