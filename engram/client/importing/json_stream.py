"""The items of a JSON array that may be larger than memory, one at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from engram.client.importing.errors import Unreadable
from engram.client.importing.sources import Entry, as_text

CHUNK_CHARACTERS, MAX_ITEM_CHARACTERS = 1 << 20, 128 << 20
HEAD_BYTES = 1 << 16
# A number, a literal or an escape that the end of a chunk cuts is no longer than this.
LONGEST_TOKEN = 32
_ARRAY = re.compile(r'\s*(?:\{\s*"conversations"\s*:\s*)?\[')
_BETWEEN = re.compile(r"[\s,]*")


def keys_in_head(entry: Entry) -> set[str]:
    """The keys, at any depth, with which a JSON file begins. Of the files in a folder, only *.json are looked at."""
    if entry.hidden or not (entry.named or entry.path.suffix.lower() in (".json", ".jsonl")):
        return set()
    head = entry.head(HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    found = re.findall(rb'"(\w{1,40})"\s*:', head) if head[:1] in (b"[", b"{") else []
    # That key marks a transcript, which is never an array. In an export it is some tool's argument.
    return {name.decode() for name in set(found)} - ({"sessionId"} if head[:1] == b"[" else set())


def items(entry: Entry, on_read: Callable[[int], None] = lambda _: None) -> Iterator[Any]:
    """A file with one object, or one on each line, counts as an array of those.

    Raises:
        Unreadable: at the first damage, after the items before it.
    """
    decoder, number = json.JSONDecoder(strict=False), 1
    with entry.open() as raw:
        file = as_text(raw)
        buffer = file.read(CHUNK_CHARACTERS)
        on_read(len(buffer))
        at = opening.end() if (opening := _ARRAY.match(buffer)) else 0
        while True:
            at = between.end() if (between := _BETWEEN.match(buffer, at)) else at
            if opening and buffer.startswith("]", at):
                return
            try:
                item, at = decoder.raw_decode(buffer, at)
            except json.JSONDecodeError as error:
                if error.pos < len(buffer) - LONGEST_TOKEN and not error.msg.startswith("Unterminated"):
                    raise Unreadable(f"its item {number:,} is not valid JSON ({error.msg})") from None
                if len(buffer) - at > MAX_ITEM_CHARACTERS:
                    raise Unreadable(f"its item {number:,} is larger than {MAX_ITEM_CHARACTERS >> 20} MB") from None
                # Doubling keeps the time linear in the size of an item.
                if more := file.read(max(CHUNK_CHARACTERS, len(buffer) - at)):
                    buffer, at = buffer[at:] + more, 0
                    on_read(len(more))
                elif opening or at < len(buffer):
                    raise Unreadable(f"it is cut short or damaged at item {number:,}; download it again") from None
                else:
                    return
            except (RecursionError, ValueError) as error:
                raise Unreadable(f"its item {number:,} is not valid JSON ({error})") from None
            else:
                yield item
                number += 1
