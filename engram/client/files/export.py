"""The whole memory as plain files, downloaded from the daemon."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from engram.client.errors import Failure, Refused
from engram.client.files.upload import CHUNK_BYTES, Record, with_retries
from engram.client.http import DaemonClient, memory_path

INDEX, UNFINISHED_INDEX = "index.jsonl", "index.jsonl.part"
_ASSET = re.compile(r"assets/(\d{4}/\d\d)/([0-9a-f]{64})(\.[a-z0-9]+)")
_ID = re.compile(r"[a-z0-9_-]+")


@dataclass
class Exported:
    records: int = 0
    files: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)


def export(daemon: DaemonClient, folder: Path, on_record: Callable[[int], None]) -> Exported:
    """Over an earlier or unfinished export, only the files that it lacks are downloaded."""
    if folder.is_dir() and any(folder.iterdir()) and not any((folder / n).exists() for n in (INDEX, UNFINISHED_INDEX)):
        raise Failure(f"{folder} holds other files. Name an empty or new folder, or an earlier export.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    done = Exported()
    with (folder / UNFINISHED_INDEX).open("w", encoding="utf-8", newline="\n") as index:
        for record in _records(daemon):
            if record["asset_path"]:
                try:
                    _save_file(daemon, record, folder)
                    done.files += 1
                except Refused as refusal:
                    record["asset_path"] = None
                    done.failures.append({"id": record["id"], "error": str(refusal)})
            index.write(_as_json(record) + "\n")
            done.records += 1
            on_record(done.records)
    (folder / UNFINISHED_INDEX).replace(folder / INDEX)
    return done


def _records(daemon: DaemonClient) -> Iterator[Record]:
    after = 0
    while (page := with_retries(lambda: daemon.get("/api/export", {"after": after})))["records"]:  # noqa: B023
        yield from page["records"]
        after = page["after"]


def _save_file(daemon: DaemonClient, record: Record, folder: Path) -> None:
    if not (parts := _ASSET.fullmatch(record["asset_path"])) or not _ID.fullmatch(record["id"]):
        raise Refused("its file has a name that Engram does not give", 422)
    month, sha256, suffix = parts.groups()
    if suffix == ".bin" and re.fullmatch(r"\.\w{1,10}", own := PurePosixPath(record["filename"] or "").suffix):
        suffix = own
    record |= {"asset_path": f"assets/{month}/{record['id']}{suffix}", "sha256": sha256}
    target = folder / record["asset_path"]
    target.parent.mkdir(parents=True, exist_ok=True)

    def download() -> Record:
        draft, digest = target.with_name(target.name + ".part"), hashlib.sha256()
        try:
            with daemon.exchange("GET", f"{memory_path(record['id'])}/asset") as answer, draft.open("wb") as file:
                while chunk := answer.read(CHUNK_BYTES):
                    digest.update(chunk)
                    file.write(chunk)
            if digest.hexdigest() != sha256:
                raise Refused("its file did not arrive as it was stored; run `engram doctor --deep`", 422)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        return record

    if not target.exists():
        with_retries(download)
    target.with_name(target.name + ".json").write_text(_as_json(record, indent=2) + "\n", encoding="utf-8")


def _as_json(record: Record, indent: int | None = None) -> str:
    """Escapes only the characters at which some programs would break a line."""
    text = json.dumps(record, ensure_ascii=False, indent=indent)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)
