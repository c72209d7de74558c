"""The exceptions whose message is shown to the caller, and the HTTP status of each."""

from body import BadCommand, PartUnavailable
from memory.errors import (
    BadInput,
    Busy,
    DatabaseDamaged,
    FolderNotEmpty,
    Forgotten,
    NotFound,
    StorageFull,
    TooLarge,
    Unreadable,
)

# The first that fits is taken.
STATUS: dict[type[Exception], int] = {
    NotFound: 404,
    TooLarge: 413,
    BadInput: 400,
    BadCommand: 400,
    PartUnavailable: 409,
    Busy: 409,
    FolderNotEmpty: 409,
    Forgotten: 410,
    Unreadable: 422,
    DatabaseDamaged: 503,
    StorageFull: 507,
}
EXPECTED = tuple(STATUS)
UNEXPECTED = "Engram hit an error of its own. The daemon's log has the details; `engram status` may show the cause."


def status_of(error: Exception) -> int:
    return next(status for kind, status in STATUS.items() if isinstance(error, kind))
