"""Commands that run without click, from `engram.__main__`. They stand here so that `--help` lists them."""

import importlib

import click

from engram.__main__ import CLIENT_COMMANDS


def _stub(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary, context_settings={"ignore_unknown_options": True, "help_option_names": []})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def run(arguments: tuple[str, ...]) -> None:
        raise SystemExit(importlib.import_module(CLIENT_COMMANDS[name]).main(arguments))

    return run


backup = _stub("backup", "Save the whole memory as one verified archive.")
capture = _stub("capture", "Pause or resume the capture of Claude Code, or exclude a project.")
hook = _stub("hook", "Take one Claude Code hook payload on standard input.")
import_transcripts = _stub("import", "Read Claude Code's transcripts, or what another program kept or exported.")
mcp = _stub("mcp", "Speak MCP on standard input and output, bridged to the daemon.")
restore = _stub("restore", "Bring back a backup, or merge it into the memory.")
connect = _stub("connect", "Connect Claude Code and Claude Desktop to a daemon.")
disconnect = _stub("disconnect", "Undo `engram connect`. Memories stay.")
