"""`engram doctor`, which says what is wrong, and `engram reindex`, which rebuilds the indexes."""

import math
import os
import shutil
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from typing import Any

import click

from engram.cli.command import Output, command, wants_json
from engram.client import locate, service
from engram.client.errors import Failure
from engram.client.output import printable

REINDEX_SECONDS = 24 * 3600
REPAIRS = {
    "indexes": "Indexes of tables that were missing",
    "memories": "Memories whose passages were missing or wrong",
    "keywords": "Passages whose keywords were missing or wrong",
    "vectors": "Memories that lacked a vector, and are queued for one",
}


class PartName(click.Choice[str]):
    """Reads the body's table only when needed, because importing the body would slow every command."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from body.parts import PARTS

        return tuple(PARTS)


@command()
@click.option("--guided", is_flag=True, help="Also try each part, ask what you saw, and calibrate the tail.")
@click.option("--part", "parts", type=PartName(), multiple=True, help="As --guided, for this part alone.")
@click.option("--deep", is_flag=True, help="Also read every stored file and compare it with its hash.")
@click.option("--benchmark", is_flag=True, help="Only measure this machine's speed: in two minutes, or --deep in full.")
def doctor(guided: bool, parts: tuple[str, ...], deep: bool, benchmark: bool) -> Output:
    """Check the parts, the machine, the memory and the connection, and say what to do about each fault."""
    if benchmark and (guided or parts):
        raise click.UsageError("--benchmark tries no part; run it without --guided and --part.")
    if benchmark:
        return _benchmark(in_full=deep)
    from engram.doctor.findings import Finding, as_report, as_text, count, failure
    from engram.doctor.guided import guide
    from engram.doctor.run import DoctorRun

    found: list[Finding] = []

    def show(findings: Iterable[Finding]) -> None:
        """Prints each finding as it comes, since some checks take a while on a Pi."""
        for finding in findings:
            found.append(finding)
            if not wants_json() or guided or parts:
                click.echo(printable(as_text(finding, shutil.get_terminal_size().columns)), err=wants_json())

    with ExitStack() as held:
        run = DoctorRun(held, deep=deep)
        show(run.run())
        try:
            if guided or parts:
                show(guide(run.access, parts, run.home))
        except Failure as error:
            show([failure("daemon", error)])
    faults, warnings = count(found, "fault"), count(found, "warning")
    report = as_report(found, [*run.tokens, os.environ.get("ENGRAM_TOKEN", "").strip()])
    if faults:
        return Output(report, "", f"{faults} {'fault' if faults == 1 else 'faults'} found; each comes with its remedy.")
    return Output(report, "\nNo faults" + (", but see the warnings." if warnings else "."))


def _benchmark(*, in_full: bool) -> Output:
    began = time.monotonic()  # The imports alone take a slow machine a while.
    from engram.doctor import benchmark
    from engram.settings import Settings
    from memory.api import speed_trials

    settings, described, results = Settings(service.machine_home()), benchmark.describe_machine(), []
    seconds = math.inf if in_full else benchmark.BUDGET_SECONDS - (time.monotonic() - began)
    click.echo(benchmark.heading(described), err=wants_json())
    with ExitStack() as held:
        for result in benchmark.measure(speed_trials(settings.memory, held), seconds):
            click.echo(benchmark.row(result), err=wants_json())
            results.append(asdict(result))
    return Output({name.lower(): text for name, text in described.items()} | {"results": results}, "")


@command()
@click.option("--embed", is_flag=True, help="Also make every vector again, in the background. This can take hours.")
def reindex(embed: bool) -> Output:
    """Rebuild every index from the database, and retry failed work. Storing and search go on meanwhile."""
    daemon = locate.find()
    if sys.stderr.isatty():
        click.echo("Rebuilding the indexes. With a large memory this takes minutes.", err=True)
    done = daemon.post("/api/reindex", {"embed": embed}, seconds=REINDEX_SECONDS)
    return Output(done, "\n".join(_reindex_lines(done)))


def _reindex_lines(done: dict[str, Any]) -> list[str]:
    repairs = [f"{label}: {count:,}." for key, label in REPAIRS.items() if (count := done["repaired"][key])]
    counts = {
        "Failed jobs that are tried again": done["retried"],
        "Vectors that are made again": done["embedding_again"],
        "Jobs pending, which `engram status` counts down": done["pending"],
    }
    return [
        f"Rebuilt the indexes. Memories: {done['memories']:,}. Passages: {done['passages']:,}. "
        f"Vectors in Chroma: {done['vectors']:,}.",
        *(repairs or ["Nothing was missing."]),
        *(f"{label}: {count:,}." for label, count in counts.items() if count),
        *done["problems"],
    ]
