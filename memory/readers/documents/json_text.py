"""JSON and JSON lines, laid out as written but with each string as the text that it stands for."""

import contextlib
import json
import re
from pathlib import Path

from memory.readers.documents import plain
from memory.readers.result import ResultBuilder

# String by string, so that a file with comments, or one that is cut off, is read too.
STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
BASE64 = re.compile(r'"(?:data:[\w/+.-]+;base64,)?(?=.{0,200}\d)(?:[A-Za-z0-9+/=]{60,}+\n?)++"')
MIN_BASE64_CHARACTERS = 1000


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    builder.add_text(STRING.sub(_unescaped, plain.whole_text(path, builder)))


def _unescaped(match: re.Match[str]) -> str:
    text = match[0]
    if "\\" in text:
        with contextlib.suppress(ValueError):
            text = f'"{json.loads(text, strict=False)}"'
            if "\\u00" in match[0]:  # Facebook's and Instagram's exports escape each byte of UTF-8.
                text = text.encode("latin-1").decode()
    return '"(binary data)"' if len(text) > MIN_BASE64_CHARACTERS and BASE64.fullmatch(text) else text
