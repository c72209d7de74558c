"""`engram hook`: one Claude Code hook payload on standard input.

It exits 0 whatever happens, since 2 would block the conversation, and prints only what Claude Code should get. To
take another event, add a function to `HANDLERS`. Only with `--wait` does it exit 2, which there wakes the window.
"""

import errno
import gc
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from engram.client import project
from engram.client.capture import (
    activity,
    daemon_down,
    events,
    media,
    processes,
    redaction,
    spool,
    state,
    user_messages,
)
from engram.client.capture.events import TurnEvents, object_at, text_at
from engram.client.capture.privacy import CaptureFilter, PrivacyRules
from engram.client.capture.state import Json
from engram.client.errors import Failure, Refused, in_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram.client.http import DaemonClient

WAIT_SECONDS, RECALL_SECONDS = 1.5, 0.8
# A new conversation asks a daemon that was away, unless it failed this recently.
RETRY_AT_START_SECONDS = 120.0
MAX_QUESTION, MAX_DETAIL = 4000, 300
SOURCES = ("startup", "resume", "clear", "compact", "fork")
# What the other events print is lost, or is read by the summariser.
SHOW_NOTICES = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")
# The event with which `engram connect` tries a hook.
TRIAL = "EngramTrial"
DISK_FULL = (
    "This machine's disk is full, so Engram is not keeping this conversation. Free some space; `engram import` then "
    "recovers what Claude Code's transcript holds."
)
USAGE = """usage: engram hook [--json] [--wait]

Take one Claude Code hook payload on standard input. Always exits 0, except with --wait.

  --wait  wait for a reminder, a sighting or a hold, write it to standard error and exit 2, which wakes the window"""


class Hook:
    """One payload, and what the owner allows to be kept of it."""

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.session, self.prompt_id = self.text("session_id"), self.text("prompt_id")
        self.opened_in = opened_in = os.environ.get("CLAUDE_PROJECT_DIR")
        self.cwd = self.text("cwd") or opened_in or "."
        self.turn = TurnEvents(self.session, project.root(self.cwd, opened_in), self.prompt_id, self.text("agent_id"))
        self.rules = PrivacyRules()
        self.excluded = self.is_excluded_by(self.rules)
        self.blocked = self.excluded or self.rules.paused
        self.filter = CaptureFilter.load(self.session)

    def text(self, key: str) -> str:
        return text_at(self.payload, key)

    def is_excluded_by(self, rules: PrivacyRules) -> bool:
        return rules.excludes(self.cwd) or rules.excludes(self.opened_in or self.cwd)

    @property
    def listener_file(self) -> tuple[str, str]:
        return "waiters", state.file_name(self.session)

    @property
    def silent(self) -> bool:
        return self.blocked or self.filter.hides(self.prompt_id)

    def files(self, paths: list[Path], source: str, detail: str = "") -> list[Json]:
        shared = {"source": source, "detail": detail, "root": str(self.turn.root), "turn": self.turn.fields}
        return [{"path": str(path), **shared} for path in paths if not self.rules.excludes(path)]

    def keep(self, found: list[Json], *, files: Sequence[Json] = (), rest_of_turn: bool = False) -> None:
        entry: Json = {"events": found}
        if self.silent:
            # That a conversation ended or was compacted gives nothing away.
            entry["events"] = [] if self.blocked else [one for one in found if one["kind"] in ("compacting", "end")]
            if self.blocked and not self.filter.withheld:
                self.filter.withheld = True
                self.filter.save(self.session)
        else:
            entry["files"] = list(files)
            if rest_of_turn and self.prompt_id and self.text("transcript_path"):
                entry |= {"turn": self.turn.fields, "transcript": self.text("transcript_path")}
        if any(entry.values()):
            spool.add(entry)


