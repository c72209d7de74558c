"""The real daemon in a process of its own, reached as its users reach it."""

import contextlib
import json
import os
import subprocess
import sys

import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.waiting import until

ENGRAM = [sys.executable, "-m", "engram"]
# They take a second for each picture, so only the tests about them have them.
NO_DETECTORS = {"ENGRAM_DETECTION__DETR": "false", "ENGRAM_DETECTION__OWL_VIT": "false"}


class Daemon:
    def __init__(self, home, models, *arguments, command=ENGRAM, detectors=False, **environment):
        self.home, self.arguments, self.command = home, arguments, command
        self.environment = os.environ | {"ENGRAM_HOME": str(home), "ENGRAM_MODELS": str(models)}
        self.environment |= (NO_DETECTORS if not detectors else {}) | environment
        self.log = home.with_name(home.name + ".log")
        self.process = self.http = None

    def launch(self):
        """Without waiting for it to be ready."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", "0", *self.arguments],
                env=self.environment,
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
            )
        return self.process

    def start(self, seconds=60):
        self.launch()
        self.url = until(self._address, seconds, what="the daemon to start")
        self.token = (self.home / "token").read_text().strip()
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx2.Client(base_url=self.url, headers=self.headers, timeout=120, trust_env=False)
        return self

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(FileNotFoundError):
            address = json.loads((self.home / "address.json").read_text())
            return address["pid"] == self.process.pid and address["url"]

    def stop(self):
        if self.http:
            self.http.close()
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(30)
            finally:
                self.process.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def get(self, path, **parameters):
        return _json(self.http.get(path, params=parameters))

    def post(self, path, body=None):
        return _json(self.http.post(path, json=body))

    def search(self, query="", **options):
        return self.get("/api/search", q=query, **options)["results"]

    def settle(self, seconds=120):
        until(lambda: self.get("/api/status")["pending"] == 0, seconds, what="the queue to empty")

    def run(self, *arguments, stdin=None, seconds=200, **environment):
        return subprocess.run(
            [*self.command, *arguments],
            env=self.environment | environment,
            cwd=self.home.parent,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def json(self, *arguments, **environment):
        done = self.run(*arguments, "--json", **environment)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @contextlib.asynccontextmanager
    async def client(self, transport="http", mode="auto"):
        async with httpx2.AsyncClient(headers=self.headers, timeout=120, trust_env=False) as http:
            if transport == "http":
                server = streamable_http_client(f"{self.url}/mcp", http_client=http)
            else:
                program, *arguments = self.command
                server = StdioServerParameters(
                    command=program, args=[*arguments, "mcp"], env=self.environment, cwd=self.home.parent
                )
            async with Client(server, mode=mode) as client:
                yield client


def _json(response):
    assert response.status_code == 200, response.text
    return response.json()


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


async def call(client, tool, **arguments):
    """The text of a tool's result, which must be no error."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, text_of(result)
    return text_of(result)


@pytest.fixture
def make_daemon(tmp_path, models_folder):
    """Makes daemons on the test's data folder, not yet started, and stops them afterwards."""
    made = []

    def make_daemon(*arguments, models=models_folder, home=tmp_path / "home", **environment):
        made.append(Daemon(home, models, *arguments, **environment))
        return made[-1]

    yield make_daemon
    for daemon in made:
        daemon.stop()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, models_folder):
    """One daemon with a simulated body, shared by a module's tests."""
    shared = Daemon(tmp_path_factory.mktemp("daemon") / "home", models_folder, "--body", "sim")
    try:
        yield shared.start()
    finally:
        shared.stop()
