"""What Engram makes of 83 real coding conversations: what it records, what it wrongly says, and what it finds.

python -m bench.briefing [--keep FOLDER]
python -m bench.briefing --sample    prints decisions and briefing lines of the half that was set aside, for a reader
python -m bench.briefing --later 1   prints pairs of a hit and its later statement, for a reader

What should be recorded is read from the transcripts here, by other code than the product's.
"""

import argparse
import random
import re
import sqlite3
import statistics
from contextlib import closing

from bench.common import cpu_seconds, data_folder, fresh_daemon, json_lines, report, wait_for_the_queue
from tests.support.conversations import tool, turn
from tests.support.waiting import until

SAMPLE = 50


def transcripts(half=None):
    """Half 1, every second of each author's by name, was not looked at while the rules were written."""
    authors = [sorted(folder.glob("*.jsonl")) for folder in sorted((data_folder("coding") / "projects").iterdir())]
    return [path for paths in authors for path in (paths if half is None else paths[half::2])]


def blocks(record):
    content = record.get("message", {}).get("content", [])
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def facts(path):
    """What each kind of fact in a transcript must leave in the memory, and whether its last turn was answered."""
    found, calls, tasks, last = {"commits": [], "answers": [], "refusals": []}, {}, {}, None
    for record in json_lines(path):
        for block in blocks(record):
            if block["type"] == "text" and block["text"].strip() and not record.get("isMeta"):
                last = record["type"]
            elif block["type"] == "tool_use":
                calls[block["id"]], last = block, "tool"
            elif block["type"] == "tool_result":
                call, text, data = (
                    calls.get(block["tool_use_id"], {}),
                    str(block.get("content")),
                    record.get("toolUseResult"),
                )
                given = call.get("input", {})
                if "commit" in given.get("command", "") and "git init" not in given["command"]:
                    found["commits"] += re.findall(r"^\[.+? \w{7,}\] (.+)", text, re.MULTILINE)
                if "the user said:\n" in text and "wants to clarify" not in text:
                    found["refusals"].append(text.partition("the user said:\n")[2])
                if block.get("is_error") or not isinstance(data, dict):
                    continue
                found["answers"] += [
                    answer.removesuffix(" (Recommended)") for answer in data.get("answers", {}).values()
                ]
                if call.get("name") == "TodoWrite":
                    tasks = {todo["content"]: [todo["content"], todo["status"]] for todo in given["todos"]}
                elif call.get("name") == "TaskCreate":
                    tasks[data["task"]["id"]] = [given["subject"], "pending"]
                elif call.get("name") == "TaskUpdate" and (task := tasks.get(given["taskId"])):
                    task[:] = given.get("subject", task[0]), given.get("status", task[1])
    found["tasks left open"] = [text for text, status in tasks.values() if status in ("pending", "in_progress")]
    return found, last == "assistant"


def take_in(daemon, paths):
    daemon.json("import", *map(str, paths))
    for path in paths:
        until(lambda path=path: daemon.search(session=path.stem, type="summary"), 300)


def holds(records, text):
    start = " ".join(text.split()).replace(" (Recommended)", "")[:60]
    return any(start in " ".join(record["description"].split()) for record in records)


def share(flags):
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"


def measure(daemon):
    take_in(daemon, transcripts())
    wait_for_the_queue(daemon)
    recorded, unanswered, observations = {}, [], []
    for path in transcripts():
        wanted, is_answered = facts(path)
        stored = {kind: daemon.search(session=path.stem, type=kind, limit=1000) for kind in ("message", "observation")}
        observations += stored["observation"]
        where = {
            "refusals": [message for message in stored["message"] if message["speaker"] == "user"],
            "tasks left open": [one for one in stored["observation"] if one["kind"] == "task"],
        }
        for kind, texts in wanted.items():
            recorded.setdefault(kind, []).extend(holds(where.get(kind, stored["observation"]), text) for text in texts)
        if is_answered:
            unanswered.append("No final answer" in daemon.search(session=path.stem, type="summary")[0]["description"])
    for kind, flags in recorded.items():
        report(f"Recorded: {kind}", share(flags))
    report("Answered conversations called unanswered", share(unanswered))
    report(
        "Observations whose first line ends in a colon",
        share([one["description"].split("\n")[0].endswith(":") for one in observations]),
    )
    for kind in ("decision", "rule"):
        report(f"Standing {kind}s", sum(one["kind"] == kind for one in observations))
    commits = json_lines(data_folder("coding") / "commits.jsonl")
    found = [
        commit["session"] in [hit["session"] for hit in daemon.search(commit["subject"], limit=5)] for commit in commits
    ]
    report("A commit's subject finds its conversation in five hits", share(found))
    projects = [project["name"] for project in daemon.get("/api/projects")["projects"]]
    sizes = [len(daemon.get("/api/briefing", project=name)["context"]) for name in projects]
    report("Characters of a briefing", f"median {statistics.median(sizes):,.0f}, most {max(sizes):,}")
    short, long = (time_to_distil(daemon, count) for count in (300, 3000))
    report("Storing and distilling 300 / 3,000 turns", f"{short:.1f} / {long:.1f} CPU s")


