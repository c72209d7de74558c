"""`engram config`: the settings of this machine's daemon, which is the service if one is installed."""

import json
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import local, paths, service
from engram.client.errors import Failure

USAGE = {"show": "", "get": "KEY", "set": "KEY VALUE...", "unset": "KEY...", "edit": "", "check": "", "path": ""}
PATH_KEYS = (
    *("server.certificate", "server.private_key", "body.camera_source"),
    *("backup.folder", "backup.key_file", "home_assistant.ca_file"),
)


@command()
@click.argument("action", type=click.Choice(list(USAGE)), default="show")
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]]...")
def config(action: str, words: tuple[str, ...]) -> Output:
    """Show, change or check the settings.

    \b
    engram config                       every setting, with its value
    engram config get ring.pixels
    engram config set ring.pixels 24    more keys and values may follow
    engram config unset ring.pixels     back to the default
    engram config edit                  in $EDITOR; saved only if it is valid
    engram config check | path
    """
    from engram import config_file
    from engram.settings import CONFIG

    fits = {"get": len(words) == 1, "set": words and len(words) % 2 == 0, "unset": words}
    if not fits.get(action, not words):
        raise click.UsageError(f"Use `engram config {f'{action} {USAGE[action]}'.strip()}`.")
    home = service.machine_home()
    path = home / CONFIG
    match action:
        case "path":
            return Output({"path": str(path)}, str(path))
        case "check":
            config_file.check(home)
            return Output({"path": str(path), "valid": True}, f"{path} is valid.")
        case "show":
            values = _values(home)
            return Output({"path": str(path), "settings": values}, f"# {path}\n{_listing(values)}")
        case "get":
            found = _lookup(_values(home), words[0])
            one = found.get(words[0], "")
            text = _listing(found) if words[0] not in found else one if isinstance(one, str) else json.dumps(one)
            return Output(found, text)
        case "set":
            pairs = zip(words[::2], words[1::2], strict=True)
            config_file.set_values(home, {key: _parse(key, text) for key, text in pairs})
        case "unset":
            for key in words:
                _require_known(home, key)
            config_file.set_values(home, dict.fromkeys(words))
        case _:
            if not _edit(home):
                return Output({"path": str(path), "changed": False}, "Nothing changed.")
    return Output({"path": str(path), "changed": True}, f"Saved {path}.{_how_to_apply(home)}")


config.ignore_unknown_options = True  # So that a value may be negative.


def _values(home: Path) -> dict[str, Any]:
    from engram.settings import Settings

    settings = Settings(home, lan=paths.is_service_home(home))
    sections = settings.config.model_dump(mode="json") | {"server": settings.server.model_dump(mode="json")}
    return dict(_flatten(sections | {"timezone": settings.memory.timezone}))


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _listing(values: dict[str, Any]) -> str:
    return "\n".join(
        f"# {key} is not set" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )


def _lookup(values: dict[str, Any], wanted: str) -> dict[str, Any]:
    if found := {key: value for key, value in values.items() if f"{key}.".startswith(f"{wanted}.")}:
        return found
    raise Failure(f"{wanted} is not a setting. `engram config` lists them.")


def _require_known(home: Path, key: str) -> None:
    """Also accepts an unknown key that is in the file, so that `unset` can remove it."""
    from engram.settings import every_key, read_config

    with suppress(tomllib.TOMLDecodeError):
        _lookup(dict.fromkeys(every_key()) | dict(_flatten(tomllib.loads(read_config(home)))), key)


def _parse(key: str, text: str) -> Any:
    """A TOML value; but a setting that is text needs no quotes, and a list no brackets."""
    from pydantic import SecretStr

    from engram.settings import Config

    section, _, name = key.partition(".")
    default = getattr(getattr(Config.model_construct(), section, None), name, None)
    if isinstance(default, str | SecretStr):
        return text
    if isinstance(default, tuple | list) and not text.startswith("["):
        return [word.strip() for word in text.split(",") if word.strip()]
    if key in PATH_KEYS:
        return Path(text).expanduser().absolute()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _edit(home: Path) -> bool:
    import tempfile

    from engram import config_file
    from engram.settings import CONFIG, read_config

    before = read_config(home)
    draft = Path(tempfile.mkdtemp(prefix="engram-")) / CONFIG
    draft.write_text(before, encoding="utf-8")
    while True:
        click.edit(filename=str(draft))
        try:
            if (after := read_config(draft.parent)) != before:
                config_file.replace(home, after)
            break
        except Failure as failure:
            if not (sys.stdin.isatty() and click.confirm(f"{failure}\nEdit it again?", True)):
                raise Failure(f"{failure} Nothing was saved; your edit is kept in {draft}.") from None
    with suppress(OSError):
        draft.unlink()
        draft.parent.rmdir()
    return after != before


def _how_to_apply(home: Path) -> str:
    if paths.is_service_home(home):
        return " It applies after `sudo systemctl restart engram`."
    return " It applies when the daemon next starts." if local.running(home) else ""
