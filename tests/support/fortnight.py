"""The fortnight of conversations, notes and documents in the evaluation data, as a client would send it."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tests.support.memory import note, upload

ZONE = ZoneInfo("Europe/Berlin")
LAST_AFTERNOON = datetime(2026, 12, 25, 15, tzinfo=ZONE)


def load(data):
    return json.loads((data / "fortnight/fortnight.json").read_text(encoding="utf-8"))


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE)


def turns(fortnight):
    """Each turn's project, time and prompt, with its events."""
    for talk in fortnight["conversations"]:
        where = {
            "session": f"{talk['project']} {talk['start']}",
            "project": dict.fromkeys(("key", "name"), talk["project"]),
        }
        for number, turn in enumerate(talk["turns"]):
            key, at = f"{where['session']} {number}", local(talk["start"]) + timedelta(minutes=5 * number)
            calls = [
                {
                    "kind": "tool",
                    "tool": call["tool"],
                    "tool_use_id": f"{key} {step}",
                    "failed": call.get("failed", False),
                }
                | {"files": [call["file"]] if "file" in call else []}
                | {"input": call.get("command", ""), "output": call.get("output", "")}
                for step, call in enumerate(turn["calls"])
            ]
            steps = [
                {"kind": "prompt", "text": turn["prompt"]},
                *calls,
                {"kind": "reply", "text": turn["reply"], "final": True},
            ]
            times = ((at + timedelta(seconds=step)).isoformat() for step in range(len(steps)))
            events = [step | where | {"prompt_id": key, "at": time} for step, time in zip(steps, times, strict=True)]
            yield talk["project"], at, turn["prompt"], events


# Model-labelled: for the questions of the kind "changed", words that only the current and only the old statement has.
CHANGED = {
    "what did we settle on for the queue?": ("BullMQ is gone|postgres one", "BullMQ queue|bull is fine"),
    "which job queue do we use?": ("BullMQ is gone|postgres one", "BullMQ queue|bull is fine"),
    "how many retries do jobs get?": ("retries to 7|limit is 7", "retry 3 times"),
    "how do we get tracking updates from DHL?": ("kill the poller|poller is removed", "poll dhl|Added a poller"),
    "where is birdlog hosted?": ("(?i)rasp\\w+ (pi )?im keller", "on fly|Fly.io"),
    "where is the spare key now?": ("Albrecht", "blue pot"),
    "when is my dentist appointment?": ("the 14th", "7 January"),
    "where did I park the car?": ("bakery", "level 3"),
    "who has my drill?": ("drill back", "Lent the"),
    "how much is the rent going to be next spring?": ("1,195", "1,140"),
}


def store(memory, fortnight):
    for _, _, _, events in turns(fortnight):
        memory.conversations.take(events)
    for one in fortnight["notes"]:
        note(memory, one["text"], timestamp=local(one["at"]).isoformat())
    for one in fortnight["documents"]:
        upload(memory, one["text"].encode(), filename=one["name"], timestamp=local(one["at"]).isoformat())
    memory.catch_up()
