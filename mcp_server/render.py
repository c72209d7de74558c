"""Answers as compact text, for Claude and for the command line. It reads the JSON that the routes give."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

Json = Mapping[str, Any]
HIT_CHARACTERS = 300
_OUR_TAG = re.compile(r"<(?=\s*/?\s*recalled)", re.IGNORECASE)
_SWITCHES = {
    "private": "Privacy is on: the camera is off.",
    "watching": "Watching the room.",
    "quiet": "It is quiet hours: sound, light and motion are held back.",
}
_DETAILS = {
    "temperature_c": "{:.1f} °C", "humidity_pct": "{:.0f}% humidity", "mood": "mood {}",
    "seconds": "{:g} s", "strokes": "strokes: {}",
}  # fmt: skip


def recalled(text: str) -> str:
    """Marks stored text as data, in a way that the text itself cannot undo."""
    return "<recalled>\n" + _OUR_TAG.sub("&lt;", text) + "\n</recalled>"


def line(record: Json) -> str:
    """One record or hit on one line."""
    marks = [mark for mark in ("simulated", "pinned") if record[mark]]
    if record.get("where"):
        marks.append(_one_line(record["where"], 40) if record["seconds"] is None else f"at {record['where']}")
    if _shows_generated_text(record):
        marks.append("generated description")
    if record.get("match") == "weak":
        marks.append("weak")
    if record["superseded_by"]:
        marks.append(f"replaced by {record['superseded_by']}")
    if record["project"]:
        marks.append(f"in {_one_line(record['project'], 40)}")
    when = f"{record['count']:,} times, {record['span']}" if "span" in record else record["local_time"]
    head = f"{record['id']} · {when}" + (f" [{', '.join(marks)}]" if marks else "")
    text = record.get("snippet") or record["description"] or record["filename"] or _undescribed(record)
    return f"{head} · {_one_line(text, HIT_CHARACTERS - len(head) - 3)}"


def lines(records: Sequence[Json]) -> str:
    return "\n".join(map(line, records))


def search_remarks(answer: Json) -> list[str]:
    """What the reader should know before the hits."""
    remarks = []
    if not answer["results"]:
        remarks.append("No memory matches.")
    elif all(hit["match"] == "weak" for hit in answer["results"]):
        remarks.append("No strong match: probably never seen or stored. The nearest, all weak, follow.")
    if answer["unindexed"]:
        remarks.append(f"Not yet indexed, so found by keyword only: {_count(answer['unindexed'], 'record')}.")
    return [*remarks, *answer["notes"]]


def whole(record: Json, start: int = 0, most: int | None = None) -> str:
    """Every field that has a value, then the text from character `start`."""
    uncertain = " (the clock may have been wrong)" if record["time_uncertain"] else ""
    facts = {
        "when": record["local_time"] + uncertain,
        "source": " · ".join(filter(None, [record["source"], record["source_detail"]])),
        "file": record["filename"],
        "tags": ", ".join(record["tags"]),
        "generated, so possibly wrong": " and ".join(record["generated"]),
        "not fully read": record["problem"],
        **{name: record[name] for name in ("project", "session", "speaker", "place")},
        "position": None if record["lat"] is None else f"{record['lat']:.5f}, {record['lon']:.5f}",
        "at the time": circumstances(record),
        "replaced by": record["superseded_by"],
    }
    marks = "".join(f" [{mark}]" for mark in ("simulated", "pinned") if record[mark])
    head = [record["id"] + marks, *(f"{name}: {_one_line(value, 500)}" for name, value in facts.items() if value)]
    text = "\n\n".join(filter(None, [record["description"], record["extracted_text"]])) or _undescribed(record)
    end = len(text) if most is None else start + most
    rest = [f"[{len(text) - end:,} more characters; ask again with offset={end}]"] if end < len(text) else []
    return "\n".join([*head, "", text[start:end], *rest])


def timeline(answer: Json) -> str:
    entries = [("► " if entry["id"] == answer["focus"] else "") + line(entry) for entry in answer["results"]]
    report = entries or ["Nothing was stored then."]
    if climate := answer["climate"]:
        degrees, humidity = _range(climate["temperature_c"], ".1f"), _range(climate["humidity_pct"], ".0f")
        report.append(f"The room: {degrees} °C, {humidity}% humidity.{_simulated(climate)}")
    if answer["more_since"]:
        report.append(f"There is more; go on from {answer['more_since']}.")
    return "\n".join(report)


def links(answer: Json) -> str:
    return "\n".join("{from_id} --{relation}--> {to_id}".format(**link) for link in answer["links"])


def trace(answer: Json, to_id: str | None) -> str:
    nothing = "No chain of links joins the two." if to_id else "It has no links."
    return f"{links(answer) or nothing}\n\n{lines(answer['records'])}"


def linked(answer: Json, removed: bool) -> str:
    return f"{'Removed' if removed else 'Linked'}: {links(answer)}"


def forgotten(ids: Sequence[str]) -> str:
    return f"Forgot {', '.join(ids) if 0 < len(ids) <= 20 else f'{len(ids):,} memories'}."


def circumstances(record: Json) -> str:
    return ", ".join(form.format(record["details"][key]) for key, form in _DETAILS.items() if key in record["details"])


def look(record: Json) -> str:
    return f"Looked and stored {record['id']} at {record['local_time']} ({circumstances(record)}).{_simulated(record)}"


def wag(result: Json) -> str:
    return f"Wagging: {result['style']}, for {result['seconds']:.1f} s.{_simulated(result)}"


def mood(result: Json) -> str:
    shown = f"Ring: {result['color']}, {result['pattern']}" if "color" in result else f"Mood: {result['mood']}"
    return _act(shown, result)


def speech(result: Json) -> str:
    return _act("Queued to be spoken" if result["queued"] else "Speaking", result)


def events(happened: Sequence[Json]) -> str:
    """Whole, since a reminder's words are the point of it."""
    told = []
    for event in happened:
        picture = f" Picture: {event['details']['picture']}" if "picture" in event["details"] else ""
        marks = " [simulated]" if event["simulated"] else ""
        told.append(f"{event['id']} · {event['local_time']}{marks} · {_one_line(event['description'], 1200)}{picture}")
    return "\n".join(told)


