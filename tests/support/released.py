"""The code of the last release, taken from git's history, to run beside the present code."""

import subprocess
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.window import Window

COMMIT = "efdf528d8b232bdd5c4a9ab4bff35468ea98a593"
REPOSITORY = Path(__file__).parents[2]
PACKAGES = ["body", "creature", "engram", "mcp_server", "memory", "workers"]


class Release:
    """Processes started from here import `folder` first. The libraries are those of the present install."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {"PYTHONPATH": str(folder)}

    def daemon(self, home, models, *arguments, **environment):
        """Not yet started. Its `run`, `json` and stdio `client` are the released code too."""
        # It would refuse the settings that switch the detectors off.
        return Daemon(home, models, *arguments, detectors=True, **self.environment | environment)

    def commands(self, home, daemon):
        """The released command line and MCP bridge, pointed at a running `daemon` of either version."""
        laptop = self.daemon(home, home / "models", ENGRAM_URL=daemon.url, ENGRAM_TOKEN=daemon.token)
        laptop.headers = daemon.headers
        return laptop

    def window(self, folder, daemon):
        """A Claude Code window with the released hooks, on a laptop that has only Python."""
        window = Window(folder, daemon.url, daemon.token)
        window.environment |= self.environment
        return window


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    git = ["git", "-C", REPOSITORY]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode:
        pytest.skip(f"this checkout's history lacks the released commit {COMMIT[:7]}")
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.check_output([*git, "archive", COMMIT, *PACKAGES, "plugin"])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return Release(folder)
