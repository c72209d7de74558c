"""The tool that stores a file. Through `engram mcp`, which uploads it, a `path` or `url` never gets here."""

import base64
import re

from pydantic import Field

from mcp_server import render
from mcp_server.tools.secret_checks import SecretChecks
from mcp_server.tools.tool import ADDS, Result, Tool
from memory import BadInput, Draft, Memory
from memory.inputs import Label, StrictInput, Tags, Text

NO_PATHS = (
    "The daemon cannot open a path on your machine. Send the bytes as data with a filename, connect through "
    "`engram mcp`, or ask the user to run `engram ingest`."
)
NO_URLS = (
    "The daemon downloads nothing. Connect through `engram mcp`, send the bytes as data with a filename, or ask the "
    "user to run `engram ingest URL`."
)


class Ingest(StrictInput):
    path: Label | None = Field(default=None, description="A file or folder in the project or the temporary folder")
    url: Label | None = None
    data: str | None = Field(default=None, description="Or base64, with filename")
    filename: Label | None = None
    description: Text | None = None
    tags: Tags = []
    text: Text | None = Field(default=None, description="What it says, if not to be read from it")
    type: Label | None = None
    source: Label | None = Field(default=None, description="user, generated, url or screenshot")
    source_detail: Text | None = Field(default=None, description="Its URL or prompt")
    project: Label | None = None


def file_tools(memory: Memory, secrets: SecretChecks) -> list[Tool]:
    def ingest(given: Ingest) -> Result:
        if given.url or (given.path or "").lower().startswith(("http://", "https://")):
            raise BadInput(NO_URLS)
        if given.path:
            raise BadInput(NO_PATHS)
        if given.data is None or not given.filename:
            raise BadInput("give path, url, or data and filename")
        draft = Draft.parse(given.model_dump(exclude={"path", "url", "data", "text"}) | {"extracted_text": given.text})
        content = _decoded(given.data)
        if secrets.is_secret_file(given.filename, content):
            raise BadInput("It was not stored: keys, credentials and .env files are never stored by this tool.")
        with memory.receive(len(content)) as upload:
            upload.write(content)
            record, duplicate = memory.records.add_file(upload, draft)
        return render.ingested(record.to_json(), duplicate)

    description = "Store a picture, document, recording, video or any file. It is read and described by itself."
    return [Tool("ingest", "Store a file", description, Ingest, ingest, ADDS)]


def _decoded(data: str) -> bytes:
    bare = "".join(re.sub(r"^data:[^,]{0,200};base64,", "", data).split()).rstrip("=")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise BadInput("data is not base64") from None