def session_start(hook: Hook) -> str | None:
    if hook.excluded:
        return None
    source = hook.text("source") if hook.text("source") in SOURCES else "startup"
    hook.keep([hook.turn.event("start", source=source)])
    if hook.rules.paused and source != "compact":
        user_messages.leave("Engram's capture is paused; `engram capture resume` starts it again.", hook.session)
    if not daemon_down.would_wait(within=RETRY_AT_START_SECONDS):
        from engram.client.capture import spool_sender

        def catch_up_and_ask(daemon: "DaemonClient") -> str:
            with suppress(Refused):  # A daemon whose disk is full can still tell what it knows.
                spool_sender.catch_up(daemon)
            return spool_sender.fetch_context(daemon, hook.turn.fields, source, preview=hook.rules.paused)

        if (context := spool_sender.ask(catch_up_and_ask, WAIT_SECONDS)) is not None:
            return context
    kept = state.read("contexts", state.file_name(hook.turn.fields["project"]["key"]))
    if not kept.get("context"):
        return None
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(kept["at"]))
    return f"{kept['context']}\n<engram-memory>Engram is not answering; the above is from {when}.</engram-memory>"


def prompt_submitted(hook: Hook) -> str | None:
    state.remove(*hook.listener_file)
    prompt = hook.text("prompt")
    by_owner = events.is_the_owners(prompt)
    hook.filter.begin(hook.prompt_id, prompt, by_owner=by_owner, blocked=hook.rules.paused)
    hook.filter.withheld |= hook.excluded
    hook.filter.save(hook.session)
    if by_owner and not hook.blocked and (hook.filter.now or redaction.is_left_open(prompt)):
        left_out = "this turn" if hook.filter.now else "all that follows <private>, which is never closed"
        user_messages.leave(f"Engram does not keep {left_out}.", hook.session)
    text = ""  # A prompt that is not kept asks too, with no words, for the events that wait.
    if by_owner and not hook.silent:
        said = hook.turn.said("prompt", prompt)
        text = said[0]["text"] if said else ""
        hook.keep(said, files=hook.files(media.attached(hook.payload, text, hook.cwd), "user"))
    if hook.excluded or not by_owner or daemon_down.would_wait():
        return None
    from engram.client.capture import spool_sender

    question = {name: hook.turn.fields[name] for name in ("session", "project")}
    question |= {"prompt": text[:MAX_QUESTION], "seconds": RECALL_SECONDS}
    return spool_sender.ask(lambda daemon: text_at(daemon.post(spool_sender.RECALL, question), "context"), WAIT_SECONDS)


def tool_used(hook: Hook) -> None:
    given, failed = object_at(hook.payload, "tool_input"), hook.text("hook_event_name") == "PostToolUseFailure"
    if not any(map(hook.rules.excludes, events.paths_in(given))):
        result = hook.payload.get("error" if failed else "tool_response")
        data = object_at(hook.payload, "tool_response")
        if used := hook.turn.tool(hook.text("tool_use_id"), hook.text("tool_name"), given, result, failed, data):
            made = [] if failed else media.made(hook.payload, hook.cwd)
            hook.keep(used, files=hook.files(made, "generated", " ".join(used[0]["input"].split())[:MAX_DETAIL]))


def stopped(hook: Hook) -> None:
    hook.keep(hook.turn.said("reply", hook.text("last_assistant_message"), final=True), rest_of_turn=True)


def compacting(hook: Hook) -> None:
    hook.keep(
        [hook.turn.event("compacting", trigger="manual" if hook.text("trigger") == "manual" else "auto")],
        rest_of_turn=True,
    )
    if spool.waiting() and not daemon_down.would_wait():
        from engram.client.capture import spool_sender

        spool_sender.ask(spool_sender.catch_up, WAIT_SECONDS)


def compacted(hook: Hook) -> None:
    if not hook.filter.withheld:
        hook.keep(hook.turn.compacted(hook.text("compact_summary")))


def only_shown(_: Hook) -> None:
    """The ring shows it, and nothing is kept."""


