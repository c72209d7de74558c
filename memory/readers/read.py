"""Calls the reader for a file. Only for the heavy worker: a parser may hang, crash or run out of memory."""

import contextlib
import errno
import importlib
from collections.abc import Sequence
from pathlib import Path

from defusedxml import DefusedXmlException
from PIL import Image

from memory.errors import Unreadable
from memory.models.errors import ModelDamaged
from memory.readers import limits, signatures
from memory.readers.formats import format_of
from memory.readers.result import ReadResult, ResultBuilder, TextLimitReached
from memory.settings import ENCODINGS

# These are the machine's faults and not the file's, so another attempt may succeed.
TEMPORARY_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENOMEM, errno.EROFS)


def read(
    path: Path,
    extension: str,
    out: Path,
    speech_model: Path | None,
    ocr: bool = True,
    encodings: Sequence[str] = ENCODINGS,
) -> ReadResult:
    """Writes the frames and the thumbnail into `out`. A file that fails part of the way keeps what was read.

    Raises:
        Unreadable: with the reason, if nothing could be read.
        ModelDamaged: if the speech model has to be fetched again.
    """
    return fill(ResultBuilder(out, speech_model, ocr, encodings), path, extension)


def fill(builder: ResultBuilder, path: Path, extension: str) -> ReadResult:
    if not path.is_file():
        raise Unreadable("its file is missing")
    if not path.stat().st_size:
        raise Unreadable("the file is empty")
    if not (reader := format_of(extension).reader):
        raise Unreadable(f"there is no reader for {extension} files")
    with path.open("rb") as file:
        if signatures.is_locked_office(file):
            raise Unreadable("the document is locked with a password")
    Image.MAX_IMAGE_PIXELS = limits.JPEG_PIXELS
    try:
        with contextlib.suppress(TextLimitReached):
            importlib.import_module(f"memory.readers.{reader}").read(path, extension, builder)
    except Exception as error:
        if isinstance(error, ModelDamaged) or (isinstance(error, OSError) and error.errno in TEMPORARY_ERRORS):
            raise
        if not (builder.result.sections or builder.result.frames):
            raise Unreadable(_reason(error, extension)) from error
        builder.report(f"it was read only in part: {_reason(error, extension)}")
    return builder.finish()


def _reason(error: Exception, extension: str) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"reading it needs {error.name}, from the media extra: pip install 'engram-pi[media]'"
    if isinstance(error, ImportError):
        return f"a library of the media extra does not load ({error})"
    if isinstance(error, DefusedXmlException) or isinstance(error.__cause__, DefusedXmlException):
        return "it declares XML entities, which could expand without limit or name other files"
    if isinstance(error, MemoryError):
        return "reading it takes more memory than there is"
    # FFmpeg's and the system's errors would otherwise name the path.
    detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return f"the {extension.upper()} file is damaged or cut off ({detail[:120]})"
