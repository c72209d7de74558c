"""`engram doctor --benchmark`: how fast this machine does Engram's work, as a table that is safe to post."""

import os
import platform
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from itertools import pairwise
from pathlib import Path

import psutil

from body import machine
from engram import __version__
from memory.api import ModelDamaged, ModelUnavailable, Trial
from workers import speed

# Counted from the command's start, and the last trial may run a little over.
BUDGET_SECONDS = 110.0
# Work is repeated for about this long.
REPEAT_SECONDS, MAX_REPEATS = 1.5, 30
TEMPERATURE = Path("/sys/class/thermal/thermal_zone0/temp")
COLUMNS = (("Work", 32), ("First time", 10), ("Each time", 9), ("Reference", 9), ("Ratio", 5))


@dataclass(frozen=True)
class Result:
    """`first_seconds` includes loading the model. Either both times are given, or why they are `missing`."""

    work: str
    reference_seconds: float
    first_seconds: float | None = None
    each_seconds: float | None = None
    missing: str | None = None


def describe_machine() -> dict[str, str]:
    """Only what all machines of a kind share: no name, address, path or serial number."""
    model = re.search(r"(?m)^(?:Model|model name)\s*: (.+)", machine.read_text(machine.CPU_INFO))
    board = machine.read_text(machine.BOARD_MODEL) or (model[1] if model else "unknown")
    system = platform.system()
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    libraries = f"onnxruntime {metadata.version('onnxruntime')}, SQLite {sqlite3.sqlite_version}"
    load = f"load average {psutil.getloadavg()[0]:.1f}"
    heat = machine.read_text(TEMPERATURE)
    system += f" {platform.machine()}, Python {platform.python_version()}"
    return {
        "Machine": f"{board}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.1f} GB",
        "Software": f"Engram {__version__}, {system}, {libraries}",
        "Before": load + (f", {int(heat) / 1000:.0f} °C" if heat.isdecimal() else ""),
    }


def measure(trials: Iterable[Trial], seconds: float, now: Callable[[], float] = time.monotonic) -> Iterator[Result]:
    """Leaves out each trial that would not end within `seconds`, going by the pace of the last one."""
    until, pace = now() + seconds, speed.slowness(1.0)
    yield Result("Plain code (zlib)", speed.ROUND_SECONDS, None, pace * speed.ROUND_SECONDS)
    for trial in trials:
        expected, began = trial.first_seconds + trial.each_seconds, now()
        if began + expected * pace > until:
            yield Result(trial.title, trial.each_seconds, missing="no time; add --deep")
            continue
        try:
            times = _time(trial, now)
        except (ModelUnavailable, ImportError, OSError, sqlite3.Error) as error:
            # The text of another error may hold a path.
            is_own = isinstance(error, ModelUnavailable) and not isinstance(error, ModelDamaged)
            yield Result(
                trial.title, trial.each_seconds, missing=str(error) if is_own else f"failed: {type(error).__name__}"
            )
            continue
        result = Result(trial.title, trial.each_seconds, times[0], statistics.median(times[1:]))
        if trial.is_computing:
            pace = (times[0] + times[1]) / expected
        yield result


def heading(described: dict[str, str]) -> str:
    rule = ["-" * width for _, width in COLUMNS]
    facts = [f"- {name}: {text}" for name, text in described.items()]
    return "\n".join([*facts, "", _line([title for title, _ in COLUMNS]), _line(rule)])


def row(result: Result) -> str:
    reference = _duration(result.reference_seconds)
    if result.each_seconds is None:
        return _line([result.work, "", "", reference, str(result.missing)])
    ratio = f"{result.each_seconds / result.reference_seconds:.1f}"
    return _line([result.work, _duration(result.first_seconds), _duration(result.each_seconds), reference, ratio])


def _time(trial: Trial, now: Callable[[], float]) -> list[float]:
    """The first time, with loading, and then at least one more."""
    marks = [now()]
    work = trial.load()
    while len(marks) < 3 or (marks[-1] - marks[1] < REPEAT_SECONDS and len(marks) < MAX_REPEATS):
        work()
        marks.append(now())
    return [end - start for start, end in pairwise(marks)]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"


def _line(cells: list[str]) -> str:
    """Markdown, which an issue shows as a table."""
    (first, width), *rest = zip(cells, (width for _, width in COLUMNS), strict=True)
    return f"| {' | '.join([first.ljust(width), *(cell.rjust(width) for cell, width in rest)])} |"
