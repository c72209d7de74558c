"""Routes that upload and download files, their pictures, and the export."""

import mimetypes
from pathlib import Path
from typing import Any

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from mcp_server.routes.parsing import MAX_BODY_BYTES, action_route, declared_size, parameters, parse_json, query_route
from memory import Draft, Memory, NotFound, Record
from memory.api import MAX_LIMIT, BoxInput
from memory.inputs import FileHints, StrictInput

# A stored page or drawing must never run as if it were Engram's own.
ASSET_HEADERS = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox; default-src 'none'"}


class FileDraft(Draft, FileHints):
    automatic: bool = False


class KnownFile(FileDraft):
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class FrameTime(StrictInput):
    seconds: float | None = Field(default=None, ge=0)
    box: BoxInput | None = None


class PageNumber(StrictInput):
    number: int = Field(default=1, ge=1, lt=2**31)


class ExportPage(StrictInput):
    after: int = Field(default=0, ge=0, lt=2**63)
    limit: int = Field(default=MAX_LIMIT, ge=1, le=MAX_LIMIT)


class ExportedBatch(StrictInput):
    records: list[Any] = Field(max_length=MAX_LIMIT)
    dry_run: bool = False


class ExportedFile(StrictInput):
    """The body is this many bytes of the record's JSON, which may be too long for a parameter, and then the file."""

    record_bytes: int = Field(ge=2, le=MAX_BODY_BYTES)


def file_routes(memory: Memory) -> list[Route]:
    def with_versions(record: Record, draft: FileDraft) -> dict[str, Any]:
        return record.to_json() | ({"replaces": memory.records.earlier_versions(record.id)} if draft.origin else {})

    async def post_file(request: Request) -> Response:
        draft = FileDraft.parse(parameters(request, text="extracted_text"))
        with memory.receive(declared_size(request)) as upload:
            async for chunk in request.stream():
                await run_in_threadpool(upload.write, chunk)
            record, duplicate = await run_in_threadpool(
                memory.records.add_file, upload, draft, automatic=draft.automatic, hints=draft
            )
        return JSONResponse(await run_in_threadpool(with_versions, record, draft) | {"duplicate": duplicate})

    def post_known_file(request: Request) -> Response:
        draft = KnownFile.parse(parameters(request, text="extracted_text"))
        record = memory.records.add_known_file(draft.sha256, draft, automatic=draft.automatic, hints=draft)
        return JSONResponse({"record": record and with_versions(record, draft)})

    async def post_exported_file(request: Request) -> Response:
        size, head = ExportedFile.parse(parameters(request)).record_bytes, bytearray()
        with memory.receive(max(0, declared_size(request) - size)) as upload:
            async for chunk in request.stream():
                lacking = size - len(head)
                head += chunk[:lacking]
                await run_in_threadpool(upload.write, chunk[lacking:])
            record = await run_in_threadpool(parse_json, bytes(head))
            return JSONResponse({"outcome": await run_in_threadpool(memory.exported.add_with_file, record, upload)})

    def take_exported(batch: ExportedBatch) -> dict[str, Any]:
        return {"records": memory.exported.add(batch.records, dry_run=batch.dry_run)}

    def get_asset(request: Request) -> Response:
        path = memory.file_of(memory.records.get(request.path_params["id"]))
        return FileResponse(path, headers=ASSET_HEADERS, media_type=mimetypes.guess_type(path)[0])

    def get_thumbnail(request: Request) -> Response:
        jpeg = memory.gallery.thumbnail(memory.records.get(request.path_params["id"]))
        return Response(jpeg, headers=ASSET_HEADERS, media_type="image/jpeg")

    def get_picture(request: Request) -> Response:
        record = memory.records.get(request.path_params["id"])
        asked = FrameTime.parse(parameters(request))
        if not (shown := memory.gallery.frame(record, asked.seconds, asked.box)):
            raise NotFound(f"{record.id} has no picture.")
        return Response(shown[0], headers=ASSET_HEADERS, media_type="image/jpeg")

    def pdf_of(request: Request) -> Path:
        record = memory.records.get(request.path_params["id"])
        if (path := memory.file_of(record)).suffix != ".pdf":
            raise NotFound(f"{record.id} is no PDF, so it has no pages to show.")
        return path

    def get_page(request: Request) -> Response:
        jpeg = memory.pages.jpeg(pdf_of(request), PageNumber.parse(parameters(request)).number)
        return Response(jpeg, headers=ASSET_HEADERS, media_type="image/jpeg")

    def export(page: ExportPage) -> dict[str, Any]:
        records, after = memory.records.page(page.after, page.limit)
        return {"records": records, "after": after}

    return [
        Route("/api/files", post_file, methods=["POST"]),
        Route("/api/files/known", post_known_file, methods=["POST"]),
        Route("/api/memories/{id}/asset", get_asset),
        Route("/api/memories/{id}/thumbnail", get_thumbnail),
        Route("/api/memories/{id}/picture", get_picture),
        Route("/api/memories/{id}/pages", lambda request: JSONResponse({"count": memory.pages.count(pdf_of(request))})),
        Route("/api/memories/{id}/page", get_page),
        query_route("/api/export", ExportPage, export),
        action_route("/api/import/exported", ExportedBatch, take_exported),
        Route("/api/import/exported/file", post_exported_file, methods=["POST"]),
    ]