def time_to_distil(daemon, count):
    """CPU seconds for one conversation of so many turns. Replies repeat, so that embedding them costs nothing."""
    events = [
        event for _ in range(count) for event in turn("Go on", tool("Edit", "a.py"), "Done.", session=f"long {count}")
    ]
    before = cpu_seconds(daemon)
    for start in range(0, len(events), 200):
        daemon.post("/api/conversations/events", {"events": events[start : start + 200]})
    with closing(sqlite3.connect(daemon.home / "metadata.db")) as db:
        until(lambda: not db.execute("SELECT 1 FROM conversations WHERE summarised < revision").fetchall(), 600)
    return cpu_seconds(daemon) - before


def sample(daemon, half):
    """The briefing is taken after each conversation, as the next one would have got it."""
    lines = {}
    for path in sorted(transcripts(half), key=lambda path: json_lines(path)[-1].get("timestamp", "")):
        take_in(daemon, [path])
        project = daemon.search(session=path.stem, type="summary")[0]["project"]
        section = parent = ""
        for line in daemon.get("/api/briefing", project=project)["context"].splitlines():
            section, parent = (line if line.startswith("## ") else section), (line if line.startswith("- ") else parent)
            if line.startswith(("- ", "  ")) and not line.endswith(":"):
                lines.setdefault(line, f"{section}\n" + (f"{parent}\n" if line != parent else "") + f">>> {line}")
    decisions = [hit for hit in daemon.search(tags="decision", limit=1000) if hit["kind"] == "decision"]
    rules = daemon.search(tags="rule", limit=1000)
    chance = random.Random(1)
    for title, found in (("DECISIONS", decisions), ("RULES", rules)):
        print(f"\n# {title}: {len(found)} in all")
        for hit in chance.sample(found, min(SAMPLE, len(found))):
            print(f"{hit['session']}: {hit['description']}")
    print(f"\n# BRIEFING LINES: {len(lines)} in all")
    for line in chance.sample(list(lines.values()), min(SAMPLE, len(lines))):
        memory_id = re.findall(r"[a-z]+_[0-9a-f]{12}", line)[-1]
        session = daemon.http.get(f"/api/memories/{memory_id}").json().get("session", "(withdrawn since)")
        print(f"\nConversation {session} {line}")


def sample_later(daemon, seed):
    """The searches are for the titles of conversations, the subjects of commits, and the owners' prompts."""
    about = daemon.search(type="summary", limit=1000) + daemon.search(tags="commit", limit=1000)
    about += [hit for hit in daemon.search(type="message", limit=1000) if hit["speaker"] == "user"]
    queries = sorted({hit["description"].partition("\n")[0].partition(" — ")[0][:120] for hit in about})
    pairs = {
        (hit["id"], later_id): f"OLD: {hit['snippet']}\nLATER: {later['snippet']}"
        for query in queries
        for hit in daemon.search(query)
        for later_id, later in zip(hit["later"], hit["later_snippets"], strict=True)
    }
    print(f"\n# LATER: {len(pairs)} pairs from {len(queries)} searches")
    print("\n\n".join(random.Random(seed).sample(sorted(pairs.values()), min(SAMPLE, len(pairs)))))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sample", nargs="?", type=int, const=1, choices=(0, 1), metavar="HALF")
    parser.add_argument("--later", type=int, metavar="SEED")
    parser.add_argument("--keep", metavar="FOLDER")
    options = parser.parse_args()
    with fresh_daemon("--body", "none", folder=options.keep) as daemon:
        if options.later is not None:
            take_in(daemon, transcripts())
            sample_later(daemon, options.later)
        elif options.sample is None:
            measure(daemon)
        else:
            sample(daemon, options.sample)


if __name__ == "__main__":
    main()
