"""The text of `status`."""

from collections.abc import Mapping

from mcp_server.render.wording import Json, counted, recalled
from workers.excerpts import clipped

UNITS = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
MAX_PROJECTS = 20


def status(state: Json, *, for_claude: bool = False) -> str:
    """A project's name comes from a folder or a repository, so Claude gets the names marked as data."""
    projects = _busiest(state["projects"])
    report = [
        f"Memories: {sum(state['counts'].values()):,}" + (f" ({_counts(state['counts'])})" if state["counts"] else ""),
        f"Projects: {recalled(projects) if projects and for_claude else projects or 'none'}",
        f"Climate readings: {state['readings']:,}",
        f"Indexing: {state['pending']:,} pending, {state['failed']:,} failed",
        f"Body: {state['body']}",
        f"Disk: {state['free_mb']:,} MB free; {_forecast(state)}",
        f"Last backup: {_age(state.get('last_backup'))}",
        "Problems:" if state["problems"] else "Problems: none",
    ]
    return "\n".join([*report, *(f"- {problem}" for problem in state["problems"]), *state.get("notices", ())])


def _busiest(projects: Mapping[str, int]) -> str:
    shown = dict(sorted(projects.items(), key=lambda project: -project[1])[:MAX_PROJECTS])
    return _counts(shown) + (f", and {len(projects) - len(shown):,} more" if len(projects) > len(shown) else "")


def _forecast(state: Json) -> str:
    if (rate := state.get("growth_mb_a_day")) is None:
        return "a forecast of when it fills follows after a day"
    if (days := state["days_until_full"]) is None:
        return "it is not filling"
    return f"at {rate:,} MB a day, full in about {counted(days, 'day') if days < 730 else f'{days // 365:,} years'}"


def _age(backup: Json | None) -> str:
    if not backup:
        return "never (`engram backup FILE` makes one)"
    size, unit = next((size, unit) for size, unit in UNITS if backup["age_seconds"] >= 2 * size or size == 1)
    return f"{counted(backup['age_seconds'] // size, unit)} ago"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{clipped(name, 60)} {count:,}" for name, count in counts.items())
