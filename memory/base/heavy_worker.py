"""The one child process for memory-hungry or crash-prone work: preparing a model, parsing, OCR, transcription."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from workers import Worker

IDLE_SECONDS = 20.0
ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    # The other cores are for the body and for searches.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class HeavyWorker:
    def run(self, function: str, *args: Any) -> Any:
        """Calls "module:function", so that only this child ever imports the module."""
        return pkgutil.resolve_name(function)(*args)


def heavy_worker(environment: Mapping[str, str] | None = None) -> Worker:
    """Use it as `call("run", "module:function", *args, deadline=...)`. It gives its memory back by exiting."""
    return Worker(
        "heavy",
        "memory.base.heavy_worker:HeavyWorker",
        idle_seconds=IDLE_SECONDS,
        expendable=True,
        environment={**ENVIRONMENT, **(environment or {})},
    )
