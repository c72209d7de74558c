"""Changing `config.toml`: comments are kept, and a file that the daemon would refuse is never put in place."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from engram import tls
from engram.client import places
from engram.client.errors import Failure
from engram.settings import CONFIG, Settings, read_config


def set_values(home: Path, values: Mapping[str, Any]) -> None:
    """Keys are dotted, such as `tail.rest_angle`. None removes a key, so that its default applies.

    Raises:
        Failure: naming the key that is unknown or wrong. The file is then as it was.
    """
    try:
        document = tomlkit.parse(read_config(home))
        for key, value in values.items():
            _put(document, key, value)
    except TOMLKitError as error:
        raise Failure(f"{home / CONFIG} cannot be changed: {error}. Mend it with `engram config edit`.") from None
    replace(home, tomlkit.dumps(document))


def replace(home: Path, text: str) -> None:
    check(home, text)
    places.write_private(home / CONFIG, text)


def check(home: Path, text: str | None = None) -> None:
    """Raises Failure if a daemon would not start with this text, or by default with the file."""
    server = Settings(home, text=text).server
    if server.certificate:
        tls.identity(home, server)


def _put(table: MutableMapping[str, Any], key: str, value: Any) -> None:
    *sections, name = key.split(".")
    for depth, section in enumerate(sections, 1):
        if section not in table:
            if value is None:
                return
            table[section] = tomlkit.table(is_super_table=depth < len(sections))
        table = table[section]
        if not isinstance(table, MutableMapping):
            raise Failure(f"{key} is not a setting: {section} is no section.")
    if value is None:
        table.pop(name, None)
    else:
        table[name] = str(value) if isinstance(value, Path) else value
