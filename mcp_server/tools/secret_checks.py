"""How the tools recognise secrets. The rules are the client's, which the server may not import, so they are given."""

from collections.abc import Callable
from dataclasses import dataclass

KEY_WARNING = (
    "Warning: this seems to hold a secret key. It is stored as written, and will be in backups and search results. "
    "Unless the user wants that, remove it now."
)


@dataclass(frozen=True)
class SecretChecks:
    holds_a_key: Callable[[str], bool] = lambda text: False
    is_secret_file: Callable[[str, bytes], bool] = lambda name, content: False
