"""Text cut to one line, or marked as data.

It is outside `memory`, because the command line uses it, and importing that package would slow every command.
"""

import re

# Shown with a record whose source is `heard`. Anyone may have said it.
HEARD = "heard in the room"


def marked(text: str, tag: str = "engram-memory") -> str:
    """Marks stored text as data, in a way that the text itself cannot undo. Tools use the tag `recalled`."""
    escaped = re.sub(rf"<(?=\s*+/?\s*+{tag})", "‹", text, flags=re.IGNORECASE)
    return f"<{tag}>\n{escaped}\n</{tag}>"


def clipped(text: str, limit: int) -> str:
    """On one line, cut at a word."""
    text = " ".join(text[: limit * 20].split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else max(0, limit - 1)].rstrip(",;:") + "…"
