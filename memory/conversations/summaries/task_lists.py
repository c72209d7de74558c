"""Claude's task lists as task records: each is made when first listed, and closed when a later list completes it.

A list is applied once, in order, and its text then leaves the tool call, so that a forgotten task has no copy.
"""

import json
import re
import sqlite3

from memory.conversations import turns
from memory.conversations.summaries.observations import Observation
from memory.conversations.summaries.rows import RULES, DerivedRows
from memory.store import provenance, rows
from memory.store.links import supersede

# How a client words a list: see engram/client/capture/structured_tools.py.
LIST, WHOLE, APPLIED = "Tasks:", "(the whole list)", "(applied)"
TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList")
_ITEM = re.compile(r"^\[([ x?-])\] #(\S*) ?(.*)", re.MULTILINE)


def apply_new(db: sqlite3.Connection, conversation: sqlite3.Row, derived: DerivedRows) -> None:
    waiting = db.execute(
        f"""SELECT tool_calls.id, turn, tool_calls.at, output FROM turns JOIN tool_calls ON turn = turns.id
            WHERE conversation = ? AND tool IN {TOOLS} AND output GLOB '{LIST}*'
            ORDER BY tool_calls.at, tool_calls.id""",
        (conversation["id"],),
    )
    for call, turn, at, text in waiting.fetchall():
        _apply(db, conversation, derived, turns.load(db, turn), at, text)
        db.execute("UPDATE tool_calls SET output = ? WHERE id = ?", (APPLIED, call))


def _apply(
    db: sqlite3.Connection, conversation: sqlite3.Row, derived: DerivedRows, turn: turns.Turn, at: float, text: str
) -> None:
    own = db.execute(
        """SELECT seq, done, details, ref FROM records INDEXED BY records_by_statement
           WHERE statement = 'task' AND project = ? AND session = ? AND ref GLOB 'task:*' ORDER BY happened, seq""",
        (conversation["project"], conversation["session"]),
    ).fetchall()
    by_ref = {task["ref"]: task for task in own}
    by_key = {json.loads(task["details"]).get("task"): task for task in own}
    listed = set()
    for mark, key, subject in _ITEM.findall(text):
        ref = f"task:{turns.digest(conversation['session'], subject)}"
        # A number alone, or with `?`, names an earlier task. Numbers start again when a list is finished.
        earlier = by_key.get(key) if key and (not subject or mark == "?") else None
        task = by_ref.get(ref) or (None if subject else earlier)
        if earlier and not task:  # It was reworded.
            mark = "x" if earlier["done"] else " "
            _drop(db, earlier)
        if task and mark == "-":
            _drop(db, task)
        elif task:
            listed.add(task["seq"])
            details = json.loads(task["details"])
            state = details.get("listed_as") if mark == "?" else mark
            rows.change(db, task["seq"], {"details": json.dumps(details | {"task": key, "listed_as": state})})
            if state != details.get("listed_as"):  # A list that only repeats itself does not undo the owner's word.
                _set_done(db, task["seq"], mark == "x", at)
        elif subject and mark in " x":
            observation = Observation("task", subject, at, turn.messages[0].id if turn.messages else None, "task")
            if seq := derived.add(db, turn, observation, RULES, ref, {"task": key, "listed_as": mark}):
                _set_done(db, seq, mark == "x", at)
    for task in own if text.endswith(WHOLE) else ():
        if task["seq"] not in listed and not task["done"]:
            _drop(db, task)


def _drop(db: sqlite3.Connection, task: sqlite3.Row) -> None:
    if not provenance.is_the_owners(db, task["seq"]):
        provenance.withdraw(db, task["seq"])


def _set_done(db: sqlite3.Connection, seq: int, done: bool, at: float) -> None:
    """The same task may stand in other conversations' lists, which arrive in any order. The latest counts."""
    rows.change(db, seq, {"done": done})
    twins = db.execute(
        """SELECT other.seq, other.happened, other.type FROM records AS own, records AS other
           INDEXED BY records_by_statement WHERE own.seq = ?1 AND other.seq != ?1 AND other.statement = 'task'
           AND other.project = own.project AND lower(other.description) = lower(own.description)
           AND (other.happened > ?2 OR NOT other.done) AND NOT other.edited""",
        (seq, at),
    )
    for other, happened, kind in twins.fetchall():
        if happened <= at and done:
            rows.change(db, other, {"done": True})
        elif happened <= at and kind == "observation":
            supersede(db, seq, other)
        elif happened > at and not done:
            supersede(db, other, seq)
