"""Records, files and readings on one timeline, found by one search. Usable as a library."""

from memory._memory import Memory
from memory.errors import BadInput, FolderUnusable, MemoryFault, NotFound, StorageFull
from memory.inputs import Changes, Draft
from memory.record import Record
from memory.search.query import Query
from memory.settings import MemorySettings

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
