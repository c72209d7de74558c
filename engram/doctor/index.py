"""Checks the Chroma server directly, when no daemon runs."""

from contextlib import closing

from engram.doctor.findings import Finding
from memory.settings import IndexSettings
from memory.vectors.chroma.backend import ChromaUnavailable
from memory.vectors.chroma.server_api import ChromaHttp

SERVER_REMEDY = "Start it, check `engram config get index`, or bring the index home: `engram config unset index.url`."


def check_server(settings: IndexSettings) -> Finding:
    with closing(ChromaHttp(settings)) as server:
        try:
            server.has_database()
        except ChromaUnavailable as outage:
            return Finding("index", "warning", f"The {server.title} cannot be used ({outage}).", SERVER_REMEDY)
    return Finding("index", "ok", f"The {server.title} answers.")
