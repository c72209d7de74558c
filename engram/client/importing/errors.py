"""What reading another program's file may raise, and how that is told."""

import sqlite3
import zipfile
import zlib

from engram.client.files.upload import BadFile


class Unreadable(BadFile):
    """This source cannot be read. The message is the reason, and others may still be read."""


# zipfile raises NotImplementedError for a compression that it lacks, and EOFError for a file that was cut short.
READ_ERRORS = (BadFile, OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, sqlite3.Error)


def reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError):
        return f"the zip is damaged or incomplete ({error}); download it again"
    if isinstance(error, NotImplementedError):
        return f"{str(error).lower()}; unpack the zip and name the folder"
    return f"the database cannot be read ({error})" if isinstance(error, sqlite3.Error) else str(error)
