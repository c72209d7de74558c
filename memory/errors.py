"""What the memory raises. Each message is a sentence that its reader can act on."""

import difflib
from collections.abc import Iterable

from pydantic import ValidationError


class MemoryFault(Exception):
    """The base of them all."""


class BadInput(MemoryFault, ValueError):
    """A field, filter or file that cannot be used."""


class TooLarge(BadInput):
    """Past a stated limit."""


class NotFound(MemoryFault, LookupError):
    """No such memory."""


class Forgotten(MemoryFault):
    """An automatic import met something that the owner has erased."""


class StorageFull(MemoryFault):
    """The disk is full; nothing was written."""


class FolderUnusable(MemoryFault):
    """The data folder is taken by another process, damaged, or from a newer release."""


class DatabaseDamaged(MemoryFault):
    """Part of the open database cannot be read."""


class Busy(MemoryFault):
    """Not now, but perhaps in a moment."""


class FolderNotEmpty(MemoryFault):
    """A restore would replace memories, and was not told to."""


class Unreadable(MemoryFault):
    """A stored file that no further attempt would make sense of."""


def explain(error: ValidationError, known: Iterable[str] = ()) -> str:
    """Pydantic's findings as one line that names each field. `known` names are offered in place of misspelt ones."""
    names = list(known)
    findings = []
    for finding in error.errors()[:5]:
        name = ".".join(str(part)[:60] for part in finding["loc"])
        if finding["type"] == "extra_forbidden":
            close = difflib.get_close_matches(name, names, n=1)
            findings.append(f"{name} is unknown" + (f" (did you mean {close[0]}?)" if close else ""))
        elif finding["type"] == "missing":
            findings.append(f"{name} is required")
        else:
            message = finding["msg"].removeprefix("Value error, ").replace("Input should", "should")
            findings.append(f"{name}: {message}" if name else message)
    return "; ".join(findings)


def quoted(text: str) -> str:
    """A caller's text, short enough for an error message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


# The status reports these, so background loops do not log them.
STORAGE_ERRORS = (StorageFull, DatabaseDamaged)
