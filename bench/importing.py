"""The time and the client's memory for importing a large export, and a tenth of it; and how soon a bad zip is refused.

    python -m bench.importing [SOURCE...]

The exports are made up. Each goes into a fresh daemon that has no models, so indexing by meaning is not counted.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from PIL import Image

from bench.common import cpu_seconds, report
from tests.support.chat_exports import MAY_2024, claude_conversation, claude_message, gpt_conversation, gpt_message
from tests.support.daemon import Daemon
from tests.support.window import CLIENT

SIZES = (500, 5000)
MESSAGES, PROMPT_WORDS, REPLY_WORDS = 10, 30, 250
PICTURE_SIZE = (640, 480)
# Linux counts the parent's memory in a child's `ru_maxrss`, so the client reports its own peak as it ends.
REPORTING_PEAK = """
import atexit, runpy, sys
atexit.register(lambda: print(next(line for line in open("/proc/self/status") if "VmHWM" in line), file=sys.stderr))
runpy.run_module("engram", run_name="__main__")
"""


def dialogues(count):
    chance = random.Random(count)
    words = ["".join(chance.choices("etaoinshrdlucmfwypvbg", k=chance.randint(2, 9))) for _ in range(20_000)]
    for _ in range(count):
        yield [" ".join(chance.choices(words, k=REPLY_WORDS if turn % 2 else PROMPT_WORDS)) for turn in range(MESSAGES)]


def write_conversations(archive, conversations):
    with archive.open("conversations.json", "w") as file:
        for number, conversation in enumerate(conversations):
            file.write(f"{',' if number else '['}{json.dumps(conversation)}".encode())
        file.write(b"]")


def chatgpt(archive, count):
    def conversation(number, said):
        messages = (gpt_message(("user", "assistant")[turn % 2], text) for turn, text in enumerate(said))
        return gpt_conversation(f"c{number}", said[0][:40], *messages, at=MAY_2024 + 3600 * number)

    write_conversations(archive, (conversation(*one) for one in enumerate(dialogues(count))))


def claude_ai(archive, count):
    def conversation(number, said):
        messages = (
            claude_message(
                f"m{turn}", ("human", "assistant")[turn % 2], text, turn, content=[{"type": "text", "text": text}]
            )
            for turn, text in enumerate(said)
        )
        return claude_conversation(f"c{number}", said[0][:40], *messages)

    write_conversations(archive, (conversation(*one) for one in enumerate(dialogues(count))))


def takeout(archive, count):
    """Small pictures, each with a sidecar, all in one year's folder."""
    chance = random.Random(count)
    for number in range(count):
        name = f"Takeout/Google Photos/Photos from 2024/IMG_{number:04}.jpg"
        with archive.open(name, "w") as file:
            Image.frombytes("RGB", (20, 15), chance.randbytes(900)).resize(PICTURE_SIZE).save(file, "JPEG")
        sidecar = {
            "photoTakenTime": {"timestamp": str(int(MAY_2024) + 3600 * number)},
            "geoData": {"latitude": chance.uniform(44, 52), "longitude": chance.uniform(0, 15)},
        }
        archive.writestr(f"{name}.supplemental-metadata.json", json.dumps(sidecar))


def declare_a_huge_entry(archive):
    archive.writestr("conversations.json", "[]")
    archive.infolist()[0].file_size = 20 << 30


# Each writes an export of so many items into a zip.
SOURCES = {"chatgpt": chatgpt, "claude.ai": claude_ai, "takeout": takeout}
BAD_ZIPS = {
    "200,000 entries": lambda archive: [archive.writestr(f"{number}.md", "") for number in range(200_000)],
    "500 MB of zeros": lambda archive: archive.writestr("conversations.json", bytes(500 << 20)),
    "an entry that declares 20 GB": declare_a_huge_entry,
    "a path that climbs out": lambda archive: archive.writestr("../conversations.json", "[]"),
}


def run_import(path, folder, daemon=None):
    """Its result, its seconds and its peak megabytes."""
    laptop = {"HOME": str(folder), "ENGRAM_HOME": str(folder / "laptop"), "PYTHONPATH": str(Path(__file__).parents[1])}
    address = {"ENGRAM_URL": daemon.url, "ENGRAM_TOKEN": daemon.token} if daemon else {}
    began = time.monotonic()
    command = [*CLIENT[:2], "-c", REPORTING_PEAK, "import", "--json", path]
    done = subprocess.run(command, env=laptop | address, capture_output=True, text=True)
    return json.loads(done.stdout), time.monotonic() - began, int(done.stderr.split()[-2]) / 1000


def measure(name, count, folder):
    """Its seconds, and the CPU seconds of the client and the daemon together."""
    with zipfile.ZipFile(path := folder / "export.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        SOURCES[name](archive, count)
        unpacked = sum(member.file_size for member in archive.infolist()) / 1e6
    daemon = Daemon(folder / "home", folder / "no-models", "--body", "none", HF_ENDPOINT="http://127.0.0.1:9").start()
    try:
        before = cpu_seconds(daemon) + sum(os.times()[2:4])
        result, seconds, peak = run_import(path, folder, daemon)
        cpu = cpu_seconds(daemon) + sum(os.times()[2:4]) - before
        again, seconds_again, _ = run_import(path, folder, daemon)
    finally:
        daemon.stop()
    assert result["stored"] + result["files"] >= count, result
    assert not result["problems"] + result["unreadable"], result
    assert again["stored"] + again["files"] == 0, again
    report(
        f"{name}, {count:,} ({unpacked:.0f} MB, {result['stored'] + result['files']:,} records)",
        f"{seconds:.1f} s ({cpu:.1f} CPU s), client {peak:.0f} MB; again {seconds_again:.1f} s",
    )
    return seconds, cpu


def main():
    for name in sys.argv[1:] or SOURCES:
        times = []
        for count in SIZES:
            with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
                times.append(measure(name, count, Path(scratch)))
        seconds, cpu = (large / small for small, large in zip(*times, strict=True))
        report(f"{name}, ten times as many", f"{seconds:.1f} times as long ({cpu:.1f} times the CPU)")
    for name, write in () if sys.argv[1:] else BAD_ZIPS.items():
        with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
            with zipfile.ZipFile(path := Path(scratch, "bad.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                write(archive)
            result, seconds, peak = run_import(path, Path(scratch))
            report(f"Refusing a zip with {name}", f"{seconds:.2f} s, {peak:.0f} MB:{result['error'].partition(':')[2]}")


if __name__ == "__main__":
    main()
