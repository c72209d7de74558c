"""Files, whole folders and URLs, sent one by one. A file that fails is named, and the rest go on."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from engram.client.errors import Failure, Refused
from engram.client.files import allowed_paths, download, sidecars, upload
from engram.client.http import DaemonClient
from engram.client.secret_files import SNIFFED_BYTES, is_secret_file

# Any other refusal would apply to the next file too, and so stops the batch.
FILE_REFUSALS = (400, 413, 422)


@dataclass(frozen=True)
class Item:
    source: Path | str  # a string is a URL
    from_folder: bool
    from_sidecar: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return download.without_secrets(self.source) if isinstance(self.source, str) else str(self.source)


@dataclass
class FileBatch:
    """`stopped` is why it ended early, if it did."""

    max_download_mb: int = download.DEFAULT_MAX_MB
    refuses_secrets: bool = False
    items: list[Item] = field(default_factory=list)
    results: list[upload.Record] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    skips: list[dict[str, str]] = field(default_factory=list)
    stopped: Failure | None = None

    def gather(self, paths: Iterable[Path | str], limit: int | None = None) -> None:
        def unreadable(error: OSError) -> None:
            self.failures.append({"path": str(error.filename), "error": str(error.strerror).lower()})

        for path in paths:
            # Path.is_dir raises if it is unreadable; sending it gives the reason.
            if isinstance(path, str) or not os.path.isdir(path):  # noqa: PTH112
                self.items.append(Item(path, from_folder=False))
                continue
            for found in upload.walk(path, unreadable):
                if allowed_paths.is_secret(found.absolute()):
                    self.skips.append({"path": str(found), "reason": "it looks like a key or a credential"})
                else:
                    self.items.append(Item(found, from_folder=True))
                if limit and len(self.items) > limit:
                    raise upload.BadFile(f"it holds more than {limit} files; the user can run `engram ingest` on it")
        self._attach_sidecars()

    def _attach_sidecars(self) -> None:
        """A sidecar is no document of its own, unless it is named without its picture."""
        folder_of, album_of = cache(_sidecars_in), cache(sidecars.SidecarFolder.album)
        kept, used = [], set()
        for item in self.items:
            if isinstance(path := item.source, Path) and (pair := (folder := folder_of(path.parent)).of(path.name)):
                name, sidecar = pair
                album_file, album = (name.lower().endswith(".json") and album_of(folder)) or (name, "")
                used |= {path.with_name(name), path.with_name(album_file)}
                if sidecar.trashed and item.from_folder:
                    self.skips.append({"path": str(path), "reason": "it was in the bin of Google Photos"})
                    continue
                item = replace(item, from_sidecar=sidecar.fields(album))
            kept.append(item)
        self.items = []
        for item in kept:
            if (path := item.source) in used:
                continue
            if item.from_folder and isinstance(path, Path) and folder_of(path.parent).parsed(path.name):
                self.skips.append({"path": str(path), "reason": "it is the sidecar of a file that is not beside it"})
            else:
                self.items.append(item)

    def send(
        self, daemon: DaemonClient, fields: Mapping[str, Any], on_progress: Callable[[int, int], None] = lambda *_: None
    ) -> None:
        """`on_progress` is given the index of the current item, and how many of its bytes are sent."""
        for number, item in enumerate(self.items):
            progress = partial(on_progress, number)
            progress(0)
            try:
                self.results.append(self._send(daemon, item, fields, progress))
            except Failure as error:
                status = error.status if isinstance(error, Refused) else None
                if status == upload.FORGOTTEN:
                    self.skips.append({"path": item.label, "reason": str(error)})
                elif status in FILE_REFUSALS or isinstance(error, upload.BadFile):
                    self.failures.append({"path": item.label, "error": str(error)})
                else:
                    self.stopped = error
                    return

    def _send(
        self, daemon: DaemonClient, item: Item, fields: Mapping[str, Any], progress: upload.OnProgress
    ) -> upload.Record:
        given = {name: value for name, value in fields.items() if value is not None}
        if isinstance(item.source, Path):
            tags = ",".join(filter(None, [given.get("tags"), *item.from_sidecar.get("tags", ())]))
            given = {**item.from_sidecar, **given, "tags": tags or None}
            return upload.send_file(daemon, item.source, given, automatic=item.from_folder, on_progress=progress)
        with download.downloaded(item.source, self.max_download_mb) as (file, found):
            file.seek(0)
            if self.refuses_secrets and is_secret_file(found["filename"], file.read(SNIFFED_BYTES)):
                raise upload.BadFile(allowed_paths.NO_SECRETS)
            return upload.send(daemon, file, found | given)

    def counts(self) -> dict[str, int]:
        duplicate = sum(record["duplicate"] for record in self.results)
        stored = len(self.results) - duplicate
        return {"stored": stored, "duplicate": duplicate, "failed": len(self.failures), "skipped": len(self.skips)}

    def report(self, max_named: int) -> str:
        named = [
            f"{'Already stored' if record['duplicate'] else 'Stored'} as {record['id']}, dated {record['local_time']}."
            + "".join(f" It replaces {earlier}." for earlier in record.get("replaces", ())[:1])
            for record in self.results[:max_named]
        ]
        if len(self.results) > max_named:
            named.append(f"… and {len(self.results) - max_named:,} more.")
        totals = ", ".join(f"{count:,} {name}" for name, count in self.counts().items() if count or name != "skipped")
        return "\n".join(
            [
                *named,
                *(f"Skipped {skip['path']}: {skip['reason']}." for skip in self.skips),
                *(f"Failed {failure['path']}: {failure['error'].rstrip('.')}." for failure in self.failures),
                f"{totals}." + (" Reading goes on in the background." if self.counts()["stored"] else ""),
            ]
        )


def _sidecars_in(folder: Path) -> sidecars.SidecarFolder:
    def read(name: str) -> bytes:
        with suppress(OSError):
            if (
                (path := folder / name).is_file()
                and not path.is_symlink()
                and path.stat().st_size <= sidecars.MAX_BYTES
            ):
                return path.read_bytes()
        return b""

    names = []
    with suppress(OSError, ValueError):
        names = [path.name for path in folder.iterdir()]
    return sidecars.SidecarFolder(names, read)