def reminders(answer: Json) -> str:
    if made := answer.get("set"):
        return " ".join([f"Set {made['id']}: {made['when']}.", *answer["warnings"]])
    if "cancelled" in answer:
        return f"Cancelled {answer['cancelled']}."
    listed = [f"{one['id']} · {one['when']} · {_one_line(one['text'], 200)}" for one in answer["reminders"]]
    return "\n".join(listed) or "No reminders are set."


def climate(history: Json) -> str:
    period = f"{_minute(history['from'])} to {_minute(history['to'])}"
    if not history["readings"]:
        return f"There are no readings from {period}."
    report = [f"{_count(history['readings'], 'reading')} from {period}.{_simulated(history)}"]
    for name, title, form in (("temperature_c", "Temperature", "{:.1f} °C"), ("humidity_pct", "Humidity", "{:.0f}%")):
        figures = history[name]
        ends = (
            f"{end} {form.format(figures[end])} at {_minute(figures[end + '_at'])}" for end in ("lowest", "highest")
        )
        report.append(f"{title}: {', '.join(ends)}, mean {form.format(figures['mean'])}")
    report += [f"No readings from {_minute(gap['from'])} to {_minute(gap['to'])}." for gap in history["gaps"]]
    if shorter := history["gap_count"] - len(history["gaps"]):
        report.append(f"And {_count(shorter, 'shorter gap')}.")
    return "\n".join(report)


def stored(record: Json) -> str:
    return f"Remembered as {record['id']}, dated {record['local_time']}."


def ingested(record: Json, duplicate: bool) -> str:
    if duplicate:
        return f"Already stored as {record['id']}, dated {record['local_time']}."
    return f"Stored as {record['id']}, dated {record['local_time']}. Reading goes on in the background."


def sense(state: Json) -> str:
    if not state["present"]:
        return "This daemon has no body, only a memory. `engram serve` starts one with a body."
    climate = state["climate"]
    reading = "{temperature_c:.1f} °C, {humidity_pct:.0f}% humidity, read {age_seconds:.0f} s ago"
    faults = {name: reason for name, reason in state["parts"].items() if reason != "ok"}
    working = [name for name in state["parts"] if name not in faults]
    touches = [f"  {line(touch)}" for touch in state["touches"]]
    return "\n".join(
        [
            f"Now: {state['now']}.{_simulated(state)}",
            f"Climate: {reading.format(**climate) if climate else 'no current reading'}",
            f"Mood: {state['mood']}" + (", speaking" if state["speaking"] else ""),
            *(notice for switch, notice in _SWITCHES.items() if state[switch]),
            "Last touches:" if touches else "Last touches: none yet",
            *touches,
            f"Parts ok: {', '.join(working) or 'none'}",
            *(f"{name.capitalize()}: {reason}" for name, reason in faults.items()),
        ]
    )


def status(state: Json) -> str:
    busiest = sorted(state["projects"].items(), key=lambda project: -project[1])[:20]
    report = [
        f"Memories: {sum(state['counts'].values()):,}" + (f" ({_tally(state['counts'])})" if state["counts"] else ""),
        f"Projects: {_tally(dict(busiest)) or 'none'}",
        f"Climate readings: {state['readings']:,}",
        f"Indexing: {state['pending']:,} pending, {state['failed']:,} failed",
        f"Body: {state['body']}",
        f"Disk: {state['free_mb']:,} MB free",
        "Problems:" if state["problems"] else "Problems: none",
    ]
    return "\n".join([*report, *(f"- {problem}" for problem in state["problems"])])


def _act(done: str, result: Json) -> str:
    kept = f" (remembered as {result['id']})" if result["id"] else ""
    return " ".join([f"{done}{kept}.{_simulated(result)}", *result["warnings"]])


def _simulated(result: Json) -> str:
    return " The body is simulated." if result["simulated"] else ""


def _shows_generated_text(record: Json) -> bool:
    shown = (record.get("snippet") or record["description"]).strip("…")
    return "description" in record["generated"] and shown in record["description"] and not record.get("where")


def _undescribed(record: Json) -> str:
    return "(a camera picture, not described)" if record["source"] == "camera" else "(not described)"


def _range(ends: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(end, form) for end in ends))


def _minute(moment: str) -> str:
    return moment[:16].replace("T", " ")


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{_one_line(name, 60)} {count:,}" for name, count in counts.items())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _one_line(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
