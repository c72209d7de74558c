"""Markdown as plain sentences."""

import re

MAX_LINE, MAX_SENTENCE, MAX_SENTENCES = 4000, 600, 150
_FENCE = re.compile(r"\s*(```|~~~)")
_NOT_PROSE = re.compile(r"\s*(#{1,6}\s|\||>|[-=*_]{3,}\s*$|</?[\w-]+>\s*$)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s+(?:\[[ x]\]\s+)?")
_LINK = re.compile(r"\[([^][]{1,200})\]\([^()\s]{1,500}\)")
_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+|(?<=[。！？])")


def sentences(text: str) -> list[str]:
    """Without code blocks, tables, headings and quotations. Of a very long text, its start and its end."""
    found: list[str] = []
    in_code = False
    for line in text.splitlines():
        if _FENCE.match(line):
            in_code = not in_code
        elif not in_code and not _NOT_PROSE.match(line := line[:MAX_LINE]):
            line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
            plain = " ".join(_LINK.sub(r"\1", line).replace("**", "").split())
            found.extend(part[:MAX_SENTENCE] for part in _END.split(plain) if any(map(str.isalpha, part)))
    half = MAX_SENTENCES // 2
    return found if len(found) <= MAX_SENTENCES else [*found[:half], *found[-half:]]


def options(text: str) -> list[str]:
    """The items of a numbered or lettered list."""
    items = re.findall(r"^[ #*]{0,8}(?:Option )?(?:\d|[A-D])[.):]\**[ ]+(.+)", text, re.MULTILINE)
    return [item.replace("**", "")[:MAX_SENTENCE] for item in items]
