"""Draws a PDF's pages on demand, in a child process of its own. Nothing is kept, so nothing outlives the file."""

import contextlib
import io
from pathlib import Path
from typing import Any

import psutil

from memory.base.heavy_worker import ENVIRONMENT
from memory.errors import Unreadable
from memory.settings import MEGABYTE
from workers import Worker, WorkerError

DEADLINE_SECONDS = 60.0
IDLE_SECONDS = 60.0
PAGE_SIDE = 1568


class PageWorker:
    def __init__(self, limit_mb: int) -> None:
        self._limit_mb = limit_mb
        target = "memory.readers.page_worker:Pages"
        self._worker = Worker(
            "pages", target, idle_seconds=IDLE_SECONDS, expendable=True, awaited=True, environment=ENVIRONMENT
        )

    def count(self, path: Path) -> int:
        return int(self._call("count", path))

    def jpeg(self, path: Path, number: int) -> bytes:
        return bytes(self._call("jpeg", path, number))

    def close(self) -> None:
        self._worker.close()

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._worker.call(method, *arguments, deadline=DEADLINE_SECONDS, watch=self._check_memory)
        except WorkerError as error:
            raise Unreadable(f"This PDF cannot be shown: {error}") from None

    def _check_memory(self) -> None:
        with contextlib.suppress(psutil.Error):
            if (pid := self._worker.pid) and psutil.Process(pid).memory_info().rss > self._limit_mb * MEGABYTE:
                raise Unreadable(f"This page takes more than {self._limit_mb} MB of memory (files.worker_mb).")


class Pages:
    """Runs in the worker."""

    def count(self, path: Path) -> int:
        with _opened(path) as document:
            return len(document)

    def jpeg(self, path: Path, number: int) -> bytes:
        with _opened(path) as document:
            if number > len(document):
                raise Unreadable(f"its last page is {len(document):,}")
            document.init_forms()  # so that what was typed into a form is drawn
            page = document[number - 1]
            image = page.render(scale=PAGE_SIDE / max(page.get_size())).to_pil().convert("RGB")
        image.save(encoded := io.BytesIO(), "JPEG", quality=85)
        return encoded.getvalue()


def _opened(path: Path) -> contextlib.closing[Any]:
    import pypdfium2

    return contextlib.closing(pypdfium2.PdfDocument(path))
