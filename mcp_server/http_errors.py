"""The exceptions whose message is shown to the caller, and the HTTP status of each."""

from body import BadCommand, PartUnavailable
from memory import errors

# The first that fits is taken.
STATUS: dict[type[Exception], int] = {
    errors.NotFound: 404,
    errors.TooLarge: 413,
    errors.BadInput: 400,
    BadCommand: 400,
    PartUnavailable: 409,
    errors.Busy: 409,
    errors.FolderNotEmpty: 409,
    errors.Forgotten: 410,
    errors.Unreadable: 422,
    errors.DatabaseDamaged: 503,
    errors.StorageFull: 507,
}
EXPECTED = tuple(STATUS)
UNEXPECTED = "Engram hit an error of its own. The daemon's log has the details; `engram status` may show the cause."
