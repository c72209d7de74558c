"""Why a model cannot be used."""


class ModelUnavailable(Exception):
    """The message is one sentence for the owner, with the cause and the remedy."""


class ModelDamaged(ModelUnavailable):
    """The prepared files are not as they were written. Discarding the model and fetching it again cures that."""
