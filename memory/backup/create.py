"""Streams a snapshot of the running memory as an archive, while writes go on."""

import hashlib
import json
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from memory.backup import archive, salvage
from memory.store import extracted
from memory.store.assets import Assets
from memory.store.data_folder import DATABASE, SAVED_SETTINGS
from memory.store.database import Database


class BackupStream:
    def __init__(self, home: Path, database: Database, assets: Assets, settings_text: str, now: float) -> None:
        self.damaged: list[str] = []
        self._home = home
        self._database = database
        self._assets = assets
        self._settings_text = settings_text
        self._now = now
        self._writer = archive.Writer(now)

    def chunks(self) -> Generator[bytes, None, None]:
        """Raises DatabaseDamaged before the first chunk, so that a bad backup never replaces a good one."""
        pending = bytearray()
        with self._assets.held(), ExitStack() as freeze:
            for piece in self._pieces(freeze):
                pending += piece
                if len(pending) >= archive.CHUNK_BYTES:
                    yield bytes(pending)
                    pending.clear()
        yield bytes(pending) + self._writer.seal()

    def _pieces(self, freeze: ExitStack) -> Iterator[bytes]:
        db = freeze.enter_context(self._database.frozen())
        self._database.check(db)
        size, records, file_bytes = db.execute(
            """SELECT page_count * page_size, (SELECT count(*) FROM records), (SELECT total(size) FROM assets)
               FROM pragma_page_count, pragma_page_size"""
        ).fetchone()
        files = [path for (path,) in db.execute("SELECT path FROM assets ORDER BY path")]
        ingested = [seq for (seq,) in db.execute("SELECT seq FROM records WHERE asset IS NOT NULL AND ingested")]
        frames = {path for (path,) in db.execute("SELECT path FROM frames")}
        manifest = {"format": archive.FORMAT, "made": self._now, "memories": records, "files": len(files)}
        manifest |= {"bytes": size + int(file_bytes), "after_damage": bool(salvage.damaged_tables(self._home))}
        yield from self._writer.text(archive.MANIFEST, json.dumps(manifest))
        if self._settings_text:
            yield from self._writer.text(SAVED_SETTINGS, self._settings_text)
        yield from self._writer.member(DATABASE, size, self._database.chunks(size))
        freeze.close()
        thumbnails = (f"{extracted.derived_folder(seq)}/{extracted.THUMBNAIL}" for seq in ingested)
        for name in (*files, *sorted(frames), *(name for name in thumbnails if (self._home / name).exists())):
            yield from self._file(name)
        yield from self._writer.text(archive.DAMAGE_LIST, json.dumps(self.damaged))

    def _file(self, name: str) -> Iterator[bytes]:
        """A missing or altered file is listed as damaged, and the backup goes on."""
        try:
            size, file = (self._home / name).stat().st_size, (self._home / name).open("rb")
        except OSError:
            self.damaged.append(name)
            return
        digest = hashlib.sha256()

        def chunks() -> Iterator[bytes]:
            for offset in range(0, size, archive.CHUNK_BYTES):
                wanted, chunk = min(archive.CHUNK_BYTES, size - offset), b""
                with suppress(OSError):
                    chunk = file.read(wanted)
                digest.update(chunk)
                yield chunk.ljust(wanted, b"\0")

        with file:
            yield from self._writer.member(name, size, chunks())
        if (asset := archive.ASSET.fullmatch(name)) and asset[1] != digest.hexdigest():
            self.damaged.append(name)


def is_intact(home: Path, name: str) -> bool:
    try:
        with (home / name).open("rb") as file:
            asset = archive.ASSET.fullmatch(name)
            return not asset or asset[1] == hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return False
