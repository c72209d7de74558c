"""A laptop with the real Claude Code program: an empty environment, a throwaway home, and a mock for a model."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
import threading
import time
import uuid
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock

from tests.support.anthropic_mock import AnthropicMock
from tests.support.waiting import until

VERSION = "2.1.358"
# Read on import, before any fixture moves the home folder.
CACHE = platformdirs.user_cache_path("engram-tests") / f"claude-code-{VERSION}"
CLONE = Path(__file__).parents[2]
KEY = "dummy-key"
# The PATH holds these alone, so that a `claude` that is installed on this machine is never found.
PROGRAMS = ("bash", "cat", "env", "git", "ls", "sh", "touch", "uname")


def engram_tool(name):
    return f"mcp__plugin_engram_engram__{name}"


class Laptop:
    """Has a clone of Engram and a Python with no packages. With `program` it has Claude Code too."""

    def __init__(self, folder, program=None, mock=None):
        self.home, self.bin, self.program, self.mock = folder / "the owner's home", folder / "bin", program, mock
        self.settings = self.home / ".claude" / "settings.json"
        self.data = self.home / "data" / "engram"
        for made in (self.home, self.bin, folder / "tmp"):
            made.mkdir(parents=True)
        for name in PROGRAMS:
            (self.bin / name).symlink_to(shutil.which(name))
        if program:
            (self.bin / "claude").symlink_to(program)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "python"], check=True)
        self.python = folder / "python" / "bin" / "python"
        self.environment = {
            "HOME": str(self.home),
            "XDG_DATA_HOME": str(self.data.parent),
            "ENGRAM_HOME": str(self.data),  # Or a service on this machine would be found.
            "TMPDIR": str(folder / "tmp"),
            "PATH": str(self.bin),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }
        if mock:
            proxy = {"HTTPS_PROXY": mock.url, "HTTP_PROXY": mock.url, "NO_PROXY": "127.0.0.1"}
            self.environment |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": mock.url} | proxy

    def run(self, *command, cwd=None, stdin="", **environment):
        return subprocess.run(
            command,
            cwd=cwd or self.home,
            env=self.environment | environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def output(self, *command, **options):
        done = self.run(*command, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def engram(self, *arguments, **options):
        return self.run(self.python, "-m", "engram", *arguments, **{"cwd": CLONE} | options)

    def connect(self, daemon, *arguments, **options):
        done = self.engram("connect", daemon.url, "--token", daemon.token, "--json", *arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def claude(self, *arguments, **options):
        return self.output(self.program, *arguments, **options)

    def repository(self, name):
        folder = self.home / name
        self.output("git", "init", folder)
        (folder / "README.md").write_text(f"# {name}\n")
        self.output("git", "add", ".", cwd=folder)
        self.output("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-mStart", cwd=folder)
        return folder

    def conversation(self, folder):
        return Conversation(self, folder)

    @contextlib.contextmanager
    def terminal(self, *command, cwd):
        terminal = Terminal(command, cwd, self.environment | {"TERM": "xterm-256color"})
        try:
            yield terminal
        finally:
            terminal.close()

    @contextlib.contextmanager
    def window(self, folder, *arguments):
        """Interactive Claude Code, past its first-run questions and ready for a prompt."""
        path = self.home / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY], "rejected": []}}
        state.setdefault("projects", {}).setdefault(str(folder), {})["hasTrustDialogAccepted"] = True
        path.write_text(json.dumps(state))
        with self.terminal(self.program, "--permission-mode", "default", *arguments, cwd=folder) as terminal:
            terminal.expect("for shortcuts")
            yield terminal


class Conversation:
    """One headless session, resumed for each prompt."""

    def __init__(self, laptop, folder):
        self.laptop, self.folder, self.id, self.started = laptop, folder, str(uuid.uuid4()), False

    def send(self, prompt, *replies, allow=()):
        """Plays the model's `replies`, each a list of blocks, and returns the requests that it received."""
        mock = self.laptop.mock
        mock.script.extend(replies)
        earlier = len(mock.requests)
        options = ["--resume" if self.started else "--session-id", self.id, "--permission-mode", "default"]
        allowed = ["--allowedTools", *allow] if allow else []
        self.laptop.claude("-p", *options, *allowed, cwd=self.folder, stdin=prompt)
        self.started = True
        assert not mock.script, "the conversation ended before its script did"
        return mock.requests[earlier:]


class Terminal:
    """A program in a pty."""

    def __init__(self, command, cwd, environment):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        self.process = subprocess.Popen(
            command, cwd=cwd, env=environment, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)
        self._written = bytearray()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self):
        """All that it has written, without escape sequences."""
        return re.sub(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*\x07?|.)", "", self._written.decode(errors="replace"))

    def expect(self, words, seconds=60):
        """Spaces do not count, since a screen is often drawn by moving the cursor over them."""
        try:
            until(lambda: "".join(words.split()) in "".join(self.text.split()), seconds, what=repr(words))
        except BaseException as error:
            error.add_note(self.text[-3000:])
            raise

    def enter(self, line, echoed=True):
        os.write(self._ours, line.encode())
        if echoed:  # Return that arrives together with the text is taken for part of a paste.
            self.expect(line)
        os.write(self._ours, b"\r")

    def press(self, *keys, after):
        """A dialogue ignores keys for a moment after it opens, and takes keys that come together for a paste."""
        self.expect(after)
        for key in keys:
            time.sleep(1)
            os.write(self._ours, key.encode())

    def close(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._reader.join(5)
            os.close(self._ours)

    def _read(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self._ours, 65536):
                self._written += chunk


@pytest.fixture(scope="session")
def claude_program():
    """The pinned release, fetched from npm once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not (CACHE / "ready").exists():
            if not shutil.which("npm"):
                pytest.skip("npm is needed to fetch Claude Code")
            install = ["npm", "install", "--prefix", CACHE, "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run([*install, f"@anthropic-ai/claude-code@{VERSION}"], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            (CACHE / "ready").touch()
    # The program itself, which needs no Node.js, is in the package for this platform.
    return min(CACHE.glob("node_modules/@anthropic-ai/claude-code-*/claude"))


@pytest.fixture
def laptop(tmp_path, claude_program):
    with contextlib.closing(AnthropicMock()) as mock:
        yield Laptop(tmp_path / "laptop", claude_program, mock)


@pytest.fixture
def bare_laptop(tmp_path):
    """One with no Claude Code."""
    return Laptop(tmp_path / "bare-laptop")
