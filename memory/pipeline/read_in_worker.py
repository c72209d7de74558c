"""Reads a file and prepares it for storing. Runs in the heavy worker, so a long book costs the daemon little."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memory.inputs import MAX_TEXT_CHARACTERS
from memory.store import passage_table
from memory.store.extracted import Location
from memory.text.key_phrases import key_phrases, opening


@dataclass(frozen=True)
class FileContents:
    """`passages` are those of `text`, each with its keywords."""

    text: str
    locations: list[Location]
    passages: dict[str, str]
    key_phrases: list[str]
    title: str | None
    frames: list[tuple[Path, float | None]]
    thumbnail: Path | None
    taken_at: datetime | None
    problem: str | None
    encoding: str | None


def read_contents(*arguments: Any) -> FileContents:
    """Takes the arguments of `read`."""
    from memory.readers.read import read  # The daemon imports this module too, for `FileContents`.

    result = read(*arguments)
    problem = result.problem
    pieces: list[str] = []
    locations: list[Location] = []
    length = 0
    for section in result.sections:
        if not (piece := section.text.strip()):
            continue
        locations.append(Location(length, section.where, section.seconds))
        pieces.append(piece + ("\n\n" if section.seconds is None else " "))
        if (length := length + len(pieces[-1])) > MAX_TEXT_CHARACTERS:
            problem = problem or f"only its first {MAX_TEXT_CHARACTERS:,} characters are kept as text"
            break
    text = "".join(pieces)[:MAX_TEXT_CHARACTERS].rstrip()
    return FileContents(
        text=text,
        locations=locations,
        passages={passage: passage_table.keywords(passage) for passage in passage_table.cut(text, locations)},
        key_phrases=key_phrases(text),
        title=opening(result.title or "") or None,
        frames=[(frame.path, frame.seconds) for frame in result.frames],
        thumbnail=result.thumbnail,
        taken_at=result.taken_at,
        problem=problem,
        encoding=result.encoding,
    )
