"""A model hub on loopback that can misbehave, and converters for the toy model that it serves."""

import contextlib
import hashlib
import os
import random
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from memory.models import Model, SourceFile

WEIGHTS = random.Random(0).randbytes(400_000)
TOY = Model(
    name="toy",
    title="toy model",
    repository="tests/toy",
    revision="main",
    files=(SourceFile("toy.bin", "folder/toy.bin", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest()),),
)


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.hang_up = threading.Event()  # cleared, a cut connection stays open and silent
        self.behave()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def behave(self):
        self.content = WEIGHTS
        self.status = None
        self.honours_ranges = True
        self.cut_at = len(WEIGHTS) * 2  # nothing past this position is sent
        self.most_per_request = len(WEIGHTS) * 2
        self.hang_up.set()
        self.offsets = []

    def close(self):
        self.hang_up.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        if self.path == "/tests/toy/resolve/main/folder/toy.bin":  # as the real hub does for large files
            self.send_response(302)
            self.send_header("Location", "/storage")
            self.end_headers()
        elif hub.status or self.path != "/storage":
            self.send_error(hub.status or 404)
        else:
            offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
            hub.offsets.append(offset)
            self.send_content(offset if hub.honours_ranges else 0)

    def send_content(self, start):
        hub = self.server
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(hub.content) - start))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(hub.content[start : min(hub.cut_at, start + hub.most_per_request)])
        hub.hang_up.wait()

    def log_message(self, *_):
        pass


def reverse(downloads, folder):
    (folder / "reversed.bin").write_bytes((downloads / "toy.bin").read_bytes()[::-1])


def die_halfway(downloads, folder):
    (folder / "half.bin").write_bytes(b"half")
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk(downloads, folder):
    (folder / "half.bin").write_bytes(b"half")
    Path("/dev/full").write_bytes(b"the rest")
