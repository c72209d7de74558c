"""A file's reading, made ready to store. This runs in the heavy worker, so a long book costs the daemon little."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from memory.fields import MAX_TEXT_CHARACTERS
from memory.files import phrases
from memory.store import placements
from memory.store.findings import Spot


@dataclass(frozen=True)
class Digest:
    """`passages` are those of `text`, each with its keywords."""

    text: str
    spots: list[Spot]
    passages: dict[str, str]
    key_phrases: list[str]
    title: str | None
    frames: list[tuple[Path, float | None]]
    thumbnail: Path | None
    taken_at: datetime | None
    problem: str | None


def digest(path: Path, extension: str, out: Path, speech_model: Path | None, ocr: bool) -> Digest:
    from memory.readers.read import read  # The daemon imports this module too, for `Digest`.

    reading = read(path, extension, out, speech_model, ocr)
    problem = reading.problem
    pieces: list[str] = []
    spots: list[Spot] = []
    length = 0
    for section in reading.sections:
        if not (piece := section.text.strip()):
            continue
        spots.append(Spot(length, section.where, section.seconds))
        pieces.append(piece + ("\n\n" if section.seconds is None else " "))
        if (length := length + len(pieces[-1])) > MAX_TEXT_CHARACTERS:
            problem = problem or f"only its first {MAX_TEXT_CHARACTERS:,} characters are kept as text"
            break
    text = "".join(pieces)[:MAX_TEXT_CHARACTERS].rstrip()
    return Digest(
        text=text,
        spots=spots,
        passages={passage: placements.keywords(passage) for passage in placements.cut(text, spots)},
        key_phrases=phrases.key_phrases(text),
        title=phrases.opening(reading.title or "") or None,
        frames=[(frame.path, frame.seconds) for frame in reading.frames],
        thumbnail=reading.thumbnail,
        taken_at=reading.taken_at,
        problem=problem,
    )
