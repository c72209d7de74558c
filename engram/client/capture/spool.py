"""What is captured and not yet delivered: a file for each hook, in order, already trimmed and redacted.

An entry holds `events`, and may name `files` to upload and a `transcript` in which to find the rest of its turn.
"""

from contextlib import AbstractContextManager, suppress

from engram.client.capture import processes, state, user_messages
from engram.client.capture.state import Json

FOLDER = "spool"
MAX_BYTES = 100_000_000
BLOCK_BYTES = 4096


def add(entry: Json) -> None:
    kind = entry["events"][-1]["kind"] if entry.get("events") else "other"
    state.write(entry, FOLDER, f"{state.next_name()}.{kind}")


def waiting() -> list[str]:
    return state.listing(FOLDER)


def trim() -> None:
    """Keeps the spool within its size. Tool calls go before what was said, and the old before the new."""
    sizes = {}
    for name in waiting():
        with suppress(FileNotFoundError):
            sizes[name] = max(state.path(FOLDER, name).stat().st_size, BLOCK_BYTES)
    excess = sum(sizes.values()) - MAX_BYTES
    if excess > 0 and not state.read("overflow.json"):
        state.write({"told": True}, "overflow.json")
        user_messages.leave(
            f"Engram has {MAX_BYTES // 10**6} MB waiting for its daemon and now drops the oldest, tool calls "
            "first. Once the daemon is back, `engram import` recovers them."
        )
    for name in sorted(sizes, key=lambda name: not name.endswith(".tool")):
        if excess <= 0:
            break
        state.remove(FOLDER, name)
        excess -= sizes[name]


def sender_lock() -> AbstractContextManager[bool]:
    return state.lock(state.for_this_daemon("courier.lock"))


def start_sender() -> None:
    """Starts the process that delivers, unless one is at work."""
    with sender_lock() as free:
        if not free:
            return
    processes.start("spool_sender")
