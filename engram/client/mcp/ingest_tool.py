"""The `ingest` tool when it is given a `path` or a `url`, which only the client opens."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from engram.client.errors import Failure
from engram.client.files import allowed_paths, download
from engram.client.files.batch import FileBatch
from engram.client.files.upload import BadFile
from engram.client.http import DaemonClient

MAX_FILES, MAX_NAMED = 500, 20
FIELDS = {name: name for name in ("filename", "description", "tags", "type", "source", "source_detail", "project")}
FIELDS["text"] = "extracted_text"


def ingest(daemon: DaemonClient, arguments: Mapping[str, Any]) -> str:
    """Raises Failure if nothing was stored."""
    given = {name: value for name, value in arguments.items() if value is not None}
    path, url = given.pop("path", None), given.pop("url", None)
    if "data" in given or (path and url):
        raise Failure("give only one of path, url and data")
    if url and not (isinstance(url, str) and download.is_url(url)):
        raise Failure("url: should begin with http:// or https://")
    path = path or url
    if unknown := [name for name in given if name not in FIELDS]:
        raise Failure(f"{unknown[0][:60]} is unknown; the arguments are path, url, data, {', '.join(FIELDS)}")
    if "tags" in given:
        given["tags"] = _tags(given["tags"])
    if wrong := [name for name, value in {"path": path, **given}.items() if not isinstance(value, str)]:
        raise Failure(f"{wrong[0]}: should be {'a list of strings' if wrong[0] == 'tags' else 'a string'}")
    batch = FileBatch(refuses_secrets=True)
    try:
        batch.gather([path if download.is_url(path) else allowed_paths.allowed(path)], MAX_FILES)
    except BadFile as error:
        raise Failure(f"{path[:300]} was not stored: {error}.") from None
    batch.send(daemon, {FIELDS[name]: value for name, value in given.items()})
    if batch.stopped and not batch.results:
        raise batch.stopped
    report = batch.report(MAX_NAMED)
    if batch.stopped or not batch.results:
        raise Failure(f"{report} {batch.stopped or ''}".strip())
    return report


def _tags(given: Any) -> Any:
    if isinstance(given, str) and given.startswith("["):  # Claude Desktop sends a list as a string of JSON.
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    return ",".join(given) if isinstance(given, list) and all(isinstance(tag, str) for tag in given) else given
