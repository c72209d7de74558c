"""`engram connect`: check a daemon, save its address and token, and set up Claude Code and Claude Desktop."""

import argparse
import getpass
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from engram import __version__
from engram.client import local, locate, output, paths, service
from engram.client.capture import spool_sender, state
from engram.client.errors import Failure, Refused
from engram.client.http import DaemonClient
from engram.client.importing import suggestions
from engram.client.output import Report
from engram.client.pinning import WrongCertificate
from engram.client.setup import claude_code, claude_desktop, cleanup, plugin, trial
from engram.client.setup.install_record import InstallRecord

DEFAULT_PORT = 37780
CHECK_SECONDS = 20.0
DESCRIPTION = "Connect Claude Code and Claude Desktop to a daemon. Safe to run again."
WRITER_MODEL = "haiku"
WRITER_COST = (
    "this machine's Claude Code makes one call for each finished conversation, of about 10,000 tokens at most. It uses "
    "your Claude plan or key, up to distil.daily_calls times a day (20 unless changed)."
)
CONNECT_HINT = "`engram token --connect` on the daemon's machine shows the whole line to run."


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    report = Report({"url": None, "claude_code": False, "claude_desktop": False, "allowed": [], "writer": None})
    report.facts |= {"hook_works": None, "mcp_works": None}
    try:
        with report.step():
            _connect(options, report)
    except (KeyboardInterrupt, EOFError):
        report.failures.append("Interrupted. Run it again to finish.")
    if options.print and not options.json:
        # Standard output holds the entry alone, so that it can go into a file.
        with redirect_stdout(sys.stderr):
            status = report.show(as_json=False)
        if "mcpServers" in report.facts:
            print(json.dumps({"mcpServers": report.facts["mcpServers"]}, indent=2))
        return status
    return report.show(as_json=options.json)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = output.parser("connect", DESCRIPTION, "print JSON, and ask nothing")
    parser.add_argument("url", nargs="?", metavar="URL", help="by default, the daemon that any command would use")
    parser.add_argument("--token", help="what `engram token` shows on the daemon's machine; asked for if left out")
    parser.add_argument("--fingerprint", help="of the daemon's certificate, if it uses TLS")
    allow_help = "let Claude use the harmless tools without asking; asked if left out"
    parser.add_argument("--allow", action=argparse.BooleanOptionalAction, help=allow_help)
    parser.add_argument(
        "--writer", action=argparse.BooleanOptionalAction, help=f"have a model write summaries: {WRITER_COST}"
    )
    parser.add_argument("--writer-model", metavar="NAME", help=f"the model for that; by default {WRITER_MODEL}")
    parser.add_argument("--claude", metavar="PATH", help="Claude Code's program, if it is not on the PATH")
    print_help = "print the entry for another MCP client, such as Codex or Cursor, and leave Claude's settings alone"
    parser.add_argument("--print", action="store_true", help=print_help)
    words = list(arguments)
    if "--token" in words[:-1]:  # A token may begin with a hyphen.
        at = words.index("--token")
        words[at : at + 2] = [f"--token={words[at + 1]}"]
    options = parser.parse_args(words)
    if options.print and {options.allow, options.writer, options.writer_model, options.claude} != {None}:
        parser.error("--print sets up no Claude Code, so it takes none of --allow, --writer and --claude")
    options.may_ask = not options.json and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    return options


def _connect(options: argparse.Namespace, report: Report) -> None:
    record = InstallRecord.load()
    program = claude_code.find_program(options.claude, record)
    _reach_daemon(options, report)
    cleanup.resume()
    plugin.write()
    if options.print:
        _show_entry(report)
        _try_server(report)
        return
    report.facts["plugin"] = str(plugin.folder() / "plugin")
    with report.step():
        _set_up_code(program, options, record, report)
    with report.step():
        _set_up_writer(program, options, report)
    for file in claude_desktop.settings_files():
        with report.step():
            if claude_desktop.add(file, record):
                report.facts["claude_desktop"] = True
                report.done.append("Claude Desktop has the tools from its next start.")
            else:
                report.notes.append(
                    f"Claude Desktop already has a server named {plugin.NAME}, which was left as it is. To replace "
                    f"it, remove it from {file.path} and run this again."
                )
    _try_hook(report)
    _try_server(report)
    report.facts["importable"] = found = suggestions.found()
    report.done += [f"Found {one['what']} on this machine. To bring that in: {one['command']}" for one in found]


