"""The state of the whole."""

from collections.abc import Mapping

from mcp_server.render.wording import Json, one_line


def status(state: Json) -> str:
    busiest = sorted(state["projects"].items(), key=lambda project: -project[1])[:20]
    report = [
        f"Memories: {sum(state['counts'].values()):,}" + (f" ({_tally(state['counts'])})" if state["counts"] else ""),
        f"Projects: {_tally(dict(busiest)) or 'none'}",
        f"Climate readings: {state['readings']:,}",
        f"Indexing: {state['pending']:,} pending, {state['failed']:,} failed",
        f"Body: {state['body']}",
        f"Disk: {state['free_mb']:,} MB free",
        "Problems:" if state["problems"] else "Problems: none",
    ]
    return "\n".join([*report, *(f"- {problem}" for problem in state["problems"])])


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{one_line(name, 60)} {count:,}" for name, count in counts.items())
