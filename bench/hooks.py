"""What `engram hook` adds to a bare interpreter's start.

    python -m bench.hooks [FOLDER]

FOLDER keeps the memory of 100,000 between runs; without it one is built first, which takes long. Each hook is run by
turns with `python -c pass`, and waits for the delivery of the one before, as it would between two tool calls.
"""

import itertools
import json
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bench import large, sets
from bench.common import data_folder, fresh_daemon, report, spread, wait_for_the_queue
from engram.client.capture import hook
from tests.support.window import Window

RUNS = 20
LOG_LINE = 'GET https://example.com/orders?page=2 200 {"token": null, "key": "id"} in 12 ms\n'


def timed(command, window, stdin=b""):
    """Wall and CPU seconds, and what it printed."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=stdin, env=window.environment, cwd=window.cwd, capture_output=True, check=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, sum(after[:2]) - sum(before[:2]), done.stdout


def measure(name, window, event, fields, *, delivered=True):
    walls, cpus, injected = [], [], 0
    for own in itertools.islice(fields, RUNS):
        window.turn = str(uuid.uuid4())
        payload = json.dumps(window.payload(event, tool_use_id=window.turn, **own)).encode()
        bare = timed([sys.executable, "-c", "pass"], window)
        wall, cpu, printed = timed([sys.executable, "-m", "engram", "hook"], window, payload)
        walls.append(wall - bare[0])
        cpus.append(cpu - bare[1])
        injected += b"additionalContext" in printed
        if delivered:
            window.delivered()
        time.sleep(0.3)
    report(name, f"{spread(walls)}; CPU {statistics.median(cpus) * 1000:.0f} ms; {injected} of {RUNS} inject")


def output_of(size):
    result = {"stdout": LOG_LINE * (size // len(LOG_LINE))}
    return itertools.repeat({"tool_name": "Bash", "tool_input": {"command": "npm test"}, "tool_response": result})


def main(folder):
    if not (folder / "home").exists():
        large.grow(folder / "home", 1)
    unrelated = data_folder("unrelated-prompts.txt").read_text(encoding="utf-8").splitlines()
    questions = [question.text for question in sets.locomo()[1]][::20]
    with fresh_daemon("--body", "none", folder=folder) as daemon, tempfile.TemporaryDirectory() as scratch:
        wait_for_the_queue(daemon)
        daemon.search("loads the models")
        report("Memories", f"{sum(daemon.get('/api/status')['counts'].values()):,}")
        window = Window(Path(scratch), daemon.url, daemon.token)
        # An install is compiled once, and not at every start.
        window.environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/compiled"}
        window.prompt("This compiles the client")
        for name, prompts in (("unrelated", unrelated), ("about the past", questions)):
            measure(f"Prompt, {name}", window, "UserPromptSubmit", ({"prompt": prompt} for prompt in prompts))
        measure("Tool call with 1 KB of output", window, "PostToolUse", output_of(1000))
        measure("Tool call with 2 MB of output", window, "PostToolUse", output_of(2_000_000))
        measure("Reply", window, "Stop", itertools.repeat({"last_assistant_message": "The tests pass now. " * 50}))
        measure("Start", window, "SessionStart", itertools.repeat({"source": "startup"}))
        with socket.create_server(("127.0.0.1", 0)) as silent:
            window.environment["ENGRAM_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
            began = time.perf_counter()
            window.prompt("Is anybody there?")
            waited = time.perf_counter() - began
            report(
                "First prompt to a daemon that never answers", f"{waited:.2f} s, of which {hook.WAIT_SECONDS} waiting"
            )
            later = ({"prompt": prompt} for prompt in unrelated)
            measure("Later prompts", window, "UserPromptSubmit", later, delivered=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary).absolute())
