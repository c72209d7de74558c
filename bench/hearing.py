"""How well and how soon it hears.

    python -m bench.hearing words [--show]    word errors, silence and noise, and the cost of the short window
    python -m bench.hearing wake [--show]     the wake word
    python -m bench.hearing delay [FOLDER]    from the end of speech to the answer, and the memory of all processes

`words` and `wake` post each recording to a simulated body in this process. `--show` prints the transcripts.
`delay` plays speech in real time into a daemon's real `arecord`, and notes when its `aplay` starts. With FOLDER, which
keeps a year's memory as for `bench.soak`, the daemon has a copy of that memory.
"""

import re
import shutil
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from bench.common import cpu_seconds, data_folder, fresh_daemon, json_lines, pss_megabytes, report, spread
from bench.reflex import keep_importing
from body import Body, BodySettings
from creature import Creature
from creature.settings import CreatureSettings
from memory import Memory, MemorySettings
from memory.api import SpeechFinder
from tests.support.models import MODELS_FOLDER
from tests.support.sound import RATE, Room, decoded, spoken, wav
from tests.support.waiting import until

ONES = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SAME_WORDS = {"oz": "ounce", "ounces": "ounce", "nevermind": "never mind"}
SENTENCES = (
    "What time is it?",
    "Remember that the passport is with the neighbours.",
    "Where is the passport?",
    "Remind me to call my sister in twenty minutes.",
    "What is the temperature?",
)
ROUNDS = 2


def words(text):
    def spelled(word):
        if not word.isdecimal() or (number := int(word)) >= 100:
            return SAME_WORDS.get(word, word)
        return ONES[number] if number < 20 else f"{TENS[number // 10]} {ONES[number % 10] if number % 10 else ''}"

    plain = (text or "").lower().replace("%", " percent").replace("'", "")
    return " ".join(map(spelled, re.findall(r"[a-z]+|\d+", plain))).split()


def edits(said, heard):
    row = list(range(len(heard) + 1))
    for number, word in enumerate(said, 1):
        above, row = row, [number]
        for place, other in enumerate(heard):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[place] + 1))
    return row[-1]


def with_noise(sound, kitchen, number):
    noise = np.resize(np.roll(kitchen, -number * RATE), len(sound))
    return sound + noise * np.sqrt(np.mean(sound**2) / np.mean(noise**2) / 10)


@contextmanager
def simulated_creature(**hearing):
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as home, ExitStack() as stack:
        memory = stack.enter_context(closing(Memory(MemorySettings(home=Path(home), models_folder=MODELS_FOLDER))))
        body = stack.enter_context(closing(Body(BodySettings(mode="sim", voice={"enabled": False}))))
        creature = stack.enter_context(closing(Creature(body, memory, CreatureSettings(hearing=hearing))))
        body.start()
        yield creature


def measure_words(show=None):
    folder = data_folder("speech")
    kitchen = decoded(folder / "noise/kitchen.flac")
    commands, orders = (json_lines(folder / f"{name}.jsonl") for name in ("commands", "orders"))
    with simulated_creature() as creature:

        def hear(sound, label):
            creature.body.sim.play(wav(sound))
            text = creature.listener.listen()["text"]
            if show:
                print(f"    {label} -> {text}", flush=True)
            return text

        def heard(rows, noisy):
            for number, row in enumerate(rows):
                sound = decoded(folder / row["file"])
                yield (
                    row,
                    words(
                        hear(with_noise(sound, kitchen, number) if noisy else sound, row.get("text") or row["phrases"])
                    ),
                )

        for noisy, suffix in ((False, ""), (True, ", with noise")):
            errors = sum(edits(words(row["text"]), text) for row, text in heard(commands, noisy))
            report(f"word errors{suffix}", f"{errors / sum(len(words(row['text'])) for row in commands):.1%}")
            found = [
                f" {' '.join(words(phrase))} " in f" {' '.join(text)} "
                for row, text in heard(orders, noisy)
                for phrase in row["phrases"]
            ]
            report(f"order phrases{suffix}", f"{np.mean(found):.1%}")

        hiss = np.random.default_rng(0).normal(0, 1, 3 * RATE)
        wordless = [hiss * level for level in (0, 0.0003, 0.003, 0.03)] + np.split(kitchen[: 60 * RATE], 20)
        texts = [hear(sound, "no speech") for sound in wordless]
        report(f"of {len(texts)} clips without speech, reach Whisper", sum(bool(speech_in(one)) for one in wordless))
        report("  give words", sum(map(bool, texts)))
        for text in filter(None, texts):
            creature.commands.answer(text, heard=True)
        stored = sum(creature.memory.status()["counts"].values()) + len(creature.memory.reminders.standing("at"))
        report("  store anything", stored)

        worker, costs = creature.memory.transcriber.worker, {}
        worker.call("load", deadline=60)
        for window in (10, 30):
            before = sum(psutil.Process(worker.pid).cpu_times()[:2])
            for row in commands[::3]:
                worker.call("transcribe", speech_in(decoded(folder / row["file"])), window, deadline=60)
            costs[window] = (sum(psutil.Process(worker.pid).cpu_times()[:2]) - before) / len(commands[::3])
        report("CPU for a command", f"{costs[10]:.2f} s, {costs[10] / costs[30]:.2f} of the 30 s window's")


