"""Claude Code's tools whose results are facts: task lists, answered questions and approved plans.

Each becomes plain text in an event that a daemon of any release stores. `memory.conversations` reads that text.
"""

import re

from engram.client.capture.events import object_at, objects_at, text_at
from engram.client.capture.state import Json

MAX_TASKS, MAX_TASK_CHARACTERS = 200, 300
MARKS = {"pending": " ", "in_progress": " ", "completed": "x", "deleted": "-"}


def task_list(name: str, given: Json, data: Json, output: str) -> str:
    """`Tasks:`, then a line such as `[x] #3 Write the tests` for each. `[?]` leaves a task's state as it is."""
    tasks: list[tuple[object, object, str]]
    if name == "TodoWrite":
        tasks = [(one.get("status"), "", text_at(one, "content")) for one in objects_at(given, "todos")]
    elif name == "TaskList":
        tasks = [(one.get("status"), one.get("id"), text_at(one, "subject")) for one in objects_at(data, "tasks")]
    elif name == "TaskCreate":
        said = re.match(r"Task #(\w+)", output)
        tasks = [("pending", object_at(data, "task").get("id") or (said and said[1]), text_at(given, "subject"))]
    elif data.get("success") is False and given.get("status") != "completed":
        return ""  # Claude Code sometimes loses its list, and a task that Claude calls completed is so all the same.
    else:
        tasks = [(given.get("status"), given.get("taskId"), text_at(given, "subject"))]
    lines = [
        f"[{MARKS.get(str(status), '?')}] #{_one_line(str(key or '')).replace(' ', '')} {_one_line(text)}".rstrip()
        for status, key, text in tasks[:MAX_TASKS]
    ]
    # It stands last, so that a list that was cut short is not taken for a whole one.
    is_whole = name == "TodoWrite" or (name == "TaskList" and isinstance(data.get("tasks"), list))
    whole = ["(the whole list)"] if is_whole and len(tasks) <= MAX_TASKS else []
    return "\n".join(["Tasks:", *lines, *whole])


def answers(given: Json, data: Json, output: str) -> list[str]:
    """Each question, with the option that the owner chose or the words that they typed."""
    found = []
    for asked in objects_at(given, "questions"):
        question = text_at(asked, "question")
        quoted = output.partition(f'"{question}"="')[2]
        answer = text_at(data.get("answers") or given.get("answers"), question) or re.split(r'"[,.]( |$)', quoted)[0]
        options = {text_at(one, "label"): text_at(one, "description") for one in objects_at(asked, "options")}
        if answer.strip():
            is_chosen = answer in options or all(part in options for part in answer.split(", "))
            why = f" ({options[answer].partition('. ')[0].rstrip('.')})" if options.get(answer) else ""
            said = f"Chosen: {answer.replace(' (Recommended)', '')}{why}" if is_chosen else f"Answered: {answer}"
            note = text_at(object_at(object_at(data, "annotations"), question), "notes")
            found += [f"{' '.join(question.split())}\n{said}", *filter(None, [note])]
    return found


def approved_plan(given: Json, data: Json, output: str) -> str:
    plan = text_at(data, "plan") or text_at(given, "plan") or output.partition("## Approved Plan")[2].partition("\n")[2]
    return f"The user approved this plan:\n\n{plan}" if plan.strip() else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())[:MAX_TASK_CHARACTERS]
