"""The command that rebuilds the indexes."""

import sys
from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import locate

TIMEOUT_SECONDS = 24 * 3600
REPAIRS = {
    "indexes": "Indexes of tables that were missing",
    "memories": "Memories whose passages were missing or wrong",
    "keywords": "Passages whose keywords were missing or wrong",
    "vectors": "Memories that lacked a vector, and are queued for one",
}


@command()
@click.option("--embed", is_flag=True, help="Also make every vector again, in the background. This can take hours.")
def reindex(embed: bool) -> Output:
    """Rebuild every index from the database, and retry failed work. Storing and search go on meanwhile."""
    daemon = locate.find()
    if sys.stderr.isatty():
        click.echo("Rebuilding the indexes. With a large memory this takes minutes.", err=True)
    done = daemon.post("/api/reindex", {"embed": embed}, seconds=TIMEOUT_SECONDS)
    return Output(done, "\n".join(_lines(done)))


def _lines(done: dict[str, Any]) -> list[str]:
    repairs = [f"{label}: {count:,}." for key, label in REPAIRS.items() if (count := done["repaired"][key])]
    counts = {
        "Failed jobs that are tried again": done["retried"],
        "Vectors that are made again": done["embedding_again"],
        "Jobs pending, which `engram status` counts down": done["pending"],
    }
    return [
        f"Rebuilt the indexes. Memories: {done['memories']:,}. Passages: {done['passages']:,}. "
        f"Vectors in Chroma: {done['vectors']:,}.",
        *(repairs or ["Nothing was missing."]),
        *(f"{label}: {count:,}." for label, count in counts.items() if count),
        *done["problems"],
    ]
