"""A stand-in for a Claude Code window: it runs the real hook with Claude Code's payloads, and writes its transcript."""

import json
import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

from tests.support.waiting import until

# Without site-packages, as on a laptop that has only Python.
CLIENT = [sys.executable, "-S", "-m", "engram"]
REFUSAL = "The user doesn't want to proceed with this tool use."


class Window:
    def __init__(self, folder, url, token):
        self.session, self.turn = str(uuid.uuid4()), None
        self.home, self.transcript = folder / "laptop", folder / "transcripts" / f"{self.session}.jsonl"
        self.cwd = folder / f"shop-{self.session[:8]}"
        self.cwd.mkdir(parents=True)
        self.transcript.parent.mkdir(exist_ok=True)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("CLAUDE")} | {
            "HOME": str(folder),
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "ENGRAM_HOME": str(self.home),
            "ENGRAM_URL": url,
            "ENGRAM_TOKEN": token,
        }
        self.hooked = True
        self.notices = []

    def run(self, *arguments, stdin=b""):
        return subprocess.run(
            [*CLIENT, *map(str, arguments)],
            input=stdin,
            env=self.environment,
            cwd=self.cwd,
            capture_output=True,
            timeout=100,
        )

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def payload(self, event, **fields):
        shared = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return shared | ({"prompt_id": self.turn} if self.turn else {}) | {"hook_event_name": event} | fields

    def hook(self, event, **fields):
        """The context that Claude gets."""
        if not self.hooked:
            return ""
        done = self.run("hook", stdin=json.dumps(self.payload(event, **fields)).encode())
        assert (done.returncode, done.stderr) == (0, b"")
        assert not (self.home / "capture/last-error.json").exists()
        answer = json.loads(done.stdout or "{}")
        self.notices += answer.get("systemMessage", "").splitlines()
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def record(self, kind, content, stop_reason=None, agent=None, **fields):
        path = self.transcript.with_suffix("") / "subagents" / f"agent-{agent}.jsonl" if agent else self.transcript
        path.parent.mkdir(parents=True, exist_ok=True)
        record = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.session,
            "timestamp": datetime.now(UTC).isoformat(),
            "cwd": str(self.cwd),
            "message": {"role": kind, "content": content, "stop_reason": stop_reason},
            **({"promptId": self.turn} if kind == "user" else {}),
            **({"agentId": agent, "isSidechain": True} if agent else {}),
        }
        with path.open("a") as file:
            print(json.dumps(record | fields, separators=(",", ":")), file=file)

    def prompt(self, text, **fields):
        self.turn = str(uuid.uuid4())
        self.record("user", text)
        return self.hook("UserPromptSubmit", prompt=text, **fields)

    def aside(self, text, agent=None):
        self.record("assistant", [{"type": "text", "text": text}], "tool_use", agent)

    def tool(self, name, output="", data=None, **given):
        use = f"toolu_{uuid.uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": use, "name": name, "input": given}], "tool_use")
        self.record("user", [{"type": "tool_result", "tool_use_id": use, "content": output}], toolUseResult=data)
        self.hook(
            "PostToolUse", tool_name=name, tool_input=given, tool_response=data or {"stdout": output}, tool_use_id=use
        )

    def refuse(self, name, words, **given):
        """No hook reports it."""
        use, said = f"toolu_{uuid.uuid4().hex}", f"{REFUSAL} To tell you how to proceed, the user said:\n{words}"
        self.record("assistant", [{"type": "tool_use", "id": use, "name": name, "input": given}], "tool_use")
        self.record("user", [{"type": "tool_result", "tool_use_id": use, "content": said, "is_error": True}])

    def reply(self, text):
        self.record("assistant", [{"type": "text", "text": text}], "end_turn")
        self.hook("Stop", last_assistant_message=text)

    def spooled(self):
        return sorted(self.home.glob("capture/spool/[0-9]*"))

    def delivered(self):
        until(lambda: not self.spooled(), what="the spool to empty")


def said(daemon, window):
    """The conversation's messages, oldest first."""
    hits = daemon.search(session=window.session, type="message", limit=1000)
    return [hit["description"] for hit in reversed(hits)]


def holds(folder, text):
    """The files in which the text, or the bytes, stand."""
    found, needle = [], text if isinstance(text, bytes) else text.encode()
    for path in folder.rglob("*"):
        try:
            if needle in path.read_bytes():
                found.append(path)
        except (FileNotFoundError, IsADirectoryError):
            continue
    return found
