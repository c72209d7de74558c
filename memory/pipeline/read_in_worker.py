"""Reads a file and prepares it for storing. Runs in the heavy worker, so a long book costs the daemon little."""

from dataclasses import dataclass
from typing import Any

from memory.inputs import MAX_TEXT_CHARACTERS
from memory.readers import ReadResult
from memory.store import passage_table
from memory.store.extracted import Location
from memory.text.key_phrases import key_phrases, opening


@dataclass(kw_only=True)
class FileContents(ReadResult):
    """The sections are joined into `text`. `passages` are those of `text`, each with its keywords."""

    text: str
    locations: list[Location]
    passages: dict[str, str]
    phrases: list[str]


def read_contents(*arguments: Any) -> FileContents:
    """Takes the arguments of `read`."""
    from memory.readers.read import read  # The daemon imports this module too, for `FileContents`.

    result = read(*arguments)
    pieces: list[str] = []
    locations: list[Location] = []
    length = 0
    for section in result.sections:
        if not (piece := section.text.strip()):
            continue
        locations.append(Location(length, section.where, section.seconds))
        pieces.append(piece + ("\n\n" if section.seconds is None else " "))
        if (length := length + len(pieces[-1])) > MAX_TEXT_CHARACTERS:
            result.problem = result.problem or f"only its first {MAX_TEXT_CHARACTERS:,} characters are kept as text"
            break
    text = "".join(pieces)[:MAX_TEXT_CHARACTERS].rstrip()
    result.sections, result.title = [], opening(result.title or "") or None
    passages = {passage: passage_table.keywords(passage) for passage in passage_table.cut(text, locations)}
    phrases = key_phrases(result.prose or text)
    return FileContents(**vars(result), text=text, locations=locations, passages=passages, phrases=phrases)
