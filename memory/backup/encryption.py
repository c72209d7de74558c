"""Archives in the age format (age-encryption.org), which the `age` program also opens. Both ways work as streams."""

import io
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from memory.errors import BadInput

MAX_KEY_FILE_BYTES = 64 << 10


def new_key() -> str:
    """The text of a key file, as `age-keygen` writes it."""
    from pyrage import x25519

    key = x25519.Identity.generate()
    return f"# Opens Engram's encrypted backups. Keep a copy elsewhere.\n# public key: {key.to_public()}\n{key}\n"


class BackupKey:
    """The keys in a key file. The first encrypts, and each is tried on an archive, so an old one can stay below it."""

    def __init__(self, path: Path) -> None:
        """Raises BadInput if the file is missing or holds no key."""
        from pyrage import IdentityError, x25519

        self._path = path
        try:
            with path.open(encoding="utf-8", errors="replace") as file:
                lines = [line.strip() for line in file.read(MAX_KEY_FILE_BYTES).splitlines()]
            self._keys = [x25519.Identity.from_str(line) for line in lines if line and not line.startswith("#")]
        except OSError as error:
            raise BadInput(f"The key file {path} cannot be read: {error.strerror}.") from None
        except IdentityError:
            self._keys = []
        if not self._keys:
            raise BadInput(f"{path} is not a key file. `engram backup --new-key FILE` makes one.")

    def encrypt(self, chunks: Iterable[bytes], file: BinaryIO) -> None:
        """Raises whatever the chunks or the file raise."""
        import pyrage

        ends = _Ends(chunks, file)
        try:
            pyrage.encrypt_io(ends, ends, [self._keys[0].to_public()])
        finally:
            if ends.error:
                raise ends.error

    @contextmanager
    def decrypted(self, file: BinaryIO, name: str) -> Iterator[BinaryIO]:
        """The archive, to be read once from its start. No plain byte reaches a disk.

        Raises:
            BadInput: for a wrong key or a damaged file, in place of what the reader made of the early end.
        """
        reading, writing = os.pipe()
        with ThreadPoolExecutor(1) as pool:
            problem = pool.submit(self._decrypt, file, writing, name)
            try:
                with os.fdopen(reading, "rb") as plain:
                    yield plain
            finally:
                if problem.result():
                    raise BadInput(problem.result()) from None

    def _decrypt(self, file: BinaryIO, pipe: int, name: str) -> str:
        import pyrage

        with os.fdopen(pipe, "wb", buffering=0) as plain:
            ends = _Ends(iter(lambda: file.read(io.DEFAULT_BUFFER_SIZE * 8), b""), plain)
            try:
                pyrage.decrypt_io(ends, ends, self._keys)
            except (pyrage.DecryptError, OSError) as error:
                if isinstance(ends.error, BrokenPipeError):  # The reader has stopped, and knows why.
                    return ""
                if ends.error:
                    return f"{name} cannot be read: {ends.error}."
                if "no matching keys" in str(error).lower():
                    return f"The key in {self._path} does not open {name}. Use the key file that it was made with."
                return f"{name} is damaged or cut short: it does not decrypt to its end. Use another copy."
        return ""


class _Ends:
    """What pyrage reads from and writes to. It rewords or drops their errors, so the first is kept here."""

    def __init__(self, chunks: Iterable[bytes], file: BinaryIO) -> None:
        self.error: BaseException | None = None
        self._chunks, self._chunk, self._file = filter(None, chunks), io.BytesIO(), file

    def read(self, size: int) -> bytes:
        with self._keeping_the_error():
            if not (piece := self._chunk.read(size)):
                self._chunk = io.BytesIO(next(self._chunks, b""))
            return piece or self._chunk.read(size)

    def write(self, piece: Any) -> int:
        with self._keeping_the_error():
            return self._file.write(piece)

    def flush(self) -> None:
        """The file's owner does that."""

    @contextmanager
    def _keeping_the_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.error = self.error or error
            raise
