"""What the hooks have left on this machine when it is disconnected."""

from engram.client.capture import daemon_down, spool, spool_sender, state

HELD = "held"
DELIVERY_SECONDS = 10.0


def flush_and_clear() -> int:
    """Delivers what waits, drops the cached memories, and returns how many entries could not be delivered.

    Those are moved out of the spool, or the sender would start a second memory on this machine to take them.
    """
    state.remove(spool_sender.WRITER)
    if spool.waiting():
        spool_sender.ask(spool_sender.deliver, DELIVERY_SECONDS)
    _move(spool.FOLDER, HELD)
    for cache in ("contexts", "handshake"):
        for name in state.listing(cache):
            state.remove(cache, name)
    daemon_down.end()
    return len(state.listing(HELD))


def resume() -> None:
    """For when a daemon has just answered."""
    _move(HELD, spool.FOLDER)
    daemon_down.end()
    if spool.waiting():
        spool.start_sender()


def _move(source: str, target: str) -> None:
    for name in state.listing(source):
        if entry := state.read(source, name):
            state.write(entry, target, name)
        state.remove(source, name)
