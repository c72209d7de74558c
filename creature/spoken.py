"""Ties what the voice holds to the records that it came from, so that forgetting and correcting reach it."""

from collections import deque
from contextlib import suppress

from body import Body
from memory import Memory, NotFound, Record

# More than the voice can hold: its queue, what it is saying and what it said last. A reply may have
# several sources.
MAX_TRACKED = 256


class SpokenRecords:
    def __init__(self, body: Body, memory: Memory) -> None:
        self._body = body
        self._memory = memory
        self._tracked: deque[tuple[Record, str]] = deque(maxlen=MAX_TRACKED)
        memory.on_erasure(self._withdraw_outdated)

    def add(self, source: Record, text: str) -> None:
        self._tracked.append(entry := (source, text))
        self._check(entry)  # It may have been forgotten since it was read.

    def _withdraw_outdated(self) -> None:
        for entry in self._tracked.copy():
            self._check(entry)

    def _check(self, entry: tuple[Record, str]) -> None:
        source, text = entry
        if self._memory.deliveries.held(source.id):  # A full disk has not taken its record yet.
            return
        with suppress(NotFound):
            if self._memory.records.get(source.id).description == source.description:
                return
        self._body.withdraw_speech(text)
        with suppress(ValueError):  # Another thread was first.
            self._tracked.remove(entry)
