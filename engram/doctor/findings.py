"""A finding, and the two forms of a report: for the terminal, and for a bug report."""

import platform
import re
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib import metadata
from typing import Any

from engram import __version__
from memory.api import Check, Level

LIBRARIES = (
    "adafruit-circuitpython-dht chromadb gpiozero lgpio mcp numpy onnxruntime picamera2 pyttsx3 rpi-hardware-pwm "
    "rpi-ws281x simplejpeg tokenizers"
)
LABELS = {"ok": "ok", "note": "note", "warning": "WARNING", "fault": "FAULT"}
# A token that was put into an address comes back in the message about that address.
_SECRET = re.compile(r"(?<=token=)[^\s&'\"]+|(?<=://)[^\s/]+(?=@)|\b[0-9a-f]{48}\b", re.IGNORECASE)


@dataclass(frozen=True)
class Finding(Check):
    """`private` may quote a memory, so it is shown in the terminal and left out of a bug report."""

    private: str = ""


def diagnosis(topic: str, lead: str, reason: str, level: Level = "fault") -> Finding:
    """Splits a driver's "cause; remedy", ignoring semicolons in a library's message in brackets."""
    depth = 0
    for index, character in enumerate(reason):
        depth += (character == "(") - (character == ")")
        if depth <= 0 and reason.startswith("; ", index):
            remedy = reason[index + 2 :]
            return Finding(topic, level, f"{lead} {reason[:index]}.", f"{remedy[:1].upper()}{remedy[1:]}.")
    return Finding(topic, level, f"{lead} {reason}.", "Check its wiring, its power and its settings.")


def failure(topic: str, error: Exception) -> Finding:
    """From a message whose first sentence is the cause, and whose rest is the remedy."""
    cause, _, remedy = str(error).partition(". ")
    return Finding(topic, "fault", cause.rstrip(".") + ".", remedy or "Put that right and run `engram doctor` again.")


def count(findings: Iterable[Finding], level: Level) -> int:
    return sum(finding.level == level for finding in findings)


def as_text(finding: Finding, width: int) -> str:
    head = f"{LABELS[finding.level]:<8}{finding.topic:<10}"
    indent = " " * len(head)
    paragraphs = [(head, f"{finding.text} {finding.private}"), (f"{indent}-> ", finding.remedy)]
    return "\n".join(
        textwrap.fill(
            text,
            max(width, 50),
            initial_indent=first,
            subsequent_indent=" " * len(first),
            break_long_words=False,
            break_on_hyphens=False,
        )
        for first, text in paragraphs
        if text
    )


def as_report(findings: list[Finding], tokens: Iterable[str]) -> dict[str, Any]:
    secrets = [token for token in tokens if len(token) >= 8]

    def censored(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[hidden]")
        return _SECRET.sub("[hidden]", text)

    return {
        "faults": count(findings, "fault"),
        "warnings": count(findings, "warning"),
        "findings": [
            {key: censored(text) for key, text in asdict(each).items() if key != "private"} for each in findings
        ],
        "engram": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "libraries": {name: _version(name) for name in LIBRARIES.split()},
    }


def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
