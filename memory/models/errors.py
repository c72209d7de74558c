"""Why a model cannot be used."""


class ModelUnavailable(Exception):
    """The message is one sentence for the owner, with the cause and the remedy."""


class ModelDamaged(ModelUnavailable):
    """The prepared files are not as they were written. Discarding the model and fetching it again cures that."""


class EndpointFailed(ModelUnavailable):
    """The message is the cause and the remedy, to follow the endpoint's name."""

    def __init__(self, message: str, *, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class EndpointSlow(EndpointFailed):
    """No answer in time."""


class TextRefused(EndpointFailed):
    """A failure that one of the texts may have caused, as by its length."""
