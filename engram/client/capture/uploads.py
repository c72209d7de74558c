"""Sending a conversation's files. They count as automatic imports, so one that was forgotten stays forgotten."""

import base64
import io
import mimetypes
from pathlib import Path

from engram.client.capture import user_messages
from engram.client.capture.daemon_down import PERMANENT
from engram.client.capture.events import text_at
from engram.client.capture.state import Json
from engram.client.errors import Refused
from engram.client.files import allowed_paths, upload
from engram.client.http import DaemonClient

DAEMON_FAILED = 500


def send_named(daemon: DaemonClient, file: Json) -> None:
    """Sends a file that a hook named, and leaves the owner a line about it."""
    path, turn = Path(file["path"]), file["turn"]
    try:
        if file["source"] == "generated" and not path.is_relative_to(file["root"]):
            allowed_paths.allowed(str(path))
        elif allowed_paths.is_secret(path):
            raise upload.BadFile("keys, credentials and .env files are never stored unasked")
        fields = _fields(daemon, turn) | {"source": file["source"], "source_detail": file["detail"] or None}
        record = upload.send_file(daemon, path, fields, automatic=True)
    except (upload.BadFile, Refused) as error:
        # A file that trips the daemon up must not hold back the conversations behind it.
        if isinstance(error, Refused) and error.status not in (*PERMANENT, upload.FORGOTTEN, DAEMON_FAILED):
            raise
        user_messages.leave(f"Engram did not keep {path.name}: {error}", turn["session"])
    else:
        if not record["duplicate"]:
            user_messages.leave(f"Engram kept {path.name} as {record['id']}.", turn["session"])


def send_pasted(daemon: DaemonClient, picture: Json) -> bool:
    """Sends what a transcript holds in base64. Whether it was new.

    Raises:
        BadFile: if it is damaged, or the daemon cannot take it.
    """
    source = picture["source"]
    if source.get("type") != "base64":
        return False
    try:
        content = io.BytesIO(base64.b64decode(text_at(source, "data"), validate=True))
    except ValueError:
        raise upload.BadFile("it is not base64") from None
    name = "pasted" + (mimetypes.guess_extension(text_at(source, "media_type")) or "")
    fields = _fields(daemon, picture) | {"filename": name, "source": "user", "timestamp": picture["at"]}
    try:
        return not upload.send(daemon, content, fields, automatic=True)["duplicate"]
    except Refused as error:
        if error.status in PERMANENT:
            raise upload.BadFile(str(error)) from None
        if error.status != upload.FORGOTTEN:
            raise
        return False


def _fields(daemon: DaemonClient, turn: Json) -> Json:
    return {"project": daemon.post("/api/projects/resolve", turn["project"])["name"], "session": turn["session"]}
