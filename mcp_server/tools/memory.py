"""The tools that store and recall."""

from contextlib import suppress
from itertools import accumulate
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from creature import Creature, questions
from mcp_server import render
from mcp_server.arguments import Nothing
from mcp_server.tools.conversations import project_of
from mcp_server.tools.tool import ADDS, READS, Result, Tool
from memory import BadInput, Draft, NotFound, Query
from memory.api import FRAME_TYPES, SensorContext, TimelineQuery, clock_time, parse_clock_time
from memory.errors import Unreadable
from memory.inputs import Kind, Label, Replaced, StrictInput, Tags, Text, split_commas

# Claude Code puts a longer result into a file and shows only its start.
RESULT_CHARACTERS = 36_000
MAX_PICTURES, MAX_WINDOWS = 8, 100
WINDOW_HEADER = "Engram-Window"
# A sighting comes with its picture if it is among the first hits; notes on where the thing was put may precede it.
MARKED_AMONG = 4
NO_SAVING = (
    "Nothing was saved: only `engram mcp` can write to your machine. Run `engram get ID --out FILE`, or fetch the "
    "`original` route from the daemon with its token."
)
BY_CLAUDE = SensorContext(details={"set_by": "claude"}, at_the_body=False)

Ids = Annotated[list[str], BeforeValidator(split_commas), Field(min_length=1, max_length=20)]


class Remember(StrictInput):
    text: Text = Field(description="Whole sentences that will make sense months from now")
    kind: Kind | None = Field(
        default=None, description="Puts it in every briefing. A rule is how the user wants things done"
    )
    replaces: Replaced = Field(default=[], description="Ids of what it outdates. A new task needs its kind again")
    tags: Tags = []
    place: Label | None = None
    project: Label | None = Field(default=None, description='By default the present one; "global" is for all')
    pinned: bool = Field(default=False, description="For what must never be lost from view")
    at: Label | None = Field(default=None, description="When it happened, if not now")


class Get(StrictInput):
    ids: Ids = Field(description="For a video's frame, add the hit's time: video_…@1:23")
    offset: int = Field(default=0, ge=0, description="Where to go on in a long text")
    save: bool = Field(default=False, description="Copy the original files to this machine")


def _window(request: Request | None) -> object:
    """The bridge names its process. Any other client is known by its connection."""
    return request and (request.headers.get(WINDOW_HEADER) or request.client)


def memory_tools(creature: Creature) -> list[Tool]:
    memory = creature.memory
    # So that `get` with a bare id shows the frame that the same window's last search found.
    last_hits: dict[object, dict[str, float]] = {}

    async def remember(given: Remember, request: Request | None) -> Result:
        if not given.text.strip():
            raise BadInput("text cannot be blank")
        fields = given.model_dump(include={"tags", "pinned", "kind", "replaces", "place"})
        if given.project or not given.replaces:  # Otherwise it takes the project of what it replaces.
            fields["project"] = await project_of(memory, given.project, request)
        draft = Draft(description=given.text, timestamp=given.at, **fields)
        (record,) = await run_in_threadpool(memory.records.add, [draft], BY_CLAUDE)
        told = render.stored(record.to_json(), given.replaces)
        if given.replaces or not (earlier := await run_in_threadpool(memory.may_replace, record.id)):
            return told
        call = f'link(from_id="{record.id}", relation="supersedes", to_id="{{}}")'
        return f"{told}\n{render.may_replace([one.to_json() for one in earlier], call)}"

    async def search(query: Query, request: Request | None) -> Result:
        answer = await run_in_threadpool(questions.search, creature, query)
        last_hits.pop(window := _window(request), None)
        last_hits[window] = {hit["id"]: hit["seconds"] for hit in answer["results"] if hit["seconds"] is not None}
        if len(last_hits) > MAX_WINDOWS:
            del last_hits[next(iter(last_hits))]
        lines = render.hit_lines(render.unlisted_hits(answer))
        hits = lines[: sum(length <= RESULT_CHARACTERS for length in accumulate(len(line) + 1 for line in lines))]
        remarks = render.search_remarks(answer)
        if len(hits) < len(lines):
            remarks.append(f"Only the first {len(hits)} fit here; narrow the search for the rest.")
        text = "\n".join([*remarks, *([render.recalled("\n".join(hits))] if hits else [])])
        return [text, *await run_in_threadpool(marked_picture, answer["results"][:MARKED_AMONG])]

    def marked_picture(hits: list[dict[str, Any]]) -> list[str | bytes]:
        for hit in (hit for hit in hits if "box" in hit):
            with suppress(NotFound, Unreadable):
                if shown := memory.gallery.frame(memory.records.get(hit["id"]), box=hit["box"]):
                    return [f"{hit['id']}, with the thing marked:", shown[0]]
        return []

    async def get(given: Get, request: Request | None) -> Result:
        return await run_in_threadpool(fetch, given, last_hits.get(_window(request), {}))

    def fetch(given: Get, frames: dict[str, float]) -> Result:
        parts: list[str | bytes] = []
        missing: list[str] = []
        for asked in given.ids:
            memory_id, _, time = asked.partition("@")
            seconds = parse_clock_time(time) if time else None
            try:
                record = memory.records.get(memory_id)
                text = render.whole(record.to_json(), given.offset, RESULT_CHARACTERS // len(given.ids))
                parts.append(render.recalled(text))
                if sum(isinstance(part, bytes) for part in parts) < MAX_PICTURES:
                    if shown := memory.gallery.frame(record, frames.get(record.id) if seconds is None else seconds):
                        jpeg, at = shown
                        parts.extend([jpeg] if at is None else [f"The frame at {clock_time(at)}:", jpeg])
                elif record.type in FRAME_TYPES:
                    parts.append(f"Only {MAX_PICTURES} pictures are shown at once; ask for this one again.")
            except NotFound as error:
                missing.append(str(error))
            except Unreadable as error:
                parts.append(f"{memory_id}: {error}.")
        if not parts:
            raise NotFound(" ".join(missing))
        return [*parts, *missing, *([NO_SAVING] if given.save else [])]

    def timeline(query: TimelineQuery) -> Result:
        fitting = query.model_copy(update={"limit": min(query.limit, RESULT_CHARACTERS // render.HIT_CHARACTERS)})
        return render.recalled(render.timeline(memory.timeline(fitting).to_json()))

    def status(_: Nothing) -> Result:
        return render.status(creature.status(), for_claude=True)

    return [
        Tool(
            "remember",
            "Remember",
            "Store a note in long-term memory: a decision, a preference, where something is.",
            Remember,
            remember,
            ADDS,
        ),
        Tool(
            "search",
            "Search memory",
            "Search everything remembered: conversations, notes, files, pictures (by what they show), touches, speech "
            "and the climate. Ask in plain words; time words count. Gives one line a hit, and under it any later "
            "word on it; `timeline` shows what was around one, and `get` has the whole record and the picture.",
            Query,
            search,
            READS,
            always_loaded=True,
        ),
        Tool(
            "timeline",
            "Timeline",
            "What happened around a memory or during a period, in order: talk, pictures, touches and the climate.",
            TimelineQuery,
            timeline,
            READS,
        ),
        Tool("get", "Get memories", "Fetch whole memories by id, with their pictures.", Get, get, READS),
        Tool("status", "Status", "Counts, projects, pending work and problems.", Nothing, status, READS),
    ]
