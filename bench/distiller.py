"""How many decisions and fixes of a conversation reach the next start context, and how much routine does.

python -m bench.distiller [--show]
"""

import sys

from bench.common import fresh_daemon, report
from bench.conversations import first, second
from tests.support.conversations import turn


def start_context_after(daemon, name, turns):
    where = {"session": name, "project": {"key": name, "name": name}}
    daemon.post("/api/conversations/events", {"events": [event for steps in turns for event in turn(*steps, **where)]})
    return daemon.post("/api/conversations/context", where | {"session": f"after {name}"})["context"]


def stands_in(lines, label):
    return any(all(word in line for word in label.lower().split()) for line in lines)


def measure(daemon, title, conversations):
    found, observed, leaked = [], [], []
    for name, (turns, labels, routine) in conversations.items():
        context = start_context_after(daemon, name, turns)
        lines = context.lower().splitlines()
        found += [stands_in(lines, label) for label in labels]
        observed += [stands_in([line for line in lines if line.startswith("- observation")], label) for label in labels]
        leaked += [text in context for text in routine]
        if "--show" in sys.argv:
            print(context, "\nMissed:", [label for label in labels if not stands_in(lines, label)], "\n")
    report(f"{title}: decisions and fixes in the context", f"{sum(found)} of {len(found)}")
    report("  as observations", f"{sum(observed)} of {len(observed)}")
    report("  routine reads and listings in it", f"{sum(leaked)} of {len(leaked)}")


def main():
    with fresh_daemon("--body", "none") as daemon:
        measure(daemon, "First five", first.CONVERSATIONS)
        measure(daemon, "Second five", second.CONVERSATIONS)


if __name__ == "__main__":
    main()
