"""What a shell command and its output show: commits, pull requests, errors, and lines worth searching."""

import re
from typing import NamedTuple

from memory.conversations.turns import ToolCall, Turn
from memory.store.passage_table import COMMAND
from memory.text.excerpts import clipped

MAX_LINE, MAX_LINES, MAX_ERROR_LINES = 300, 40, 3
_GIT = r"(?:^|[\n;&|(])[ \t]{0,40}(?:\w+=\S* +){0,5}git(?: +-[Cc] +\S+| +--[\w=-]+){0,5} +"
_MAKES_A_COMMIT = re.compile(rf"{_GIT}(?:commit|cherry-pick|revert)\b")
# Git's own report, as in "[main (root-commit) 3fa91c2] Add the cart". The words in brackets may be translated.
_COMMITTED = re.compile(r"^\[(?P<branch>[^\n\]]{1,200}?)(?: \([^()\n]+\))? (?P<hash>[0-9a-f]{7,40})\] (.+)", re.M)
_TEXT = r"""[ =]*(?:"\$\(cat +<<-? ?['"]?\w+['"]?\s+([^\n]+)|"((?:[^"\\\n$]|\\.)+)["\n]|'([^'\n]+)['\n])"""
_MESSAGE = re.compile(rf"{_GIT}commit\b[^\n;&|]{{0,200}}? (?:-[a-z]{{0,4}}m|--message){_TEXT}")
_QUOTED = re.compile(r"""(?s)<<-? ?['"]?(\w+)['"]?\n.*?(?:\n\1\b|\Z)|'[^']*+'?|"[^"$]*+"|\n ?\)""")
_ADDED = re.compile(rf"{_GIT}add ([^\n;&|]+)")
_SCRATCH_REPOSITORY = re.compile(r"(?:\bcd|-C) +\"?(?:/private)?/tmp\b|\bmktemp\b")
_PULL_TITLE = re.compile(rf" (?:--title|-t){_TEXT}")
_PULL_URL = re.compile(r"^https://\S+/(?:pull|merge_requests)/(\d+)$", re.M)
_ERROR = re.compile(r"(?i)err(?:or|_|!)|fail|fatal|panic|exception|denied|not found|cannot|conflict|refused|undefined")
_ONLY_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|pwd|wc|echo|which|sed -n|sleep|git (?:-C \S+ )?(?:status|diff|log|show))\b"
)


class Commit(NamedTuple):
    subject: str
    files: list[str]
    hash: str = ""
    branch: str = ""


class PullRequest(NamedTuple):
    title: str
    number: str
    url: str


def commits(call: ToolCall) -> list[Commit]:
    """By git's report. Where there is none, as after `--quiet`, by the message of a command that did not fail."""
    if not _MAKES_A_COMMIT.search(call.input) or _SCRATCH_REPOSITORY.search(call.input):
        return []
    words = (word.strip("\"'") for added in _ADDED.findall(call.input) for word in added.split())
    files = [word for word in words if re.fullmatch(r"[\w./@-]*\w\.\w+", word)]
    if reported := _COMMITTED.findall(call.output):
        return [Commit(subject.strip(), files, digits, branch) for branch, digits, subject in reported]
    # After a pipe or another command, the status is no longer git's.
    after = _QUOTED.sub("", call.input).partition(" commit")[2].strip()
    if call.failed or re.search(r"[|;\n]|--dry-run", after):
        return []
    return [Commit("".join(message).replace("\\", "").strip(), files) for message in _MESSAGE.findall(call.input)]


def pull_request(call: ToolCall) -> PullRequest | None:
    created = re.search(r"\b(?:gh pr|glab mr) create\b", call.input)
    if not created or call.failed or "already exists" in call.output or not (url := _PULL_URL.search(call.output)):
        return None
    title = _PULL_TITLE.search(call.input, created.end())
    return PullRequest("".join(title.groups("")).replace("\\", "") if title else "", url[1], url[0])


def one_line(call: ToolCall) -> str:
    return clipped(call.input, MAX_LINE).removesuffix(" 2>&1")


def error_lines(call: ToolCall) -> list[str]:
    lines = [line.strip() for line in call.output.splitlines() if not re.fullmatch(r"(?:Error: )?Exit code \d+", line)]
    lines = [line for line in lines if any(map(str.isalpha, line))]
    errors = list(dict.fromkeys(filter(_ERROR.search, lines))) or lines[-1:]
    return [clipped(line, MAX_LINE // 2).rstrip(":") for line in errors[:MAX_ERROR_LINES]]


def searchable_lines(turn: Turn) -> list[str]:
    """The turn's errors and the commands that did something. No other output is searched."""
    ran = [call for call in turn.calls if call.tool == "Bash" and not call.refused]
    errors = [line for call in ran if call.failed for line in error_lines(call)]
    done = [COMMAND + one_line(call) for call in ran if call.failed or not _ONLY_LOOKS.match(call.input)]
    return [line for lines in (errors, done) for line in list(dict.fromkeys(lines))[-MAX_LINES:]]
