"""The key for `engram backup` and `engram restore`. Only an encrypted archive needs the server's libraries."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from engram.client import paths, service
from engram.client.backup import archives
from engram.client.errors import Failure

KEY_HELP = "the key file of an encrypted archive; by default backup.key_file, if this machine has that setting"


def configured() -> Path | None:
    import tomllib

    if (given := os.environ.get("ENGRAM_BACKUP__KEY_FILE")) is None:
        try:
            config = service.machine_home() / "config.toml"
            given = tomllib.loads(paths.read_text(config)).get("backup", {}).get("key_file")
        except Failure:  # Without access to the service's folder, this login is a client of some other daemon.
            return None
        except (ValueError, AttributeError):
            raise Failure("config.toml cannot be read, and may ask for encryption. Run `engram config edit`.") from None
    return Path(str(given)) if given else None


def create(path: Path) -> None:
    if path.exists():
        raise Failure(f"{path} is there already, so it is left alone. Backups that were made with a key need that key.")
    with _library() as api:
        paths.write_private(path.absolute(), api.new_key())


def encrypt(chunks: Iterable[bytes], file: BinaryIO, key_file: Path) -> None:
    with _library() as api:
        api.BackupKey(key_file).encrypt(chunks, file)


@contextmanager
def opened(path: Path, name: str, key_file: Path | None) -> Iterator[BinaryIO]:
    """The archive's plain bytes, whether or not it is encrypted."""
    with path.open("rb") as file:
        if not archives.is_encrypted(path):
            yield file
        elif not (key_file := key_file or configured()):
            raise Failure(f"{name} is encrypted. Name its key file with --key.")
        else:
            with _library() as api, api.BackupKey(key_file).decrypted(file, name) as plain:
                yield plain


def verify(path: Path, name: str, key_file: Path | None) -> dict[str, Any]:
    """The archive's summary. Its `bytes` are the plain ones."""
    if not archives.is_encrypted(path):
        return archives.verify(path, name) | {"encrypted": False}
    with opened(path, name, key_file) as plain:
        return archives.verify_stream(plain, name) | {"encrypted": True}


@contextmanager
def _library() -> Iterator[Any]:
    try:
        from memory import BadInput, api
    except ModuleNotFoundError:
        raise Failure(
            "This install is only a client, and cannot encrypt or decrypt. Do it on the daemon's machine, "
            "or with the `age` program."
        ) from None
    try:
        yield api
    except BadInput as error:
        raise Failure(str(error)) from None
