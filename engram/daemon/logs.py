"""The daemon's log: plain lines, or lines with priorities where standard error is the journal."""

import logging
import os
import sys
import traceback

OWN = ("body", "creature", "engram", "mcp_server", "memory", "workers")
PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class JournalFormatter(logging.Formatter):
    """The journal outlives `forget`, so it gets no exception or library message, which may quote a memory."""

    def format(self, record: logging.LogRecord) -> str:
        if record.name.partition(".")[0] in (*OWN, "uvicorn"):
            lines = record.getMessage().splitlines()
        else:
            lines = [f"{record.name} reported a problem at {record.filename}:{record.lineno}."]
        if record.exc_info and record.exc_info[1]:
            lines += _describe(record.exc_info[1])
        return "\n".join(f"<{PRIORITIES.get(record.levelno, 7)}>{line}" for line in lines)


def set_up_logging() -> None:
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(JournalFormatter() if _writes_to_journal() else plain)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in OWN:
        logging.getLogger(package).setLevel(logging.INFO)


def _writes_to_journal() -> bool:
    # A desktop's terminals inherit the variable, though their output goes elsewhere.
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def _describe(error: BaseException) -> list[str]:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "strerror", None)
    frames = [f"  {at.filename}:{at.lineno} in {at.name}" for at in traceback.extract_tb(error.__traceback__)]
    return [*frames, type(error).__name__ + (f": {code}" if code else "")]
