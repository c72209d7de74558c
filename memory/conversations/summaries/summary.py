"""A conversation's summary, from its observations and from quotations. Its first line stands alone in a briefing."""

import json
import re
import sqlite3
from collections import defaultdict
from typing import Any

from memory.conversations import turns
from memory.conversations.summaries.observations import AMENDED, file_names, is_an_answer, plan_title
from memory.conversations.summaries.rows import MAX_FILES_NAMED, OF_CONVERSATION, edited_files
from memory.text import markdown
from memory.text.excerpts import clipped
from memory.text.utterances import subject_terms

PROMPTS_READ, PROMPT_CHARACTERS, LAST_TURNS = 30, 1500, 4
MAX_LISTED, MAX_PART = 8, 700
MIN_SUBJECT_TERMS = 3
# A conversation is substantial from this weight on: one edit or commit, or a few exchanges.
SUBSTANTIAL, WORK_WEIGHT, CALLS_A_POINT = 3, 3, 3
MIN_PROSE_BESIDE_CODE = 80
_ANNOUNCES = re.compile(
    r"(?:Now,? )?(?:[Ll]et me(?! know)|I['’]ll now)\b|Now (?!(?:it|the|you|all|we|they|there|that|this|every\w*)\b)"
)
_NEXT_STEPS = re.compile(
    r"(?im)^[#* ]*(?:next steps?|still to do|left to do|to-?do|remaining(?: work| tasks| items)?)[*: ]*+\n\n?"
    r"((?:[ \t]*+(?:[-*•]|\d{1,2}[.)]) .++(?:\n|\Z)){1,12})\s*+(?:.{1,200}\?\s*+)?\Z"
)


