"""Records, files and readings on one timeline, found by one search. Usable as a library."""

from importlib import import_module
from typing import TYPE_CHECKING

from memory.errors import BadInput, FolderUnusable, MemoryFault, NotFound, StorageFull
from memory.inputs import Changes, Draft
from memory.record import Record
from memory.search.query import Query
from memory.settings import MemorySettings

if TYPE_CHECKING:
    from memory._memory import Memory
else:

    def __getattr__(name):
        """`Memory` loads the whole package, of which a worker needs only a little."""
        if name != "Memory":
            raise AttributeError(f"module 'memory' has no attribute {name!r}")
        return import_module("memory._memory").Memory


__all__ = [
    "BadInput",
    "Changes",
    "Draft",
    "FolderUnusable",
    "Memory",
    "MemoryFault",
    "MemorySettings",
    "NotFound",
    "Query",
    "Record",
    "StorageFull",
]
