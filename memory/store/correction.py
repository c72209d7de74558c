"""What an edit changed in a record's words, for finding the copies of the words that it removed."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property

from memory.store import provenance, rows
from memory.text.words import STOP_WORDS, fold

_TEXT_COLUMNS = [name for name in rows.PLAIN_COLUMNS if name not in ("lat", "lon", "source")]


def wording(db: sqlite3.Connection, seq: int) -> dict[str, str]:
    """Every field of the record that holds free text."""
    row = db.execute(f"SELECT {', '.join(_TEXT_COLUMNS)} FROM records WHERE seq = ?", (seq,)).fetchone()
    return {name: row[name] or "" for name in _TEXT_COLUMNS} | {"tags": " ".join(rows.own_tags(db, seq))}


@dataclass(frozen=True)
class Correction:
    seq: int
    before: dict[str, str]
    after: dict[str, str]

    @cached_property
    def removed(self) -> dict[str, set[str]]:
        """The words that each field has lost."""
        changed = (name for name, text in self.before.items() if text != self.after[name])
        return {name: lost for name in changed if (lost := _words(self.before[name]) - _words(self.after[name]))}

    def is_quoted_in(self, *texts: str | None) -> bool:
        """Whether any holds a word, other than a stop word, that the description or the file's text has lost."""
        lost = self.removed.get("description", set()) | self.removed.get("extracted_text", set())
        return bool(lost) and any((lost & _words(text)) - STOP_WORDS for text in texts if text)


def _words(text: str) -> set[str]:
    return set(map(fold, set(provenance.WORD.findall(text))))
