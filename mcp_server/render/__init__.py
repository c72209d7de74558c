"""Answers as compact text, for Claude and for the command line. It reads the JSON that the routes give."""

from mcp_server.render.body import climate, events, heard, look, mood, reminders, sense, speech, wag
from mcp_server.render.health import status
from mcp_server.render.memories import (
    HIT_CHARACTERS,
    forgotten,
    hit_lines,
    ingested,
    line,
    lines,
    linked,
    may_replace,
    search_remarks,
    stored,
    timeline,
    trace,
    unlisted_hits,
    whole,
)
from mcp_server.render.things import things
from mcp_server.render.wording import recalled

__all__ = [
    "HIT_CHARACTERS",
    "climate",
    "events",
    "forgotten",
    "heard",
    "hit_lines",
    "ingested",
    "line",
    "lines",
    "linked",
    "look",
    "may_replace",
    "mood",
    "recalled",
    "reminders",
    "search_remarks",
    "sense",
    "speech",
    "status",
    "stored",
    "things",
    "timeline",
    "trace",
    "unlisted_hits",
    "wag",
    "whole",
]
