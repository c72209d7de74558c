"""A real `chroma run` on loopback, and made-up vectors in place of the text model's so that thousands are cheap."""

import os
import socket
import subprocess
import sys
import zlib
from contextlib import suppress

import httpx2
import numpy as np

from memory.models.text import MeanPooledEncoder
from tests.support.waiting import until

WIDTH = 384
# All that the `chroma` command does, but for seconds of imports.
CHROMA = [sys.executable, "-c", "import sys, chromadb_rust_bindings as chroma; chroma.cli(['chroma', *sys.argv[1:]])"]


class ChromaRun:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._http = httpx2.Client(trust_env=False, timeout=60, headers={"Connection": "close"})

    def start(self):
        self.process = subprocess.Popen(
            [*CHROMA, "run", "--path", self.folder, "--host", "127.0.0.1", "--port", str(self.port)],
            env=os.environ | {"ANONYMIZED_TELEMETRY": "False"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        until(self._answers, what="Chroma to start")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def ask(self, path="", body=None, tenant="default_tenant", database="default_database"):
        url = f"{self.url}/api/v2/tenants/{tenant}/databases/{database}/collections{path}"
        answer = self._http.request("GET" if body is None else "POST", url, json=body)
        return answer.raise_for_status().json()

    def collections(self, **where):
        """Their ids by name. One that was deleted and made again has another."""
        return {entry["name"]: entry["id"] for entry in self.ask(**where)}

    def vector_ids(self, collection):
        return sorted(map(int, self.ask(f"/{collection}/get", {"include": []})["ids"]))

    def _answers(self):
        assert self.process.poll() is None
        with suppress(httpx2.TransportError):
            return self._http.get(f"{self.url}/api/v2/heartbeat").is_success


def made_up(_, text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(16)
    return np.resize(vector / np.linalg.norm(vector) / np.sqrt(WIDTH / 16), WIDTH).astype(np.float32)


def use_made_up_vectors(monkeypatch):
    monkeypatch.setattr(MeanPooledEncoder, "passage", made_up)
    monkeypatch.setattr(MeanPooledEncoder, "query", made_up)
    monkeypatch.setattr(MeanPooledEncoder, "query_with_importance", lambda _, text: (made_up(_, text), {}))


def files_with_vector(folder, vector):
    """Chroma may normalise a vector again, so this looks for a run of nearly the same numbers, at any alignment."""
    run = (vector / np.linalg.norm(vector.astype(np.float32)))[:8].astype(np.float32)

    def holds(content, offset):
        numbers = np.frombuffer(content, "<f4", max(0, len(content) - offset) // 4, min(offset, len(content)))
        with np.errstate(all="ignore"):
            starts = np.flatnonzero(abs(numbers[: -len(run)] - run[0]) < 0.001)
            return bool((abs(numbers[starts[:, None] + np.arange(len(run))] - run) < 0.001).all(axis=1).any())

    contents = ((path.name, path.read_bytes()) for path in folder.rglob("*") if path.is_file())
    return [name for name, content in contents if any(holds(content, offset) for offset in range(4))]
