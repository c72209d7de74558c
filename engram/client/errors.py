"""What a client raises. Each message is one line that says what to do."""


class Failure(Exception):
    """The command cannot do what was asked."""


class Unreachable(Failure):
    """No daemon took the connection, so the request was never sent and is safe to repeat."""


class Refused(Failure):
    """The daemon answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def in_words(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
