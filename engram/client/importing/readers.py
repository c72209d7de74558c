"""The table of what `engram import` reads. To add a program, write its `find` and `read`, and add a row."""

from collections.abc import Callable
from dataclasses import dataclass

from engram.client.importing import (
    auto_memory,
    chatgpt,
    claude_ai,
    claude_mem,
    engram_export,
    mempalace,
    takeout,
    transcripts,
    vault,
)
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources


@dataclass(frozen=True)
class Reader:
    """`find` picks its own files from `Sources.unclaimed`, by their content. `read` is given those, if there are any.

    What no row picks is counted as incidental. `read` may raise `Unreadable`.
    """

    name: str  # in `--json`
    title: str
    find: Callable[[Sources], list[Entry]]
    read: Callable[[Sources, list[Entry], Sink], None]
    from_engram: bool = False  # Only Engram's own records are not redacted, and keep their kinds and pins.
    by_default: bool = False  # It also runs when no path is named, on Claude Code's folder.
    extras: str = (
        ""  # matches the names of an export's other parts, which may be named with it and hold nothing to read
    )


# Each row sees what those above it left, so the least particular come last.
READERS = (
    Reader("engram", "Engram's own export", engram_export.find, engram_export.read),
    Reader("chatgpt", "a ChatGPT export", chatgpt.find, chatgpt.read, extras=chatgpt.EXTRAS),
    Reader("claude.ai", "a claude.ai export", claude_ai.find, claude_ai.read, extras=claude_ai.EXTRAS),
    Reader("claude-code", "Claude Code's transcripts", transcripts.find, transcripts.read, by_default=True),
    Reader("auto-memory", "Claude Code's auto-memory", auto_memory.find, auto_memory.read, by_default=True),
    # After the transcripts, of which these may hold shorter copies.
    Reader("claude-mem", "claude-mem's database", claude_mem.find, claude_mem.read),
    Reader("mempalace", "a MemPalace store", mempalace.find, mempalace.read),
    Reader("takeout", "Google Photos from Takeout", takeout.find, takeout.read, extras=takeout.EXTRAS),
    Reader("vault", "Markdown notes or an Obsidian vault", vault.find, vault.read),
)  # fmt: skip