def _show_entry(report: Report) -> None:
    server = plugin.server()
    report.facts["mcpServers"] = {plugin.NAME: server}
    # A JSON string or list of strings is also TOML.
    toml = "".join(f"\n{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in server.items())
    report.notes += [
        f"\nFor Codex, add this to ~/.codex/config.toml:\n\n[mcp_servers.{plugin.NAME}]{toml}",
        "\nFor Cursor (~/.cursor/mcp.json), Gemini CLI (~/.gemini/settings.json) and most others, add this JSON:\n",
    ]


def _try_hook(report: Report) -> None:
    report.facts["hook_works"] = False
    with report.step():
        in_time = trial.run_hook()
        report.facts["hook_works"] = True
        report.done.append("A hook was run, and reached the daemon.")
        if not in_time:
            report.notes.append(
                "The daemon took longer to answer than a hook waits. While that lasts, conversations are kept but "
                "begin without their history. If the name is slow to look up, connect by the daemon's IP address."
            )


def _try_server(report: Report) -> None:
    report.facts["mcp_works"] = False
    with report.step():
        report.done.append(f"The MCP command was run, and has {trial.run_server()} tools.")
        report.facts["mcp_works"] = True


def _reach_daemon(options: argparse.Namespace, report: Report) -> None:
    named = _named(options)
    daemon = named or _on_this_machine()
    version = _check(daemon, options)
    # This machine's own daemon is found afresh each time, since its port and its token may change.
    if named:
        saved = {"url": daemon.url, "token": daemon.token, "fingerprint": daemon.fingerprint or None}
        paths.write_private(paths.data_home() / paths.CONNECTION, json.dumps(saved, indent=2) + "\n")
    report.facts |= {"url": daemon.url, "version": __version__, "daemon_version": version}
    report.done.append(f"Connected to Engram {version} at {daemon.url}.")
    if version != __version__:
        report.notes.append(
            f"This client is version {__version__} and the daemon is {version}, so some things may not work. "
            "Upgrade the older one, and run this again."
        )
    if (in_force := locate.named()) and (in_force.url, in_force.token) != (daemon.url, daemon.token):
        report.notes.append("ENGRAM_URL or ENGRAM_TOKEN is set to something else, and wins until you unset it.")


def _named(options: argparse.Namespace) -> DaemonClient | None:
    known = None if options.url and options.token else locate.named()
    if not (url := options.url or (known and known.url)):
        if options.token or options.fingerprint:
            raise Failure(f"Give the daemon's address as well. {CONNECT_HINT}")
        return None
    if re.fullmatch(r"[\w.-]+|\[[\w:]+\]", url):
        url = f"{url}:{DEFAULT_PORT}"
    token, fingerprint = (options.token or "").strip(), options.fingerprint or ""
    address = DaemonClient(url, token, fingerprint=fingerprint).url
    if "@" in address or "?" in address:
        raise Failure("The address must hold no login and no query. Give the token with --token.")
    # What is saved is used only for the daemon that it belongs to.
    if known and known.url == address:
        return DaemonClient(address, token or known.token, fingerprint=fingerprint or known.fingerprint)
    if not token and not os.environ.get("ENGRAM_URL"):
        token = os.environ.get("ENGRAM_TOKEN", "").strip()
    return DaemonClient(address, token, fingerprint=fingerprint)


def _on_this_machine() -> DaemonClient:
    try:
        return locate.find()
    except Failure as error:
        if "cannot run one" not in str(error):
            raise
        raise Failure(f"Give the daemon's address, since this install cannot run one. {CONNECT_HINT}") from None


def _check(daemon: DaemonClient, options: argparse.Namespace) -> str:
    """Returns the daemon's version. The token is shown only to something that answers as Engram does."""
    try:
        health = DaemonClient(daemon.url, "", fingerprint=daemon.fingerprint).get("/health", seconds=CHECK_SECONDS)
    except WrongCertificate:
        if daemon.fingerprint:
            raise
        raise Failure(f"The certificate of {daemon.url} is not trusted without --fingerprint. {CONNECT_HINT}") from None
    if not isinstance(health, dict) or not {"version", "instance"} <= health.keys():
        raise Failure(f"What answers at {daemon.url} is not Engram. Check the address and the port.")
    if not options.token and (own := local.running(_machine_home())) and own.url == daemon.url:
        daemon.token = own.token
    if not daemon.token and options.may_ask:
        typed = getpass.getpass("Token (`engram token` shows it there): ").strip()
        daemon.token = DaemonClient(daemon.url, typed).token  # The constructor checks its characters.
    try:
        daemon.get("/api/status", seconds=CHECK_SECONDS)
    except Refused as error:
        if error.status != 401:
            raise
        problem = "refuses that token" if daemon.token else "needs --token"
        raise Failure(f"The daemon at {daemon.url} {problem}. {CONNECT_HINT}") from None
    return str(health["version"])


def _machine_home() -> Path:
    try:
        return service.machine_home()
    except Failure:  # A login outside the service's group may still connect to another machine.
        return paths.data_home()


def _set_up_code(program: str | None, options: argparse.Namespace, record: InstallRecord, report: Report) -> None:
    record.before_changing(claude_code.settings_file())
    if program:
        record.program = program
        record.save()
        claude_code.install(program)
        report.facts["claude_code"] = True
        report.done.append("Claude Code has the plugin from its next start. Conversations are then remembered.")
    else:
        report.notes.append(
            "Claude Code is not set up, because `claude` is not on the PATH. Install it and run this again, or add "
            "--claude PATH. Or type these in a Claude Code window:\n"
            f"  /plugin marketplace add {plugin.folder()}\n"
            f"  /plugin install {plugin.ID}"
        )
    if options.allow is False:
        claude_code.disallow(record)
        record.save()
    elif options.allow or (program and options.may_ask and claude_code.missing_rules() and _agrees()):
        claude_code.allow(record)
    if not claude_code.missing_rules():
        report.facts["allowed"] = list(claude_code.HARMLESS_TOOLS)
        report.done.append("Claude may use the harmless tools without asking.")
    elif program and options.allow is None:
        report.notes.append("Claude asks before it uses a tool. `engram connect --allow` spares the harmless ones.")
    if claude_code.settings_file().read().get("disableAllHooks"):
        report.notes.append(f"disableAllHooks is set in {claude_code.settings_file().path}, so nothing is captured.")
    if claude_code.has_separate_server():
        report.notes.append(
            f"Claude Code also has an MCP server named {plugin.NAME}. If that is this one, each tool is listed twice: "
            f"`claude mcp remove --scope user {plugin.NAME}`."
        )


def _set_up_writer(program: str | None, options: argparse.Namespace, report: Report) -> None:
    """An earlier choice stands unless an option changes it."""
    earlier = state.read(spool_sender.WRITER)
    if options.writer is False:
        state.remove(spool_sender.WRITER)
    elif options.writer or options.writer_model or earlier:
        if not program:
            raise Failure("The writer needs Claude Code. Add --claude PATH, or --no-writer.")
        model = options.writer_model or earlier.get("model") or WRITER_MODEL
        state.write({"program": program, "model": model}, spool_sender.WRITER)
        report.facts["writer"] = model
        report.done.append(f"The model {model} writes summaries: {WRITER_COST} `engram connect --no-writer` ends that.")
    elif program:
        report.done.append("Summaries are made by rules. `engram connect --writer` lets a small model add to them.")


def _agrees() -> bool:
    print(f"These tools are harmless: {', '.join(claude_code.HARMLESS_TOOLS)}.")
    return input("Let Claude use them without asking each time? [Y/n] ").strip().lower() in ("", "y", "yes")
