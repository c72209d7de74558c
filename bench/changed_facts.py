"""Facts that changed, and look-alikes that did not: which does a search put first, and what is offered unasked?

    python -m bench.changed_facts [tuning]

The pairs are model-written. The rules were fitted to the `tuning` set, whose failures are printed. Quote the other.
"""

import json
import sys
from pathlib import Path

from bench.common import fresh_daemon, report, wait_for_the_queue

SETS = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))


def stored(daemon, texts, month):
    notes = [
        {"description": text, "timestamp": f"2026-{month:02}-{1 + at // 6:02}T{8 + at % 6:02}:00"}
        for at, text in enumerate(texts)
    ]
    return daemon.post("/api/memories", notes)["ids"]


def outcome(daemon, old, new, question):
    first = daemon.search(question)[0]
    cue = {"session": question, "project": {"key": "home", "name": "home"}, "prompt": question, "seconds": 30}
    offered = daemon.post("/api/conversations/recall", cue)["context"]
    return {
        "the later one leads": first["id"] == new,
        "the later one leads or is named by the first": new in (first["id"], *first["later"]),
        "the later one is offered unasked": new in offered,
        "the earlier one is offered alone": old in offered and new not in offered,
        "the earlier one leads": first["id"] == old,
    }


def main(chosen="held-out"):
    triples = SETS[chosen]["changed"] + SETS[chosen]["alike"]
    with fresh_daemon() as daemon:
        olds, news = (stored(daemon, [triple[side] for triple in triples], 3 + 2 * side) for side in (0, 1))
        wait_for_the_queue(daemon)
        outcomes = {
            one[2]: outcome(daemon, old, new, one[2]) for old, new, one in zip(olds, news, triples, strict=True)
        }
    for kind, listed in SETS[chosen].items():
        for name in outcomes[listed[0][2]]:
            report(f"{kind}: {name} ", f"{sum(outcomes[one[2]][name] for one in listed)} of {len(listed)}")
        for one in listed if chosen == "tuning" else ():
            if not outcomes[one[2]]["the later one leads" if kind == "changed" else "the earlier one leads"]:
                print([int(value) for value in outcomes[one[2]].values()], one)


if __name__ == "__main__":
    main(*sys.argv[1:])
