"""Has this machine's Claude Code summarise finished conversations, if the owner opted in at `engram connect`.

The daemon says what to ask, counts the calls against its daily cap and checks the answers.
"""

import os
import subprocess
import tempfile
import time
from contextlib import suppress

from engram.client.capture import spool_sender, state
from engram.client.capture.state import Json
from engram.client.errors import Failure

NEXT, ANSWER = "/api/conversations/writer/next", "/api/conversations/writer/answer"
TIMEOUT_SECONDS, MAX_CHARACTERS = 180, 1 << 20
# The daemon first applies its own rules to a conversation that has just ended.
TRIES, PAUSE_SECONDS = 3, 2.0
# No tools, no MCP servers, no hooks (which would capture this very call) and no transcript.
LOCKED_DOWN = (
    "-p", "--permission-mode", "dontAsk", "--tools", "", "--strict-mcp-config", "--mcp-config", '{"mcpServers":{}}',
    "--settings", '{"disableAllHooks":true}', "--max-turns", "1", "--no-session-persistence",
)  # fmt: skip
# Inherited from the hook. With these, Claude Code would take itself to be running inside another.
OF_THE_SESSION = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")


def run() -> None:
    with state.lock("writer.lock") as mine, suppress(Failure, OSError):
        tries = TRIES if mine else 0
        while tries and (choice := state.read(spool_sender.WRITER)) and (daemon := spool_sender.running_daemon()):
            if request := daemon.post(NEXT, {})["request"]:
                daemon.post(ANSWER, {"ticket": request["ticket"], **_ask(choice, request)})
            elif tries := tries - 1:
                time.sleep(PAUSE_SECONDS)


def _ask(choice: Json, request: Json) -> Json:
    """Nothing that the model says is repeated in an error, since it may quote a conversation."""
    try:
        # An empty folder, so that no project's instructions or settings apply.
        with tempfile.TemporaryDirectory(prefix="engram-") as folder:
            done = subprocess.run(
                [
                    choice["program"],
                    *LOCKED_DOWN,
                    f"--model={choice['model']}",
                    f"--system-prompt={request['instructions']}",
                ],
                input=request["material"].encode(),
                capture_output=True,
                cwd=folder,
                env={name: value for name, value in os.environ.items() if name not in OF_THE_SESSION},
                timeout=TIMEOUT_SECONDS,
            )
    except subprocess.TimeoutExpired:
        return {"error": f"Claude Code on the laptop did not answer within {TIMEOUT_SECONDS} seconds"}
    except OSError as error:
        return {"error": f"Claude Code on the laptop cannot be run ({error.strerror}); run `engram connect` again"}
    if done.returncode:
        return {"error": f"Claude Code on the laptop exits with status {done.returncode}; check that it is signed in"}
    return {"answer": done.stdout.decode(errors="replace")[:MAX_CHARACTERS]}
