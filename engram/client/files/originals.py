"""Saving a memory's original file on this machine."""

import re
import shutil
from pathlib import Path, PurePosixPath

from engram.client.errors import Failure
from engram.client.files.upload import CHUNK_BYTES, Record
from engram.client.http import DaemonClient, memory_path


def name_for(record: Record) -> str:
    """The id and an extension: a stored file name is anybody's text, and two files may share it."""
    suffixes = (PurePosixPath(record[field] or "").suffix for field in ("asset_path", "filename"))
    suffix = next((one for one in suffixes if one != ".bin" and re.fullmatch(r"\.\w{1,10}", one)), "")
    return re.sub(r"[^a-z0-9_-]", "", record["id"]) + suffix


def save(daemon: DaemonClient, record: Record, target: Path) -> None:
    """Never over another file, and never half a file."""
    with daemon.exchange("GET", f"{memory_path(record['id'])}/asset") as answer, target.open("xb") as file:
        try:
            shutil.copyfileobj(answer, file, CHUNK_BYTES)
            if answer.length:
                raise Failure(f"The file of {record['id']} did not arrive whole. Try again.")
        except BaseException:
            file.close()
            target.unlink()
            raise
