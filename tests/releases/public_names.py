"""Prints, as JSON, the public names of whichever Engram is first on the path: `python public_names.py HOME`.

It runs against the released code as well as the present code, so it may import only what both have.
"""

import argparse
import importlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock

import anyio
from mcp import Client

import engram
from body import Body
from creature import Creature
from engram.__main__ import CLIENT_COMMANDS
from engram.cli import engram as command_line
from engram.settings import Settings, every_key
from mcp_server.app import create_app
from mcp_server.tools.server import create_server
from memory import Memory

ROOT = Path(engram.__file__).parents[1]


class ParserBuilt(BaseException):
    pass


def exports():
    for package in ("body", "creature", "engram", "mcp_server", "memory", "workers"):
        for path in (ROOT / package).rglob("__init__.py"):
            if "__all__" in path.read_text():
                module = importlib.import_module(".".join(path.parent.relative_to(ROOT).parts))
                yield from (f"{module.__name__}.{name}" for name in module.__all__ if hasattr(module, name))


def attributes(*instances):
    for instance in instances:
        yield from (f"{type(instance).__name__}.{name}" for name in dir(instance) if not name.startswith("_"))


def click_commands(command, name):
    yield name
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"{name} {flag}" for flag in parameter.opts + parameter.secondary_opts)
        yield from (f"{name} {choice}" for choice in getattr(parameter.type, "choices", ()))
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from click_commands(subcommand, f"{name} {word}")


def client_flags():
    """These commands build their parser inside `main`, which is stopped as it begins to parse."""
    for name in CLIENT_COMMANDS.keys() - {"hook"}:  # The hook has no parser.
        stop = mock.create_autospec(argparse.ArgumentParser.parse_args, side_effect=ParserBuilt)
        patched = mock.patch.multiple(argparse.ArgumentParser, parse_args=stop, parse_intermixed_args=stop)
        with patched, suppress(ParserBuilt):
            importlib.import_module(CLIENT_COMMANDS[name]).main(["--help"])
        for action in stop.call_args.args[0]._actions:
            yield from (f"engram {name} {word}" for word in [*action.option_strings, *(action.choices or ())])


async def tools(creature):
    async with Client(create_server(creature, "0")) as client:
        listed = (await client.list_tools()).tools
    arguments = [f"{tool.name}({argument})" for tool in listed for argument in tool.input_schema["properties"]]
    return [*(f"{tool.name}: {tool.title}" for tool in listed), *arguments]


def main():
    settings = Settings(Path(sys.argv[1]), body={"mode": "sim"})
    memory, body = Memory(settings.memory), Body(settings.body)
    creature = Creature(body, memory, settings.creature)
    app = create_app(creature, settings.server, token=str, version="0", instance="")
    names = {
        "exports": [*exports()],
        "attributes": [*attributes(memory, body, creature)],
        "commands": [*click_commands(command_line, "engram"), *client_flags()],
        "tools": anyio.run(tools, creature),
        "routes": [f"{method} {route.path}" for route in app.routes for method in route.methods],
        "settings": every_key(),
    }
    for opened in (creature, body, memory):
        opened.close()
    print(json.dumps({"root": str(ROOT), **names}))


if __name__ == "__main__":
    main()
