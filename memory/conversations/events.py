"""What a client says of a conversation, checked before anything is stored."""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from memory.inputs import MAX_TEXT_CHARACTERS, Label, StrictInput

YEARS = range(1971, 3000)


def _storable(text: Any) -> Any:
    """Half an emoji, left by a cut, is no reason to lose a turn."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else text


Said = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), BeforeValidator(_storable)]
Key = Annotated[str, StringConstraints(min_length=1, max_length=4096), BeforeValidator(_storable)]


class Project(StrictInput):
    key: Key
    name: Said


class Event(StrictInput):
    kind: Literal["start", "prompt", "reply", "tool", "compacting", "compacted", "end"]
    session: Key
    project: Project
    at: AwareDatetime
    prompt_id: Said = ""
    agent: Said = ""
    source: Said = ""
    trigger: Said = ""
    text: Said = ""
    final: bool = False
    tool_use_id: Said = ""
    tool: Said = ""
    files: list[Said] = []
    input: Said = ""
    output: Said = ""
    failed: bool = False
    branch: Said = ""
    title: Said = ""
    queued: bool = False  # typed during the turn before, where a hook may have reported it

    @field_validator("at")
    @classmethod
    def _in_living_memory(cls, at: AwareDatetime) -> AwareDatetime:
        if at.year not in YEARS:
            raise ValueError(f"should be between the years {YEARS[0]} and {YEARS[-1]}")
        return at

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind in ("prompt", "reply", "compacted") and not self.text.strip():
            raise ValueError(f"a {self.kind} event needs text")
        if self.kind == "tool" and not (self.tool and self.tool_use_id):
            raise ValueError("a tool event needs tool and tool_use_id")
        return self


class StartRequest(StrictInput):
    session: Key
    project: Project
    source: Annotated[str, StringConstraints(max_length=100)] = "startup"
    preview: bool = False


class RecallRequest(StrictInput):
    session: Key
    project: Project
    prompt: Said
    seconds: float = Field(default=1, ge=0, le=60)


class BriefingRequest(StrictInput):
    project: Label | None = Field(default=None, description='By default the present one; "global" is for all')
    since: Label | None = Field(default=None, description='With until, a period: "last week", "January 2027"')
    until: Label | None = None


class WriterAnswer(StrictInput):
    """What a model said to a request, or why it could not be asked."""

    ticket: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,15}:[0-9]{1,15}$")]
    answer: Said = ""
    error: Annotated[str, StringConstraints(max_length=300)] = ""
