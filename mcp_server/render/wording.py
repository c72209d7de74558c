"""Pieces that all answers share."""

import re
from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]
_OUR_TAG = re.compile(r"<(?=\s*+/?\s*+recalled)", re.IGNORECASE)


def recalled(text: str) -> str:
    """Marks stored text as data, in a way that the text itself cannot undo."""
    return "<recalled>\n" + _OUR_TAG.sub("&lt;", text) + "\n</recalled>"


def one_line(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def simulated_note(result: Json) -> str:
    return " The body is simulated." if result["simulated"] else ""