class Summary:
    def __init__(self, db: sqlite3.Connection, conversation: sqlite3.Row) -> None:
        self._db, self._id, self._title = db, conversation["id"], conversation["title"]
        self._files = [path for path in edited_files(db, self._id) if "/.claude/" not in path]  # as plans are
        prompts = (
            f"SELECT substr(description, 1, ?) {OF_CONVERSATION} AND role = 'prompt' ORDER BY at, happened LIMIT ?"
        )
        self._prompts = [text for (text,) in db.execute(prompts, (PROMPT_CHARACTERS, self._id, PROMPTS_READ))]
        self._observed: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for row in db.execute(
            f"SELECT description, details, done {OF_CONVERSATION} AND role = 'observation' ORDER BY happened, seq",
            (self._id,),
        ):
            details = json.loads(row["details"])
            if row["description"].startswith(AMENDED) and self._observed["commit"]:
                self._observed["commit"].pop()
            self._observed[details.get("kind")].append(dict(row) | details)

    def details(self, writer: str) -> dict[str, Any]:
        calls, started, branch = self._db.execute(
            """SELECT (SELECT count(*) FROM turns JOIN tool_calls ON turn = turns.id WHERE conversation = ?1),
               (SELECT min(at) FROM turns WHERE conversation = ?1),
               (SELECT branch FROM turns WHERE conversation = ?1 AND branch IS NOT NULL ORDER BY at DESC)""",
            (self._id,),
        ).fetchone()
        work = len(self._files) + sum(len(self._observed[kind]) for kind in ("commit", "pull_request", "plan"))
        weight = WORK_WEIGHT * work + len(self._prompts) + calls // CALLS_A_POINT
        found = {"files": self._files[:MAX_FILES_NAMED], "writer": writer, "started": started, "branch": branch}
        return found | {"substantial": weight >= SUBSTANTIAL}

    def text(self) -> str:
        asked = self._requests()
        topic = clipped(next(filter(None, [self._title, *self._subjects("plan")]), ""), 140).rstrip(".:")
        # A commit or a pull request says more than the prompt that happened to come first.
        if asked and not (topic or self._subjects("commit") or self._subjects("pull_request")):
            topic = f"Asked: {asked.pop(0)}"
        commits, pulls = ([one["description"] for one in self._observed[kind]] for kind in ("commit", "pull_request"))
        parts = {
            "Also asked" if topic.startswith("Asked") else "Asked": asked,
            "Commits": [text.removeprefix("Committed ").removeprefix(f"{AMENDED} ")[:-1] for text in reversed(commits)],
            "Pull requests": [text.partition("request ")[2] for text in pulls],
            **self._ending(),
        }
        lines = [
            f"{name}: {clipped('; '.join(items[:MAX_LISTED]), MAX_PART)}" for name, items in parts.items() if items
        ]
        headline = " — ".join(filter(None, [topic, self._outcome(topic)])) or "A conversation" * bool(lines)
        return "\n".join([headline[:1].upper() + headline[1:], *lines]).strip()

    def _requests(self) -> list[str]:
        """The first prompt that is more than a word or two, then the others that say what they are about."""
        own = (text for text in self._prompts if plan_title(text) is None and not is_an_answer(text))
        said = [text for text in (" ".join(markdown.sentences(text)[:3]).rstrip(":") for text in own) if text]
        first = [text for text in said if subject_terms(text) and len(text.split()) > 2][:1] or said[:1]
        others = [text for text in said if len(subject_terms(text)) >= MIN_SUBJECT_TERMS]
        return [clipped(text, 150) for text in dict.fromkeys([*first, *others])]

    def _subjects(self, kind: str) -> list[str]:
        return [entry["subject"] for entry in self._observed[kind] if entry.get("subject")]

    def _outcome(self, topic: str) -> str:
        commits = list({one["subject"]: one for one in self._observed["commit"] if one.get("subject")}.values())
        commits = [one for one in commits if not one["subject"].startswith("Merge ")] or commits
        done = []
        for pull in self._observed["pull_request"][:1]:
            title = f" “{clipped(pull['subject'], 90)}”" if pull.get("subject") and not topic else ""
            done += [f"opened pull request {number}{title}" for number in re.findall(r"#\d+", pull["description"])[:1]]
        if commits and (topic or self._subjects("pull_request")):
            done.append(f"committed “{clipped(commits[-1]['subject'], 70)}”")
        elif commits:
            digits = re.findall(r"” as (\w+) on", commits[0]["description"]) if len(commits) == 1 else []
            named = " and ".join(f"“{clipped(entry['subject'], 90)}”" for entry in commits[-2:])
            more = f", after {len(commits) - 2} more" if len(commits) > 2 else "".join(f" as {one}" for one in digits)
            done.append(f"committed {named}{more}")
        elif self._files:
            done.append(f"edited {file_names(self._files)}")
        return "; ".join(done)

    def _ending(self) -> dict[str, list[str]]:
        """The last exchange, quoted. A command such as /exit is not the end of the work."""
        recent = [turn for turn in turns.latest(self._db, self._id, LAST_TURNS) if turn.messages]
        last = next((turn for turn in recent if turn.replies or not turn.messages[0].text.startswith("/")), None)
        tasks = [entry["description"] for entry in self._observed["task"] if not entry["done"]]
        if not last:
            return {"Tasks left open": tasks}
        asked = [one for one in last.prompts if not last.answer or one.at <= last.answer.at]
        prompt = next((plan_title(one.text) or one.text for one in reversed(asked)), "")
        prompt = clipped(" ".join(markdown.sentences(prompt)), 160 if last.answer else 380)
        if not last.answer:
            # A turn that did something has an outcome, though the transcript stops before Claude reports it.
            committed = any("git commit" in call.input and not call.failed for call in last.calls)
            left = [f"No final answer to: {prompt}"] if prompt and not committed else []
            return {"Left open": left, "Tasks left open": tasks}
        answer = clipped(" ".join(markdown.sentences(last.answer.text)), 300).rstrip(":")
        # An announcement of the next step is no outcome, and an answer that is mostly code says nothing without it.
        sentences = markdown.sentences(last.answer.text)
        is_mostly_code = "```" in last.answer.text and len(answer) < MIN_PROSE_BESIDE_CODE
        if is_mostly_code or (sentences and len(sentences) <= 3 and _ANNOUNCES.match(sentences[-1])):
            answer = ""
        is_whole = prompt and "```" not in prompt
        exchange = f"To “{prompt}”, Claude said “{answer}”" if is_whole else f"Claude said “{answer}”"
        steps = _NEXT_STEPS.search(last.answer.text[-3000:])
        left = markdown.sentences(steps[1]) if steps else []
        return {"Last exchange": [exchange] if answer else [], "Left open": left, "Tasks left open": tasks}
