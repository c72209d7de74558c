"""Records, hits, timelines and links."""

from collections.abc import Sequence

from mcp_server.render.wording import Json, counted, heard_note, recalled, simulated_note
from workers.excerpts import HEARD, clipped

HIT_CHARACTERS = 300
_DATE_ORIGINS = {
    "given": "whoever stored or corrected it",
    "metadata": "the file's own metadata",
    "sidecar": "a sidecar file",
    "name": "the file's name",
    "modified": "the file's modification time",
    "stored": "when it was stored; the file gives none",
}
_DETAILS = {
    "temperature_c": "{:.1f} °C", "humidity_pct": "{:.0f}% humidity", "mood": "mood {}",
    "seconds": "{:g} s", "strokes": "strokes: {}",
}  # fmt: skip


def line(record: Json, more_marks: Sequence[str] = ()) -> str:
    """One record or hit on one line."""
    marks = [*_marks(record), *more_marks]
    if record.get("where"):
        marks.append(clipped(record["where"], 40) if record["seconds"] is None else f"at {record['where']}")
    if _shows_generated_text(record):
        marks.append("generated description")
    if record.get("match") == "weak":
        marks.append("weak")
    if record["superseded_by"]:
        marks.append(f"replaced by {record['superseded_by']}")
    if record["project"]:
        marks.append(f"in {clipped(record['project'], 40)}")
    when = f"{record['count']:,} times, {record['span']}" if "span" in record else record["local_time"]
    head = f"{record['id']} · {when}" + (f" [{', '.join(marks)}]" if marks else "")
    text = record.get("snippet") or record["description"] or record["filename"] or _undescribed(record)
    return f"{head} · {clipped(text, HIT_CHARACTERS - len(head) - 3)}"


def lines(records: Sequence[Json]) -> str:
    return "\n".join(map(line, records))


def hit_lines(hits: Sequence[Json]) -> list[str]:
    """Each hit, with what came later on its subject. That is quoted once, and not for a weak hit."""
    shown, found = {hit["id"] for hit in hits}, []
    for hit in hits:
        later = dict(zip(hit.get("later", ()), hit.get("later_snippets", ()), strict=True))
        elsewhere = [one["local_time"] for key, one in later.items() if key in shown and key != hit["superseded_by"]]
        parts = [line(hit, [f"later: see {time}" for time in elsewhere[:1]])]
        for key in [key for key in later if key not in shown and hit["match"] == "strong"]:
            shown.add(key)
            head = f"  later: {key} · {later[key]['local_time']}{heard_note(later[key])} · "
            parts.append(head + clipped(later[key]["snippet"], HIT_CHARACTERS - len(head)))
        found.append("\n".join(parts))
    return found


def unlisted_hits(answer: Json) -> list[Json]:
    """Those that the answer's briefing does not name."""
    return [hit for hit in answer["results"] if hit["id"] not in answer.get("briefing", "")]


def search_remarks(answer: Json) -> list[str]:
    """What the reader should know before the hits."""
    remarks = []
    if "briefing" in answer:
        remarks.append(answer["briefing"])
    elif not answer["results"]:
        remarks.append("No memory matches.")
    elif all(hit["match"] == "weak" for hit in answer["results"]):
        unless = ", unless it is among those not yet indexed" if answer["unindexed"] else ""
        remarks.append(f"No strong match: probably never seen or stored{unless}. The nearest, all weak, follow.")
    if answer["unindexed"]:
        remarks.append(f"Not yet indexed, so found by keyword only: {counted(answer['unindexed'], 'record')}.")
    return [*remarks, *answer["notes"]]


