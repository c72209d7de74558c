"""What a turn shows for certain: commits, pull requests, answered questions, approved plans and repaired commands.

These come from the structure of the turn and so work in any language. Only `owner_rules` goes by wording.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.conversations.summaries import commands, owner_rules
from memory.conversations.turns import APPROVED_PLAN, EDITING, Message, ToolCall, Turn
from memory.inputs import StatementKind
from memory.text import markdown
from memory.text.excerpts import clipped

MAX_TEXT, MAX_SUBJECT, MAX_FIXES = 400, 200, 2
AMENDED = "Amended the last commit, now"
FROM_TOOL_CALLS = ("commit", "pull_request", "fix")
# How a client words the answer to a question that Claude asked with options.
_ANSWER = re.compile(r"(?P<question>.+)\n(?P<how>Chosen|Answered): (?P<answer>(?s:.+))")
# A question about the next step of the work settles nothing that lasts.
_NEXT_STEP = re.compile(
    r"(?i)^(?:should|shall) I\b|\b(?:proceed|continue|do (?:next|first|now)|next\?|ready to|start with|work on"
    r"|(?:force.)?push(?:ed)?|be committed|commit (?:th\w+|it|now)|stash\w*|rebas\w+|like to do|(?:like|want) me to"
    r"|did you|do you mean|are you (?:seeing|referring))(?!\w)"
)
_NO_TITLE = re.compile(r"(?i)(?:(?:implementation )?plan|context|summary|overview|problem|goals?)?\W*")


@dataclass(frozen=True)
class Observation:
    """One statement that stands alone. `source` is the id of the message that shows it, or that asked for it."""

    kind: str
    text: str
    at: float
    source: str | None
    statement: StatementKind | None = None
    files: Sequence[str] = ()
    subject: str = ""  # of a commit, a pull request or a plan


def observe(turn: Turn) -> list[Observation]:
    said = [found for message in turn.messages for found in _from_message(message)]
    return [*said, *_commits_and_pull_requests(turn), *list(_fixes(turn))[:MAX_FIXES]]


def plan_title(text: str) -> str | None:
    """None unless it is an approved plan. One with no title of its own is named by its first sentence."""
    if not text.startswith(APPROVED_PLAN):
        return None
    plan = text.partition(":")[2].strip()
    title = plan.partition("\n")[0].lstrip("# ") if plan.startswith("#") else ""
    title = re.sub(r"(?i)^(?:implementation )?plan ?[:–—-] ", "", title.replace("**", ""))
    title = "".join(markdown.sentences(plan)[:1]) if _NO_TITLE.fullmatch(title) else title
    return clipped(title, MAX_SUBJECT).rstrip(":")


def is_an_answer(text: str) -> bool:
    return bool(_ANSWER.fullmatch(text))


def _from_message(message: Message) -> Iterator[Observation]:
    if (title := plan_title(message.text)) is not None:
        if title and message.role != "subagent":
            text = f"The owner approved the plan “{title}”."
            yield Observation("plan", text, message.at, message.id, "decision", subject=title)
    elif message.role != "prompt":
        return
    elif found := _ANSWER.fullmatch(message.text):
        question, answer = clipped(found["question"], MAX_TEXT // 2), clipped(found["answer"], MAX_TEXT // 2)
        is_chosen = found["how"] == "Chosen"
        text = f"Asked “{question}”, the owner {'chose' if is_chosen else 'answered'} “{answer}”."
        lasts = is_chosen and not _NEXT_STEP.search(question)
        yield Observation("answer", text, message.at, message.id, "decision" if lasts else None)
    else:
        for rule in owner_rules.find(message.text):
            yield Observation("rule", rule, message.at, message.id, "rule")


def _commits_and_pull_requests(turn: Turn) -> list[Observation]:
    found: dict[tuple[str, str], Observation] = {}  # by subject, so that an amended commit is told once
    edited: list[str] = []
    for call in turn.calls:
        if call.tool in EDITING and not call.failed:
            edited += call.files
        elif call.tool == "Bash" and not call.refused:
            for commit in commands.commits(call):
                subject, files = clipped(commit.subject, MAX_SUBJECT), list(dict.fromkeys(commit.files or edited))
                where = f" as {commit.hash} on {commit.branch}" if commit.hash else ""
                is_amended = "--amend" in call.input and ("commit", subject) not in found
                text, edited = f"{AMENDED if is_amended else 'Committed'} “{subject}”{where}.", []
                found["commit", subject] = Observation(
                    "commit", text, call.at, _asker(turn, call), None, files, subject
                )
            if pull := commands.pull_request(call):
                title = clipped(pull.title, MAX_SUBJECT)
                text = f"Opened pull request #{pull.number}{f', “{title}”' * bool(title)}: {pull.url}"
                found["pull", pull.url] = Observation("pull_request", text, call.at, _asker(turn, call), subject=title)
    return list(found.values())


def _fixes(turn: Turn) -> Iterator[Observation]:
    """A command that failed, and passed after edits. It says no more than that: an edit need not be the cure."""
    failing: dict[str, tuple[ToolCall, list[str]]] = {}
    told = set()
    for call in turn.calls:
        command = commands.one_line(call)
        if call.tool in EDITING and not call.failed:
            for _, edited in failing.values():
                edited += call.files
        elif call.tool != "Bash" or call.refused or command in told:
            continue
        elif call.failed:
            failing.setdefault(command, (call, []))
        elif command in failing and (files := list(dict.fromkeys(failing[command][1]))):
            error = "".join(f" with “{line}”" for line in commands.error_lines(failing[command][0])[:1])
            text = f"`{clipped(command, 100)}` failed{error}, and passed after edits to {file_names(files)}."
            told.add(command)
            yield Observation("fix", text, call.at, _asker(turn, call), files=files)


def file_names(paths: Sequence[str], limit: int = 3) -> str:
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def _asker(turn: Turn, call: ToolCall) -> str | None:
    earlier = [prompt for prompt in turn.prompts if prompt.at <= call.at]
    return next((message.id for message in [*earlier[-1:], *turn.messages]), None)
