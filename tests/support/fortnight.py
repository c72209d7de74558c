"""The fortnight of conversations, notes and documents in the evaluation data, as a client would send it."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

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
