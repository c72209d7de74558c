"""The command that says what is wrong."""

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property

import click

from engram.cli.command import Output, command, wants_json
from engram.client.errors import Failure
from engram.client.output import printable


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
def doctor(guided: bool, parts: tuple[str, ...], deep: bool) -> Output:
    """Check the parts, the machine, the memory and the connection, and say what to do about each fault."""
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
