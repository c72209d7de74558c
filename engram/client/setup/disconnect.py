"""`engram disconnect`: undo `engram connect`. It needs no daemon, and erases no memory."""

import shutil
from collections.abc import Sequence

from engram.client import output, paths
from engram.client.output import Report
from engram.client.setup import claude_code, claude_desktop, cleanup, plugin
from engram.client.setup.install_record import InstallRecord


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("disconnect", "Undo `engram connect`. Memories stay.")
    parser.add_argument("--claude", metavar="PATH", help="Claude Code's program, if it is not on the PATH")
    options = parser.parse_args(arguments)
    report = Report({"claude_code": False, "claude_desktop": False, "connection": False, "undelivered": 0})
    with report.step():
        _disconnect(options.claude, report)
    return report.show(as_json=options.json)


def _disconnect(named_program: str | None, report: Report) -> None:
    record = InstallRecord.load()
    program = claude_code.find_program(named_program, record)
    with report.step():
        if claude_code.is_installed():
            claude_code.uninstall(program)
            report.facts["claude_code"] = True
            report.done.append("The plugin is removed from Claude Code. Restart the windows that are open.")
        claude_code.disallow(record)
        record.tidy(claude_code.settings_file())
    for file in claude_desktop.settings_files():
        with report.step():
            if claude_desktop.remove(file, record):
                report.facts["claude_desktop"] = True
                report.done.append("Engram is removed from Claude Desktop, from its next start.")
    # Keep the saved connection: without it, a plugin that is still installed would start a second memory here.
    if report.failures:
        return
    if plugin.folder().exists():
        shutil.rmtree(plugin.folder())
    if undelivered := cleanup.flush_and_clear():
        report.facts["undelivered"] = undelivered
        report.notes.append(
            f"The daemon did not take the last {undelivered} captured event(s). The next `engram connect` sends them."
        )
    connection = paths.data_home() / paths.CONNECTION
    if connection.exists():
        connection.unlink()
        report.facts["connection"] = True
        report.done.append("The daemon's address and token are forgotten. The memories stay where they are.")
    if not report.done:
        report.done.append("Nothing was connected.")