def session_end(hook: Hook) -> None:
    state.remove(*hook.listener_file)
    hook.keep([hook.turn.event("end")], rest_of_turn=True)


# Each returns the text to put before Claude, if any.
HANDLERS: dict[str, Callable[[Hook], str | None]] = {
    "SessionStart": session_start,
    "UserPromptSubmit": prompt_submitted,
    "PostToolUse": tool_used,
    "PostToolUseFailure": tool_used,
    "PermissionRequest": only_shown,
    "Notification": only_shown,
    "Stop": stopped,
    "StopFailure": only_shown,
    "PreCompact": compacting,
    "PostCompact": compacted,
    "SessionEnd": session_end,
}


def trial(payload: Json) -> Json:
    """Asks what the start of a conversation asks, and times it. Nothing is kept, here or by the daemon."""
    from engram.client.capture import spool_sender

    try:
        turn = Hook(payload).turn.fields
        state.write({}, "trial.json")
        state.remove("trial.json")
        if not (daemon := spool_sender.running_daemon()):
            raise Failure("It finds no daemon.")
        began = time.monotonic()
        spool_sender.fetch_context(daemon, turn, "resume", preview=True)
    except (Failure, OSError) as error:
        return {"systemMessage": in_words(error)}
    return {"in_time": time.monotonic() - began < WAIT_SECONDS}


def handle(payload: Json) -> Json:
    """What to tell Claude Code."""
    name = text_at(payload, "hook_event_name")
    if name == TRIAL:
        return trial(payload)
    if name not in HANDLERS or not text_at(payload, "session_id"):
        return {}
    try:
        hook = Hook(payload)
        if not hook.excluded:
            with suppress(OSError):
                activity.report(payload)
                if name == "UserPromptSubmit":  # The ring does not wait for the recall.
                    activity.start_reporter()
        context = HANDLERS[name](hook)
    except (Failure, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            # A full disk cannot record that this was said, so each turn says it, and tool calls do not.
            return {"systemMessage": DISK_FULL} if name in ("SessionStart", "UserPromptSubmit", "Stop") else {}
        return {"systemMessage": f"Engram cannot capture this conversation: {error}"} if name == "SessionStart" else {}
    answer: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
    if name in SHOW_NOTICES and not hook.text("agent_id") and (notice := user_messages.take(hook.session)):
        answer["systemMessage"] = notice
    return answer


def wait(payload: Json) -> int:
    # A headless run would not exit until the listener did, and a compaction may come in the middle of a turn.
    if processes.entrypoint() != "cli" or not text_at(payload, "session_id") or payload.get("source") == "compact":
        return 0
    if (hook := Hook(payload)).excluded:
        return 0
    from engram.client.capture.wake_listener import WakeListener

    gc.enable()
    # What already waits at a start belongs in the start context, which costs no turn.
    head_start = 2 * WAIT_SECONDS if hook.text("hook_event_name") == "SessionStart" else 0
    return WakeListener(hook.listener_file, lambda: not hook.is_excluded_by(PrivacyRules())).wait(head_start)


def main(arguments: Sequence[str]) -> int:
    try:
        if "--help" in arguments or "-h" in arguments:
            print(USAGE)
            return 0
        payload = json.loads(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff"))
        if "--wait" in arguments:
            return wait(payload)
        if answer := handle(payload):
            # Unbuffered, because a pipe found closed only at exit would change the status.
            with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as output:
                output.write(json.dumps(answer).encode() + b"\n")
        # Last, since a process that is starting takes the processor from this one.
        if spool.waiting():
            spool.start_sender()
        if payload.get("hook_event_name") != "UserPromptSubmit":
            activity.start_reporter()
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        with suppress(OSError):  # Only its kind: the message could quote the payload.
            state.write({"at": events.iso(time.time()), "error": type(error).__name__}, "last-error.json")
    return 0
