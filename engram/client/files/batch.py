"""Files and whole folders, sent one by one. A file that fails is named, and the rest go on."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from engram.client.errors import Failure, Refused
from engram.client.files import allowed_paths, upload
from engram.client.http import DaemonClient

# Any other refusal would apply to the next file too, and so stops the batch.
FILE_REFUSALS = (400, 413, 422)


@dataclass(frozen=True)
class Item:
    path: Path
    from_folder: bool


@dataclass
class FileBatch:
    """`stopped` is why it ended early, if it did."""

    items: list[Item] = field(default_factory=list)
    results: list[upload.Record] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    skips: list[dict[str, str]] = field(default_factory=list)
    stopped: Failure | None = None

    def gather(self, paths: Iterable[Path], limit: int | None = None) -> None:
        def unreadable(error: OSError) -> None:
            self.failures.append({"path": str(error.filename), "error": str(error.strerror).lower()})

        for path in paths:
            if not os.path.isdir(path):  # noqa: PTH112 - Path raises if unreadable; sending it gives the reason
                self.items.append(Item(path, from_folder=False))
                continue
            for found in upload.walk(path, unreadable):
                if allowed_paths.is_secret(found.absolute()):
                    self.skips.append({"path": str(found), "reason": "it looks like a key or a credential"})
                else:
                    self.items.append(Item(found, from_folder=True))
                if limit and len(self.items) > limit:
                    raise upload.BadFile(f"it holds more than {limit} files; the user can run `engram ingest` on it")

    def send(
        self, daemon: DaemonClient, fields: Mapping[str, Any], on_progress: Callable[[int, int], None] = lambda *_: None
    ) -> None:
        """`on_progress` is given the index of the current item, and how many of its bytes are sent."""
        for number, item in enumerate(self.items):
            progress = partial(on_progress, number)
            progress(0)
            try:
                record = upload.send_file(daemon, item.path, fields, automatic=item.from_folder, on_progress=progress)
                self.results.append(record)
            except Failure as error:
                status = error.status if isinstance(error, Refused) else None
                if status == upload.FORGOTTEN:
                    self.skips.append({"path": str(item.path), "reason": str(error)})
                elif status in FILE_REFUSALS or isinstance(error, upload.BadFile):
                    self.failures.append({"path": str(item.path), "error": str(error)})
                else:
                    self.stopped = error
                    return

    def counts(self) -> dict[str, int]:
        duplicate = sum(record["duplicate"] for record in self.results)
        stored = len(self.results) - duplicate
        return {"stored": stored, "duplicate": duplicate, "failed": len(self.failures), "skipped": len(self.skips)}

    def report(self, max_named: int) -> str:
        named = [
            f"{'Already stored' if record['duplicate'] else 'Stored'} as {record['id']}, dated {record['local_time']}."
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
