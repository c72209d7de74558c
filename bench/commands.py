"""Spoken commands, from text: which are recognised, how reminders are read, and what questions are answered with.

    python -m bench.commands [tuning|held-out] [intents|reminders|questions]

The rules were fitted to the `tuning` halves, whose mistakes are printed. Quote the others. The reminders, the changed
facts and the near misses are model-written and model-labelled.
"""

import json
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from bench.common import data_folder, json_lines, report
from body import Body, BodySettings
from creature import Creature
from memory import Draft, Memory, MemorySettings
from tests.support.memory import MovedClock
from tests.support.models import MODELS_FOLDER

NOON = datetime(2026, 3, 11, 12, tzinfo=UTC)


def labelled(name, half):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text(encoding="utf-8"))[half]


@contextmanager
def creature_with(*batches):
    """Each batch of notes is two months later than the one before. Gives the creature, and each note's id."""
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as home:
        settings = MemorySettings(home=Path(home), models_folder=MODELS_FOLDER, timezone="UTC")
        memory, ids = Memory(settings, clock=MovedClock(NOON)), {}
        try:
            for number, texts in enumerate(batches):
                dates = (f"2025-{3 + 2 * number:02}-{1 + at // 6:02}T{8 + at % 6:02}:00" for at in range(len(texts)))
                drafts = [Draft(description=text, timestamp=date) for text, date in zip(texts, dates, strict=True)]
                ids |= {note.description: note.id for note in memory.records.add(drafts)}
            memory.catch_up()
            yield Creature(Body(BodySettings(mode="none")), memory), ids
        finally:
            memory.close()


def intents(half):
    rows = json_lines(data_folder("intents") / "intents.jsonl")[half != "tuning" :: 2]
    with creature_with() as (creature, _):
        taken = [creature.ask(row["text"], dry_run=True)["intent"] for row in rows]
    pairs, totals = (
        Counter((row["intent"], one) for row, one in zip(rows, taken, strict=True)),
        Counter(row["intent"] for row in rows),
    )
    for intent in ("remind", "list_reminders", "clock", "find"):
        report(f"{intent}: recognised", f"{pairs[intent, intent]} of {totals[intent]}")
    for intent in ("remind", "remember", "tell_claude", "cancel_reminder"):
        report(f"other: taken for {intent}", f"{pairs['other', intent]} of {totals['other']}")
    wrong = sum(count for (label, one), count in pairs.items() if one == "remind" and label != "remind")
    report("any but a reminder: taken for remind", f"{wrong} of {len(rows) - totals['remind']}")
    for row, one in zip(rows, taken, strict=True) if half == "tuning" else ():
        if one != row["intent"] and (row["intent"] != "other" or one not in ("question", "find", "refused")):
            print(f"  {row['intent']} as {one}: {row['text']}")


def reminders(half):
    rows, right = labelled("spoken_reminders", half), 0
    with creature_with() as (creature, _):
        for said, due, text in rows:
            answer = creature.ask(said)
            made = [
                (
                    f"{datetime.fromtimestamp(one.due, UTC):%m-%d %H:%M:%S}".removesuffix(":00")
                    + " again" * (one.kind == "every"),
                    one.text,
                )
                for one in creature.memory.reminders.standing()
                if one.id == answer["id"]
            ]
            right += made == [(due, text)]
            if made != [(due, text)] and half == "tuning":
                print(f"  {said} -> {made} {answer['reply']}")
            if answer["expects_answer"]:
                creature.ask("Never mind.")
    report("reminders: time and text right", f"{right} of {len(rows)}")


def questions(half):
    sets, near = labelled("changed_facts", half), labelled("near_misses", half)
    triples, counts = sets["changed"] + sets["alike"], Counter()

    def ask(creature, group, question, judge):
        answer = creature.ask(question, dry_run=True)
        outcome = judge(set(answer["sources"])) if answer["sources"] else "does not know"
        counts[group, outcome] += 1
        if half == "tuning" and (outcome != "does not know" or "absent" not in group):
            print(f"  [{group}: {outcome}] {question} -> {answer['reply']}")

    with creature_with([one[0] for one in triples], [one[1] for one in triples]) as (creature, ids):
        for old, new, question in sets["changed"]:
            names = (("says the new fact", ids[new]), ("SAYS THE OLD FACT ALONE", ids[old]))
            ask(
                creature,
                "changed",
                question,
                lambda said, names=names: next((name for name, one in names if one in said), "SAYS ANOTHER NOTE"),
            )
        for right, _, question in sets["alike"]:
            ask(
                creature,
                "look-alike",
                question,
                lambda said, one=ids[right]: (
                    "SAYS ANOTHER NOTE"
                    if one not in said
                    else "says it alone"
                    if len(said) == 1
                    else "says it, and a later note"
                ),
            )
    # The notes that answer are left out, and the look-alikes and the other facts stay.
    for part in (0, 1):
        kept = [text for one in sets["changed"][1 - part :: 2] for text in one[:2]] + [one[1] for one in sets["alike"]]
        with creature_with(kept) as (creature, _):
            for *_, question in sets["changed"][part::2] + sets["alike"][part::2]:
                ask(creature, "absent", question, lambda _: "SAYS ANOTHER NOTE")
    with creature_with([one[0] for one in near]) as (creature, ids):
        for note, missed, answered in near:
            ask(creature, "near miss, absent", missed, lambda _: "SAYS ANOTHER NOTE")
            ask(
                creature,
                "plain question",
                answered,
                lambda said, one=ids[note]: "says it" if one in said else "SAYS ANOTHER NOTE",
            )
    for (group, outcome), count in sorted(counts.items()):
        report(f"{group}: {outcome}", f"{count} of {sum(n for (name, _), n in counts.items() if name == group)}")


def main(half="held-out", *parts):
    for part in (reminders, questions, intents):
        if not parts or part.__name__ in parts:
            part(half)


if __name__ == "__main__":
    main(*sys.argv[1:])
