"""The events that the daemon takes. Hooks and transcripts both make them here, so that a turn comes out the same."""

from __future__ import annotations

import re
import time
from pathlib import Path

from engram.client import project
from engram.client.capture.redaction import clean
from engram.client.capture.state import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_TEXT, MAX_OUTPUT, MAX_INPUT, MAX_PATH, MAX_ID = 90_000, 2000, 2000, 500, 200
PATH_KEYS = ("file_path", "notebook_path")
INPUT_KEYS = ("command", "pattern", "query", "url", "description", "skill", "prompt")
WRITTEN_KEYS = ("new_string", "content", "new_source")
OUTPUT_KEYS = ("stdout", "stderr", "text", "content", "result", "output", "filenames")
WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
TASK_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList")
REFUSED = ("The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied.")
# A daemon of release 0.1.0 refuses an event that has one of these.
NEWER_FIELDS = ("branch", "title", "queued")
INTERRUPTED = "[Request interrupted by user"
NOT_THE_OWNER = (
    *("<task-notification>", "<command-name>", "<command-message>", "<local-command-", "<bash-", "<system-reminder>"),
    INTERRUPTED,
)
OWN_COMMAND = (
    r"(?:^|[\s/\\;&|(])engram(?:\.exe)?[\"']? +"
    r"(?:search|get|timeline|trace|notes|working-memory|briefing|tasks|token|projects|audit)\b"
)


class TurnEvents:
    """Where and when something was said."""

    def __init__(self, session: str, root: Path, prompt_id: str = "", agent: str = "", at: float | None = None) -> None:
        self.root = root
        self.fields: Json = {
            "session": identifier(session),
            "project": project.identify(root),
            "at": iso(time.time() if at is None else at),
            **{name: identifier(value) for name, value in (("prompt_id", prompt_id), ("agent", agent)) if value},
        }

    def event(self, kind: str, **fields: Any) -> Json:
        return {"kind": kind, **self.fields, **fields}

    def said(self, kind: str, text: str, **fields: Any) -> list[Json]:
        return [self.event(kind, text=kept, **fields)] if (kept := clean(text, MAX_TEXT)) else []

    def compacted(self, summary: str) -> list[Json]:
        _, tag, rest = summary.partition("<summary>")
        return self.said("compacted", rest.partition("</summary>")[0] if tag else summary)

    def tool(self, use_id: str, name: str, given: Json, result: Any, failed: bool, data: Json) -> list[Json]:
        """The call, then what it put into words. `data` is the result as fields, where Claude Code gives that.

        Nothing for Engram's own tools, whose results are in the memory already.
        """
        if not use_id or not name or name == "ToolSearch" or is_own_tool(name):
            return []
        from engram.client.capture import secret_commands

        line = next((text_at(given, key) for key in INPUT_KEYS if text_at(given, key)), "")
        paths, said, limit = paths_in(given), [], MAX_OUTPUT
        if failed or name not in (*WRITERS, "Read"):
            output = _text_of(result)
        else:
            output = next((text_at(given, key) for key in WRITTEN_KEYS if text_at(given, key)), "")
        if failed and output.startswith(REFUSED):
            output = REFUSED[0]
        elif name in (*TASK_TOOLS, "AskUserQuestion", "ExitPlanMode") and not failed and "agent" not in self.fields:
            from engram.client.capture import structured_tools

            if name == "AskUserQuestion":
                texts = structured_tools.answers(given, data, output)
                said, output = [event for text in texts for event in self.said("prompt", text)], ""
            elif name == "ExitPlanMode":
                said, output = self.said("reply", structured_tools.approved_plan(given, data, output)), ""
            else:
                line, output, limit = "", structured_tools.task_list(name, given, data, output), MAX_TEXT
        places = " ".join([*paths, text_at(given, "path"), text_at(given, "glob")])
        is_secret = secret_commands.names_secret_file(places) or secret_commands.shows_secrets(line)
        if is_secret or ("engram" in line and re.search(OWN_COMMAND, line)):
            output = ""
        elif name == "Grep" or "grep" in line or "rg " in line:
            output = secret_commands.without_lines_of_secret_files(output)
        fields = {
            "tool_use_id": identifier(use_id),
            "tool": identifier(name),
            "files": [clean(self._relative(path), MAX_PATH) for path in paths],
            "input": clean(secret_commands.without_written_secrets(line), MAX_INPUT),
            "output": clean(output, limit),
        }
        return [self.event("tool", **fields, failed=failed), *said]

    def _relative(self, path: str) -> str:
        for spelling in (Path(path), project.real(path)):
            if spelling.is_relative_to(self.root):
                return spelling.relative_to(self.root).as_posix()
        return path


def is_own_tool(name: str) -> bool:
    return name.startswith("mcp__") and "engram" in name.lower().split("__")[1]


def is_the_owners(prompt: str) -> bool:
    return not prompt.lstrip().startswith(NOT_THE_OWNER)


def words_at_a_refusal(result: Json) -> str:
    """What the owner typed when refusing a tool."""
    text = _text_of(result.get("content")) if result.get("is_error") is True else ""
    said = "".join(re.split(r"[Tt]he user said:\n", text, maxsplit=1)[1:]) if text.startswith(REFUSED) else ""
    # Claude Code writes this one itself.
    return "" if said.startswith("The user wants to clarify") else said.partition("<system-reminder>")[0]


def slash_command(text: str) -> str:
    """A command as it was typed, from a transcript's markup. Claude Code's own ones count only if words follow."""
    if not text.lstrip().startswith(("<command-name>", "<command-message>")):
        return ""
    name, words = (text.partition(f"<command-{tag}>")[2].partition(f"</command-{tag}>")[0] for tag in ("name", "args"))
    return f"{name} {words}".strip() if words.strip() or text.lstrip().startswith("<command-message>") else ""


def paths_in(given: Json) -> list[str]:
    return [path for key in PATH_KEYS if 0 < len(path := text_at(given, key)) < 4096]


def text_at(holder: Any, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def object_at(holder: Any, key: str) -> Json:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def objects_at(holder: Json, key: str) -> list[Json]:
    value = holder.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def identifier(text: str) -> str:
    return clean(text, MAX_ID - 10) or "unnamed"


def iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e6):06}+00:00"


def _text_of(result: Any, depth: int = 0) -> str:
    """The words of a tool's result, without its pictures and bookkeeping."""
    if isinstance(result, str):
        return result
    if isinstance(result, dict) and not result.get("isImage"):
        result = [result.get(key) for key in OUTPUT_KEYS]
    if not isinstance(result, list) or depth > 4:
        return ""
    return "\n".join(filter(None, (_text_of(part, depth + 1) for part in result)))
