"""What is known of a daemon that does not answer, so that only the first hook waits for it."""

import time

from engram.client.capture import state, user_messages

MAX_PAUSE_SECONDS = 10.0
# A refusal that comes faster than this costs nothing to ask for again.
PROMPT_REFUSAL_SECONDS = 0.25
# The daemon understood and will never take it. Any other refusal may pass: a token, a version, a full disk.
PERMANENT = (400, 413, 415, 422)


def note(reason: str, waited: float, *, refused: bool = False) -> None:
    before = state.read(_file())
    failures = before.get("failures", 0) + 1
    now = {"at": time.time(), "failures": failures, "reason": reason, "waited": 0 if refused else waited}
    state.write(now | {"refused": refused}, _file())
    if not before:
        user_messages.leave(f"Engram keeps this conversation on this machine until its daemon answers. {reason}")


def answered() -> None:
    """One that refuses to store may well answer questions, and then only a delivery shows that the trouble is over."""
    if not state.read(_file()).get("refused"):
        end()


def end() -> None:
    if state.remove(_file()):
        state.remove("overflow.json")
        user_messages.withdraw()


def reason() -> str | None:
    return state.read(_file()).get("reason")


def would_wait(within: float = float("inf")) -> bool:
    """Whether the last try, if made in the last `within` seconds, was slow to fail."""
    last = state.read(_file())
    return bool(last and last["waited"] > PROMPT_REFUSAL_SECONDS and abs(time.time() - last["at"]) < within)


def pause_left() -> float:
    """Seconds until the next try in the background."""
    if not (last := state.read(_file())):
        return 0.0
    pause = min(0.25 * 2.0 ** min(last["failures"], 10), MAX_PAUSE_SECONDS)
    return max(0.0, pause - abs(time.time() - float(last["at"])))


def _file() -> str:
    return state.for_this_daemon("outage.json")
