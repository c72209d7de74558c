"""Turns checked downloads into a prepared model, which appears whole or not at all. For the heavy worker."""

import pkgutil
import shutil
from pathlib import Path

from memory.base.fsync import sync_path
from memory.models.catalogue import Model
from memory.models.checksums import record_checksums


def prepare(model: Model, downloads: Path, draft: Path, destination: Path) -> None:
    draft.mkdir()
    if model.converter:
        pkgutil.resolve_name(model.converter)(downloads, draft)
    else:
        for file in model.files:
            (downloads / file.name).rename(draft / file.name)
    record_checksums(draft)
    for path in (*draft.iterdir(), draft):
        sync_path(path)
    shutil.rmtree(downloads)  # first, because nothing would come back for them once the model is there
    draft.rename(destination)
    sync_path(destination.parent)
