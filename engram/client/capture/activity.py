"""What Claude is doing, for the ring. A hook only writes a file; `activity_reporter` sends it."""

import os
import time
from contextlib import AbstractContextManager

from engram.client.capture import processes, state
from engram.client.capture.events import identifier, text_at
from engram.client.capture.state import Json

FOLDER = "activity"
BY_EVENT = {
    "UserPromptSubmit": "thinking",
    "PostToolUse": "thinking",
    "PostToolUseFailure": "thinking",
    "PermissionRequest": "waiting",
    "Stop": "done",
    "StopFailure": "failed",
    "SessionEnd": "idle",
}
BY_NOTIFICATION = {"permission_prompt": "waiting", "elicitation_dialog": "waiting", "idle_prompt": "idle"}


def report(payload: Json) -> None:
    activity = BY_EVENT.get(text_at(payload, "hook_event_name")) or BY_NOTIFICATION.get(
        text_at(payload, "notification_type")
    )
    if not activity:
        return
    update = {
        "session": identifier(text_at(payload, "session_id")),
        "activity": "idle" if payload.get("is_interrupt") else activity,
        "at": time.time(),
        "claude": os.getppid() if processes.entrypoint() else None,
        "by_agent": bool(text_at(payload, "agent_id")),
        "transcript": text_at(payload, "transcript_path"),
    }
    state.write(update, FOLDER, state.next_name())


def start_reporter() -> None:
    """Starts the process that tells the daemon, if an update waits and none is running."""
    if not state.listing(FOLDER):
        return
    with reporter_lock() as free:
        if not free:
            return
    processes.start("activity_reporter")


def reporter_lock() -> AbstractContextManager[bool]:
    return state.lock(state.for_this_daemon("herald.lock"))
