"""The folder of prepared models, which any number of daemons may share.

minilm/             a prepared model; it appears by one rename, after everything in it was synced
.minilm.lock        held by whoever is fetching or discarding it
.minilm.downloads/  what has arrived so far, kept only until the model is prepared
.minilm.draft/      the model while it is being prepared or removed
"""

import contextlib
import errno
import logging
import math
import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from memory.models.catalogue import MEGABYTE, Model
from memory.models.checksums import CHECKSUMS
from memory.models.errors import ModelUnavailable
from memory.models.picture_gate import PictureGate
from workers import Worker, WorkerError, WorkerFailed

DOWNLOAD = "memory.models.install.download:download"
PREPARE = "memory.models.install.prepare:prepare"
FIT_GATE = "memory.models.picture_gate:fit_and_save"
DOWNLOAD_SECONDS = 12 * 3600.0  # the largest model at 20 kB/s
PREPARE_SECONDS = 3600.0
# The HTTP client's own time-out notices most stalls. This is for the rest, and allows for hashing on an SD card.
STALL_SECONDS = 600.0
LOCK_POLL_SECONDS = 0.25
DOWNLOAD_SHARE = 0.95
# Left free for memories after a download.
SPARE_BYTES = 100 * MEGABYTE
log = logging.getLogger(__name__)


class ModelCache:
    """Finds, fetches and discards models. Every method may be called from any thread."""

    def __init__(self, folder: Path, heavy: Worker, *, monotonic: Callable[[], float] = time.monotonic) -> None:
        self.folder = folder.absolute()
        self._heavy = heavy
        self._monotonic = monotonic
        self._fetching: list[Model] = []

    def path(self, model: Model) -> Path | None:
        """The model's folder, if it is prepared."""
        folder = self.folder / model.name
        return folder if os.path.isfile(folder / CHECKSUMS) else None  # noqa: PTH113 - Path raises if unreadable

    def progress(self, model: Model) -> float | None:
        """From 0 to 1 while a fetch runs, also one that waits for another daemon to do the work."""
        if model not in self._fetching:
            return None
        if self.path(model):
            return 1.0
        if self._draft(model).exists():
            return DOWNLOAD_SHARE
        return DOWNLOAD_SHARE * min(1.0, self._downloaded_bytes(model) / model.download_bytes)

    def downloads(self) -> dict[str, float]:
        """The share done of each fetch under way, by the model's title."""
        shares = {model.title: self.progress(model) for model in list(self._fetching)}
        return {title: round(share, 3) for title, share in shares.items() if share is not None}

    def fetch(self, model: Model) -> Path:
        """Returns the model's folder, first downloading and preparing it if need be, which can take hours.

        Raises:
            ModelUnavailable: with the cause and the remedy. A later call carries on with what was downloaded.
        """
        if folder := self.path(model):
            return folder
        self._fetching.append(model)
        try:
            with self._locked(model):
                if not self.path(model):
                    self._make(model)
        except (OSError, WorkerError) as error:
            raise self._explain(model, error) from error
        finally:
            self._fetching.remove(model)
        return self.folder / model.name

    def add_picture_gate(self, model: Model) -> None:
        """Fits the gate of a prepared text model that has none. If that fails, no query skips the picture model."""
        if (folder := self.path(model)) and not PictureGate.load(folder) and os.access(folder, os.W_OK):
            try:
                self._heavy.call("run", FIT_GATE, model, folder, deadline=PREPARE_SECONDS)
            except WorkerError as error:
                log.info("The picture gate was not fitted (%s).", error)

    def discard(self, model: Model) -> None:
        """Removes a prepared model, so that the next fetch makes it afresh.

        Raises:
            ModelUnavailable: if the folder cannot be changed.
        """
        if not self.path(model):
            return
        try:
            with self._locked(model):
                self._clear(model)
        except OSError as error:
            raise ModelUnavailable(
                f"The {model.title} could not be removed ({error}); delete {self.folder / model.name} by hand."
            ) from error

    def _make(self, model: Model) -> None:
        downloads, draft = self._downloads(model), self._draft(model)
        self._clear(model)
        if shutil.disk_usage(self.folder).free < _bytes_needed(model) - self._downloaded_bytes(model):
            raise self._disk_too_full(model)
        downloads.mkdir(exist_ok=True)
        run = partial(self._heavy.call, "run")
        try:
            run(DOWNLOAD, model, downloads, deadline=DOWNLOAD_SECONDS, watch=self._stall_watch(model))
            run(PREPARE, model, downloads, draft, self.folder / model.name, deadline=PREPARE_SECONDS)
        except WorkerFailed as error:
            if _is_disk_full(error):
                _remove(downloads)
            raise
        finally:
            _remove(draft)

    def _clear(self, model: Model) -> None:
        draft = self._draft(model)
        _remove(draft)
        with contextlib.suppress(FileNotFoundError):
            (self.folder / model.name).rename(draft)
        _remove(draft)

    def _stall_watch(self, model: Model) -> Callable[[], None]:
        seen, since = -1, 0.0

        def watch() -> None:
            nonlocal seen, since
            if (size := self._downloaded_bytes(model)) != seen:
                seen, since = size, self._monotonic()
            elif self._monotonic() - since > STALL_SECONDS:
                raise ModelUnavailable(
                    f"The download of the {model.title} has stalled; "
                    "check the network, and it will carry on where it stopped."
                )

        return watch

    def _locked(self, model: Model) -> contextlib.AbstractContextManager[object]:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / f".{model.name}.lock")
        try:
            return lock.acquire(timeout=DOWNLOAD_SECONDS + PREPARE_SECONDS, poll_interval=LOCK_POLL_SECONDS)
        except Timeout:
            raise ModelUnavailable(
                f"Another Engram has been fetching the {model.title} into {self.folder} for hours; restart that one."
            ) from None

    def _explain(self, model: Model, error: OSError | WorkerError) -> ModelUnavailable:
        if isinstance(error, WorkerFailed) and error.kind == ModelUnavailable.__name__:
            return ModelUnavailable(str(error))
        if _is_disk_full(error):
            return self._disk_too_full(model)
        if isinstance(error, OSError) or str(error).startswith("[Errno"):
            return ModelUnavailable(
                f"The {model.title} could not be written to {self.folder} ({error}); "
                "make that folder writable or choose another."
            )
        return ModelUnavailable(
            f"The {model.title} could not be prepared ({error}); check that the machine has memory free, and try again."
        )

    def _disk_too_full(self, model: Model) -> ModelUnavailable:
        return ModelUnavailable(
            f"The disk is too full for the {model.title}; "
            f"it needs {math.ceil(_bytes_needed(model) / MEGABYTE)} MB free in {self.folder}."
        )

    def _downloaded_bytes(self, model: Model) -> int:
        total = 0
        for file in model.files:
            with contextlib.suppress(OSError):
                total += (self._downloads(model) / file.name).stat().st_size
        return total

    def _downloads(self, model: Model) -> Path:
        return self.folder / f".{model.name}.downloads"

    def _draft(self, model: Model) -> Path:
        return self.folder / f".{model.name}.draft"


def _bytes_needed(model: Model) -> int:
    return model.download_bytes + model.converted_bytes + SPARE_BYTES


def _is_disk_full(error: Exception) -> bool:
    # By its text, which is all that is left of an error from the worker.
    return any(f"[Errno {code}]" in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