def whole(record: Json, start: int = 0, most: int | None = None) -> str:
    """Every field that has a value, then the text from character `start`."""
    uncertain = " (the clock may have been wrong)" if record["time_uncertain"] else ""
    facts = {
        "when": record["local_time"] + uncertain,
        "date from": _DATE_ORIGINS.get(record.get("date_from") or ""),
        "source": " · ".join(filter(None, [record["source"], record["source_detail"]])),
        "file": record["filename"],
        "was at": record["original_path"] != record["source_detail"] and record["original_path"],
        "original": record["asset_path"] and f"/api/memories/{record['id']}/asset (get saves it: save=true, or --out)",
        "tags": ", ".join(record["tags"]),
        "detected": "; ".join(f"{one['name']} {one['box']}" for one in record.get("objects", ())),
        "generated, so possibly wrong": " and ".join(record["generated"]),
        "not fully read": record["problem"],
        **{name: record[name] for name in ("project", "session", "speaker", "place")},
        "position": None if record["lat"] is None else f"{record['lat']:.5f}, {record['lon']:.5f}",
        "at the time": circumstances(record),
        "drawn from": record["details"].get("source"),
        "commands and errors": " · ".join(record["details"].get("work", ())),
        "replaced by": record["superseded_by"],
    }
    marks = "".join(f" [{mark}]" for mark in _marks(record))
    head = [record["id"] + marks, *(f"{name}: {clipped(value, 500)}" for name, value in facts.items() if value)]
    text = "\n\n".join(filter(None, [record["description"], record["extracted_text"]])) or _undescribed(record)
    end = len(text) if most is None else start + most
    rest = [f"[{len(text) - end:,} more characters; ask again with offset={end}]"] if end < len(text) else []
    return "\n".join([*head, "", text[start:end], *rest])


def circumstances(record: Json) -> str:
    return ", ".join(form.format(record["details"][key]) for key, form in _DETAILS.items() if key in record["details"])


def timeline(answer: Json) -> str:
    entries = [("► " if entry["id"] == answer["focus"] else "") + line(entry) for entry in answer["results"]]
    report = entries or ["Nothing was stored then."]
    if climate := answer["climate"]:
        degrees, humidity = _range(climate["temperature_c"], ".1f"), _range(climate["humidity_pct"], ".0f")
        report.append(f"The room: {degrees} °C, {humidity}% humidity.{simulated_note(climate)}")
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


def forgotten(ids: Sequence[str], also: Sequence[str] = ()) -> str:
    records = ", ".join(ids) if 0 < len(ids) <= 20 else f"{len(ids):,} memories"
    return f"Forgot {' and '.join([records, *also])}."


def stored(record: Json, replaced: Sequence[str] = ()) -> str:
    what = f"Remembered as {record['id']}, dated {record['local_time']}."
    where = f"of {clipped(record['project'], 60)}" if record["project"] else "for all projects"
    standing = f" It stands as a {record['kind']} {where}." if record.get("kind") else ""
    return what + standing + (f" It replaces {', '.join(replaced)}." if replaced else "")


def may_replace(earlier: Sequence[Json], call: str) -> str:
    """`call` settles it, with the older id in place of {}."""
    found = f"It may replace these, or only resemble them:\n{recalled(lines(earlier))}"
    return f"{found}\nIf one is outdated now: {call.format(earlier[0]['id'] if len(earlier) == 1 else 'ITS_ID')}"


def ingested(record: Json, duplicate: bool) -> str:
    if duplicate:
        return f"Already stored as {record['id']}, dated {record['local_time']}."
    return f"Stored as {record['id']}, dated {record['local_time']}. Reading goes on in the background."


def _marks(record: Json) -> list[str]:
    return [
        *filter(None, [record.get("kind"), HEARD * (record.get("source") == "heard")]),
        *(mark for mark in ("done", "simulated", "pinned") if record.get(mark)),
    ]


def _shows_generated_text(record: Json) -> bool:
    shown = (record.get("snippet") or record["description"]).strip("…")
    return "description" in record["generated"] and shown in record["description"] and not record.get("where")


def _undescribed(record: Json) -> str:
    return "(a camera picture, not described)" if record["source"] == "camera" else "(not described)"


def _range(ends: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(end, form) for end in ends))
