"""Lines for the owner, which the next hook shows in Claude Code, once."""

from engram.client.capture import state

MAX_SHOWN = 5


def leave(text: str, session: str | None = None) -> None:
    state.write({"text": text}, "notices", f"{_reader(session)}_{state.next_name()}")


def withdraw() -> None:
    """Drops what was meant for any window: it is about an outage, and that is over."""
    _take((_reader(None),))


def take(session: str) -> str:
    lines = _take((_reader(None), _reader(session)))
    more = [f"Engram has {len(lines) - MAX_SHOWN} more like these."] if len(lines) > MAX_SHOWN else []
    return "\n".join(lines[:MAX_SHOWN] + more)


def _take(readers: tuple[str, ...]) -> list[str]:
    mine = [name for name in state.listing("notices") if name.partition("_")[0] in readers]
    texts = {name: state.read("notices", name).get("text") for name in mine}
    return [text for name, text in texts.items() if state.remove("notices", name) and text]


def _reader(session: str | None) -> str:
    return state.file_name(session) if session else "any"
