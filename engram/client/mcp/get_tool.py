"""The `get` tool's `save`, which puts the original files where Claude can open them."""

import functools
import json
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engram.client.errors import Failure, in_words
from engram.client.files import originals
from engram.client.http import DaemonClient, memory_path


def save(daemon: DaemonClient, arguments: Mapping[str, Any]) -> str:
    """A line for each of the ids, which the daemon has accepted."""
    ids = arguments["ids"]
    if isinstance(ids, str):
        with suppress(ValueError):
            ids = json.loads(ids)  # Claude Desktop sends a list as a string of JSON.
    listed = ids.split(",") if isinstance(ids, str) else ids
    return "\n".join(_saved(daemon, one.partition("@")[0].strip()) for one in listed if one.strip())


def _saved(daemon: DaemonClient, memory_id: str) -> str:
    try:
        record = daemon.get(memory_path(memory_id))
        if not record["asset_path"]:
            return f"{record['id']} has no file."
        target = Path(tempfile.mkdtemp(dir=_folder().name), originals.name_for(record))
        originals.save(daemon, record, target)
    except (Failure, OSError) as error:
        return f"{memory_id} was not saved: {in_words(error)}"
    return f"A temporary copy of {record['id']} is at {target.resolve()}"  # The Store's Python redirects it.


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """Private, and removed when the bridge exits, so that no copy outlasts a memory that is forgotten."""
    return tempfile.TemporaryDirectory(prefix="engram-", ignore_cleanup_errors=True)
