"""Finds, in a hook event, the files that the owner attached or Claude made. `uploads` sends them."""

import os
import re
import time
from pathlib import Path

from engram.client import project
from engram.client.capture import events
from engram.client.capture.events import object_at, objects_at, text_at
from engram.client.capture.state import Json

MEDIA = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".avif", ".bmp", ".tif", ".tiff", ".svg"),
    *(".mp4", ".mov", ".webm", ".mkv", ".mp3", ".wav", ".m4a", ".flac", ".ogg", ".pdf", ".docx", ".pptx", ".xlsx"),
)
MAX_FILES, SEARCHED_CHARACTERS, MAX_CANDIDATES = 10, 8000, 100
# File systems round times, and a hook starts a little after its tool has ended.
SLACK_SECONDS = 3.0
MAX_RUN_MS = 7 * 86_400_000


def attached(payload: Json, prompt: str, cwd: str) -> list[Path]:
    """What was pasted or dropped, and media named with @. `prompt` is without its private passages."""
    names = [text_at(one, "file_path") for one in objects_at(payload, "attachments")]
    if "@" in prompt:
        mentions = re.findall(r'(?<!\S)@(?:"([^"\n]{1,500})"|(\S{1,500}))', prompt)
        names += [name for quoted, bare in mentions if _is_media(name := quoted or bare.rstrip(".,;:!?)"))]
    return _existing(names, cwd)[:MAX_FILES]


def made(payload: Json, cwd: str) -> list[Path]:
    """Media that the tool wrote, or that a command names and that changed while it ran."""
    tool, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
    if tool == "Write":
        return _existing([name for name in events.paths_in(given) if _is_media(name)], cwd)
    if tool not in ("Bash", "PowerShell"):
        return []
    printed = text_at(payload.get("tool_response"), "stdout")[-SEARCHED_CHARACTERS:]
    text = f"{text_at(given, 'command')[:SEARCHED_CHARACTERS]}\n{printed}"
    lowered = text.lower()
    # Git lists the files that it checks out, which look new but are not.
    if not any(suffix in lowered for suffix in MEDIA) or text.startswith("git "):
        return []
    words = re.split(r"""[\s"'=<>(),;]+""", text) + re.split(r"""["'\n]""", text)
    duration = payload.get("duration_ms")
    seconds = duration / 1000 if isinstance(duration, int | float) and 0 <= duration < MAX_RUN_MS else 0
    since = time.time() - SLACK_SECONDS - seconds
    named = _existing([word.rstrip(".") for word in words if _is_media(word.rstrip("."))], cwd)
    return [path for path in named if path.stat().st_mtime >= since][:MAX_FILES]


def _is_media(name: str) -> bool:
    return name.lower().endswith(MEDIA)


def _existing(names: list[str], cwd: str) -> list[Path]:
    # Unlike pathlib's, these two raise nothing for a name that cannot be a file's.
    possible = [name for name in dict.fromkeys(names) if name.isprintable()][:MAX_CANDIDATES]
    paths = (project.real(Path(cwd, os.path.expanduser(name))) for name in possible)  # noqa: PTH111
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113
