"""Pieces that all answers share."""

from collections.abc import Mapping
from typing import Any

from workers.excerpts import HEARD, marked

Json = Mapping[str, Any]


def recalled(text: str) -> str:
    return marked(text, "recalled")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def heard_note(record: Json) -> str:
    return f" [{HEARD}]" if record.get("source") == "heard" else ""


def simulated_note(result: Json) -> str:
    return " The body is simulated." if result["simulated"] else ""