def speech_in(sound):
    finder = SpeechFinder()
    finder.add((np.pad(sound, (0, RATE - (len(sound) + RATE) % 512)).clip(-1, 1) * 32767).astype("<i2").tobytes())
    return finder.speech()


def measure_wake_word(show=None):
    """Each recording is followed by a synthesised command."""
    folder = data_folder("speech")
    kitchen, command = decoded(folder / "noise/kitchen.flac"), "What time is it?"
    with simulated_creature(wake_word="alexa") as creature:
        wake_word, heard, chunks = creature.listener._wake_word, [], []

        def watched(chunk, hears=wake_word.hears):
            chunks.append("w" if (woke := hears(chunk)) else "s" if any(chunk) else ".")
            return woke

        def hear(sound):
            """Whether it woke, and the words. It is over once silence reaches the wake word's model again."""
            heard.clear()
            chunks.clear()
            creature.body.sim.play(wav(sound))
            until(lambda: re.search(r"w\.|s\.{30,}$", "".join(chunks)))
            if show:
                print(f"    {'w' in chunks} -> {heard}", flush=True)
            return "w" in chunks, words(" ".join(heard))

        wake_word.hears = watched
        creature.commands.answer = lambda text, **_: heard.append(text) or {"reply": "", "sources": []}
        creature.start()
        sounds = [np.concatenate([decoded(path), spoken(command)]) for path in sorted((folder / "wake").iterdir())]
        for noisy, suffix in ((False, ""), (True, ", with noise")):
            results = [hear(with_noise(one, kitchen, number) if noisy else one) for number, one in enumerate(sounds)]
            report(f"wake word caught{suffix}", f"{sum(woke for woke, _ in results)} of {len(results)}")
            report("  and the command heard word for word", sum(text == words(command) for _, text in results))
        others = np.concatenate([kitchen, *(decoded(path) for path in sorted(folder.glob("[co]*/*.flac")))])
        minutes = np.split(others, range(60 * RATE, len(others), 60 * RATE))
        report(f"of {len(minutes)} minutes of other sound, woke it", sum(hear(minute)[0] for minute in minutes))


def time_turns(daemon, room, sentences):
    waits, costs, peak = [], [], 0
    for sentence in sentences:
        until(lambda: not daemon.get("/api/body")["speaking"])
        room.tap_twice(daemon)
        ended = room.say(np.trim_zeros(spoken(sentence), "b"), in_real_time=True)
        before = cpu_seconds(daemon)
        waits.append(room.wait_for_answer() - ended)
        costs.append(cpu_seconds(daemon) - before)
        with suppress(psutil.Error):
            peak = max(peak, pss_megabytes(daemon))
    return f"{spread(waits)}; CPU of all processes meanwhile: {spread(costs)}", peak


def measure_delay(kept=None):
    pictures = sorted((data_folder("photos") / "images").iterdir())
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch, closing(Room(Path(scratch))) as room:
        if kept:
            shutil.copytree(Path(kept) / "home", Path(scratch) / "home")
        options = {"folder": scratch, "command": room.command, "detectors": True, **room.environment}
        with fresh_daemon("--body", "sim", **options) as daemon:
            daemon.post("/api/look")
            daemon.search("a mug")
            time.sleep(10)
            report("background jobs waiting", daemon.get("/api/status")["pending"])
            report("load average", f"{psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores")
            report("end of speech to answer, nothing loaded", time_turns(daemon, room, SENTENCES[:1])[0])
            report("end of speech to answer, no import", time_turns(daemon, room, SENTENCES)[0])
            done = threading.Event()
            importer = threading.Thread(target=keep_importing, args=(daemon, pictures, done))
            importer.start()
            try:
                time.sleep(10)
                waits, peak = time_turns(daemon, room, SENTENCES * ROUNDS)
            finally:
                done.set()
                importer.join()
            report("end of speech to answer, during an import", waits)
            report("all processes at most, during the import (PSS)", f"{peak:.0f} MB")
            for name in ("speech", "heavy"):
                chosen = [child for child in daemon.children() if child.cmdline()[-1:] == [name]]
                report(
                    f"  the {name} worker at the end", f"{pss_megabytes(daemon, chosen):.0f} MB" if chosen else "none"
                )


if __name__ == "__main__":
    {"words": measure_words, "wake": measure_wake_word, "delay": measure_delay}[sys.argv[1]](*sys.argv[2:])
