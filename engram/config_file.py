"""Changing `config.toml`: comments are kept, and a file that the daemon would refuse is never put in place."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from engram.client import paths
from engram.client.errors import Failure
from engram.daemon import tls
from engram.settings import CONFIG, Settings, read_config
from mcp_server.settings import ServerSettings

HIDDEN_FROM_SERVICE = ("/home", "/root", "/tmp")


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
        raise Failure(f"{home / CONFIG} cannot be changed: {error}. Correct it with `engram config edit`.") from None
    try:
        replace(home, tomlkit.dumps(document))
    except Failure as failure:
        raise Failure(f"Nothing was saved. {failure}") from None


def replace(home: Path, text: str) -> None:
    settings = Settings(home, text=text)
    server, backups = settings.server, settings.memory.backup.folder
    if backups and paths.is_service_home(home) and any(map(backups.is_relative_to, HIDDEN_FROM_SERVICE)):
        raise Failure(f"The service cannot see {backups}. Give backup.folder a place under /mnt or /media.")
    key_file = settings.memory.backup.key_file
    if key_file and paths.is_service_home(home) and any(map(key_file.is_relative_to, HIDDEN_FROM_SERVICE)):
        raise Failure(f"The service cannot see {key_file}. Give backup.key_file a place in {home}.")
    # A key that is already in use may be one that only the service can read.
    if any(file and str(file) not in read_config(home) for file in (server.certificate, server.private_key)):
        _check_certificate(home, server)
    path = home / CONFIG
    # Follow a symlink to the owner's dotfiles, but not in the service's folder, where `sudo` may be writing.
    paths.write_private(path if paths.is_service_home(home) else path.resolve(), text)


def check(home: Path) -> None:
    """Raises Failure if a daemon would not start with the file as it is."""
    _check_certificate(home, Settings(home).server)


def _check_certificate(home: Path, server: ServerSettings) -> None:
    for file in filter(None, (server.certificate, server.private_key)):
        if paths.is_service_home(home) and any(map(file.is_relative_to, HIDDEN_FROM_SERVICE)):
            raise Failure(f"The service cannot see {file}. The installer's --certificate and --key copy it in.")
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
